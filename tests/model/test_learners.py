import hashlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import answer_truly, read_rows
from sklearn.metrics import balanced_accuracy_score

from bal_desktop import BalError, Study
from bal_desktop.learners import finetuning
from bal_desktop.learners import learner as learners
from bal_desktop.learners.backbone import Backbone
from bal_desktop.learners.device import Device
from bal_desktop.progress import silent
from bal_desktop.registry import LEARNERS, STRATEGIES, Family, PosteriorKind
from bal_desktop.training import round as rounds
from bal_desktop.training.trainer import Trainer


@pytest.fixture(autouse=True)
def short_schedules(monkeypatch):
    monkeypatch.setattr(learners, "CNN_SCHEDULE", learners.CNN_SCHEDULE._replace(steps=(40, 40)))
    quick = learners.FINETUNE_SCHEDULE._replace(steps=(30, 30), top_rate=5e-3)
    monkeypatch.setattr(learners, "FINETUNE_SCHEDULE", quick)


@pytest.fixture
def labelled(create, truth, tiny_backbone):
    def labelled(answers=60, **options):
        study = create(policy="trust", checks=False, backbone=tiny_backbone, **options)
        answer_truly(study, truth, answers)
        return study

    return labelled


def never_cancelled():
    pass


def samples_expected(kind):
    if kind.posterior == PosteriorKind.DETERMINISTIC:
        return 1
    if kind.posterior == PosteriorKind.ENSEMBLE:
        return 5
    return 64 if kind.family == Family.HEAD else 32


def assert_learns(study, images, truth, asked):
    """On the images that were never asked, balanced accuracy must be well above the 25% of chance."""
    predictions = study.probabilities(images)
    best = dict(zip(predictions.paths, predictions.label_n, strict=True))
    unasked = sorted(set(truth) - {question.path.name for question in asked})
    predicted = [study.classes[best[name]] for name in unasked]
    assert balanced_accuracy_score([truth[name] for name in unasked], predicted) > 0.4


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_keeps_the_contract(name, labelled, images, truth):
    study = labelled(0, learner=name, strategy="random")
    assert study.retrain().trained_on == 0
    asked = answer_truly(study, truth, 60)
    assert study.retrain().trained_on == 60

    fit = study.trainer.with_model(study.snapshot(), silent, lambda trained: trained.fit)
    together = fit.model.samples(fit.training.inputs, torch.arange(9), 0, never_cancelled)
    alone = fit.model.samples(fit.training.inputs, torch.tensor([7]), 0, never_cancelled)
    count = samples_expected(LEARNERS[name])
    assert together.shape == (9, count, 4)
    torch.testing.assert_close(together.sum(2), torch.ones(9, count))
    torch.testing.assert_close(alone[0], together[7], atol=0.03, rtol=0)
    samples_differ = study.probabilities(images).bald_n.max() > 1e-4
    assert samples_differ == (count > 1)
    assert_learns(study, images, truth, asked)


def test_the_default_learner_is_the_head_on_a_gpu_too(labelled, images, monkeypatch):
    study = labelled(110, learner="head")
    by_the_head = study.probabilities(images).probs_nc
    study.change(learner="default")
    monkeypatch.setattr(Device, "is_gpu", True)
    monkeypatch.setattr(learners, "fit_networks", None)
    with Study.open(study.path, read_only=True) as again:
        np.testing.assert_allclose(again.probabilities(images).probs_nc, by_the_head, atol=1e-5)


def test_a_network_is_the_same_when_trained_again(labelled, images):
    study = labelled(learner="cnn")
    first = study.probabilities(images).probs_nc
    with Study.open(study.path, read_only=True) as again:
        np.testing.assert_allclose(again.probabilities(images).probs_nc, first, atol=1e-6)


@pytest.mark.parametrize("name", [name for name in STRATEGIES if name != "random"])
def test_the_picks_of_every_strategy_are_the_next_questions(name, create, cache, truth, monkeypatch):
    calls = []
    choose = rounds.choose

    def recorded(strategy, candidates, size, seed):
        picks = choose(strategy, candidates, size, seed)
        calls.append((strategy, picks))
        return picks

    monkeypatch.setattr(rounds, "choose", recorded)
    study = create(policy="trust", checks=False, cache=cache, batch_size=5, strategy=name)
    answer_truly(study, truth, 20)
    snapshot = study.snapshot()
    candidates = [snapshot.pool.paths[image] for image in np.flatnonzero(snapshot.unasked)]
    study.retrain()
    asked = {question.path.name for question in answer_truly(study, truth, 5)}
    ((strategy, picks),) = calls
    assert strategy == name
    assert asked == {candidates[pick] for pick in picks}


def test_the_random_strategy_asks_what_a_study_without_a_model_asks(create, cache, truth):
    asked = []
    for retrains in (False, True):
        study = create(policy="trust", checks=False, cache=cache, strategy="random")
        asked.append({question.path.name for question in answer_truly(study, truth, 60, retrain=retrains)})
    assert asked[0] == asked[1]


def test_changes_of_strategy_are_logged_and_a_refused_change_is_not(create):
    study = create()
    for name in ("margin", "epig"):
        study.change(strategy=name)
    with pytest.raises(BalError, match="batch size"):
        study.change(strategy="bald", batch_size=0)
    study.close()
    with Study.open(study.path) as reopened:
        assert reopened.settings.strategy == "epig"
        assert [change.after for change in reopened.changes] == ["margin", "epig"]


@pytest.mark.parametrize("name", ["cnn", "combined"])
def test_a_slow_learner_is_measured_on_references_that_it_never_trained_on(name, labelled, reference):
    result = labelled(20, learner=name, reference=reference).retrain()
    assert result.trained_on == 20
    assert result.accuracy.cases == 24


def test_a_timm_model_is_fetched_by_name(create, images, truth):
    study = create(backbone="test_resnet.r160_in1k", policy="trust", checks=False)
    assert_learns(study, images, truth, answer_truly(study, truth, 60))


def test_a_backbone_that_cannot_be_used_is_refused_with_its_cause(create, tiny_backbone, tmp_path):
    with pytest.raises(BalError, match="neither a folder nor"):
        create(backbone="resnet5000")
    folder = shutil.copytree(tiny_backbone, tmp_path / "pickled")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(BalError, match=r"needs model\.safetensors"):
        create(backbone=folder)
    (folder / "model.safetensors").write_text(json.dumps("not weights"))
    with pytest.raises(BalError, match="cannot be loaded"):
        create(backbone=folder).retrain()


def rig_the_trial(monkeypatch, *, helps):
    """Let the network of the trial on held-out groups, and no other, be always right or always wrong.

    The list that is returned gains the whole training set of each fine-tuning.
    """
    trials = []
    fit = learners.NetworkLearner.fit
    fit_folds = finetuning.fit_folds

    def rigged_fit(learner, training, seed, check_cancelled):
        networks = fit(learner, training, seed, check_cancelled)
        if len(training.images_n) < len(trials[-1].images_n):
            logits = torch.zeros(len(training.inputs), 4)
            logits[trials[-1].images_n] = (50 if helps else -50) * trials[-1].targets_nc.cpu()
            networks.mean_logits = lambda pixels, images, check_cancelled: logits[images]
        return networks

    def recorded_folds(training, *arguments):
        trials.append(training)
        return fit_folds(training, *arguments)

    monkeypatch.setattr(finetuning, "fit_folds", recorded_folds)
    monkeypatch.setattr(learners.NetworkLearner, "fit", rigged_fit)
    return trials


@pytest.mark.parametrize("helps", [True, False])
def test_the_fine_tuned_backbone_is_kept_only_where_it_does_no_harm(helps, labelled, images, monkeypatch):
    trials = rig_the_trial(monkeypatch, helps=helps)
    study = labelled(110, learner="combined")
    combined = study.probabilities(images).probs_nc
    with Study.open(study.path, read_only=True) as again:
        np.testing.assert_allclose(again.probabilities(images).probs_nc, combined, atol=1e-6)
    assert len(trials) == 1, "the second program should find the result in the cache"
    study.change(learner="head")
    is_the_head = np.allclose(study.probabilities(images).probs_nc, combined, atol=1e-4)
    assert is_the_head != helps


def test_results_measure_the_combined_model_that_predicts(labelled, images, reference, monkeypatch):
    trials = rig_the_trial(monkeypatch, helps=True)
    study = labelled(110, learner="combined", reference=reference)
    results = study.results()
    assert len(trials) == 1
    assert not results.cross_validated
    assert not set(results.images.tolist()) & set(trials[0].images_n.tolist())

    pool_paths = study.snapshot().pool.paths
    measured = [pool_paths[image] for image in results.images]
    assert sorted(measured) == sorted(row["image"] for row in read_rows(reference))
    predictions = study.probabilities(images)
    rows = [predictions.paths.index(path) for path in measured]
    np.testing.assert_allclose(results.cases.probs, predictions.probs_nc[rows], atol=0.02)
    study.change(learner="head", test_references=True)
    assert not np.allclose(results.cases.probs, study.results().cases.probs, atol=0.02)


def test_a_backbone_that_trained_on_an_image_is_not_measured_on_it(labelled, reference, monkeypatch):
    trials = rig_the_trial(monkeypatch, helps=True)
    snapshot = labelled(110, learner="combined", reference=reference).snapshot()
    trainer = Trainer()
    trainer.with_model(snapshot, silent, lambda trained: trained.results)
    trained_on = int(trials[0].images_n[0])
    references = snapshot.pool.reference.copy()
    references[trained_on] = snapshot.labels.label[trained_on]
    one_more = replace(snapshot, pool=replace(snapshot.pool, reference=references))
    results = trainer.with_model(one_more, silent, lambda trained: trained.results)
    assert trained_on in results.images
    assert trained_on not in trials[-1].images_n


def test_an_image_whose_file_has_changed_gets_its_features_again(create, own_images, truth, tiny_backbone):
    study = create(own_images, backbone=tiny_backbone, policy="trust", checks=False)
    answer_truly(study, truth, 12)
    before = study.snapshot()
    trainer = Trainer()
    trainer.with_model(before, silent, lambda trained: trained.fit)

    file = own_images / before.pool.paths[3]
    file.write_bytes(file.read_bytes() + b"a tag")
    hashes = list(before.pool.hashes)
    hashes[3] = hashlib.sha256(file.read_bytes()).hexdigest()
    after = replace(before, pool=replace(before.pool, hashes=tuple(hashes)))
    assert trainer.count_features(after, silent) == (11, 1)

    def inputs(trained):
        return trained.fit.training.inputs

    torch.testing.assert_close(trainer.with_model(after, silent, inputs), Trainer().with_model(after, silent, inputs))
    assert trainer.count_features(after, silent) == (12, 0)


def test_out_of_memory_means_smaller_batches(labelled, monkeypatch):
    encode = Backbone.encode
    sizes = []

    def cramped(self, squares):
        sizes.append(len(squares))
        if len(squares) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return encode(self, squares)

    monkeypatch.setattr(Backbone, "encode", cramped)
    assert labelled(device="cpu").retrain().trained_on == 60
    assert sizes == [8, 4] + [2] * 80
