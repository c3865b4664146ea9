import json
import shutil
import threading
import weakref

import numpy as np
import pytest
import torch
from helpers import answer_truly

from bal_desktop import BalError, Study
from bal_desktop.learners import device
from bal_desktop.learners import finetuning as refining
from bal_desktop.learners import learner as learners
from bal_desktop.learners.backbone import Backbone
from bal_desktop.learners.device import Device
from bal_desktop.progress import silent
from bal_desktop.registry import LEARNERS, STRATEGIES, PosteriorKind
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


def share_right(study, images, truth):
    found = study.probabilities(images)
    return np.mean(
        [study.classes[best] == truth[path] for path, best in zip(found.paths, found.probs_nc.argmax(1), strict=True)]
    )


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_keeps_the_contract(name, labelled, images, truth):
    study = labelled(0, learner=name)
    assert study.retrain().trained_on == 0
    answer_truly(study, truth, 60)
    assert study.retrain().trained_on == 60

    def samples(trained):
        fit = trained.fit
        return [
            fit.model.samples(fit.training.inputs, some, 0, lambda: None)
            for some in (torch.arange(9), torch.tensor([7]))
        ]

    together, alone = study.trainer.with_model(study.background.snapshot(), silent, samples)
    count = {PosteriorKind.DETERMINISTIC: [1], PosteriorKind.ENSEMBLE: [5], PosteriorKind.SAMPLED: [32, 64]}[
        LEARNERS[name].doubt
    ]
    assert (len(together), together.shape[1] in count, together.shape[2]) == (9, True, 4)
    torch.testing.assert_close(together.sum(2), torch.ones(together.shape[:2]))
    torch.testing.assert_close(alone[0], together[7], atol=0.03, rtol=0)
    assert (study.probabilities(images).bald_n.max() > 1e-4) == (count != [1])
    assert share_right(study, images, truth) > max(map(list(truth.values()).count, study.classes)) / len(truth) + 0.1


def test_a_network_is_the_same_when_trained_again(labelled, images):
    study = labelled(learner="cnn")
    first = study.probabilities(images).probs_nc
    with Study.open(study.path, read_only=True) as again:
        np.testing.assert_allclose(again.probabilities(images).probs_nc, first, atol=1e-6)


def test_every_strategy_runs_in_a_study_and_changes_are_logged(labelled, truth):
    study = labelled(20, batch_size=5)
    for name in reversed(STRATEGIES):
        study.change(strategy=name)
        study.retrain()
        answer_truly(study, truth, 5)
    assert study.summary().statuses["settled"] == 20 + 5 * len(STRATEGIES)
    with pytest.raises(BalError, match="batch size"):
        study.change(strategy="bald", batch_size=0)
    study.close()
    with Study.open(study.path) as reopened:
        assert reopened.settings.strategy == "default"
        assert [change.after for change in reopened.changes] == list(reversed(STRATEGIES))


def test_a_slow_learner_is_measured_on_references_that_it_never_saw(labelled, reference):
    result = labelled(20, learner="cnn", reference=reference).retrain()
    assert (result.trained_on, result.on_references, result.accuracy.cases) == (20, True, 24)


def test_a_timm_model_is_fetched_by_name(create, own_images, truth):
    study = create(own_images, backbone="test_resnet.r160_in1k", checks=False)
    answer_truly(study, truth, 12)
    assert share_right(study, own_images, truth) > 0.9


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


@pytest.mark.parametrize("helps", [True, False])
def test_the_fine_tuned_backbone_is_kept_only_where_it_does_no_harm(helps, labelled, images, truth, monkeypatch):
    def on_trial(networks, pixels, some, check_cancelled):
        right = torch.eye(4)[[study.classes.index(truth[paths[image]]) for image in some]]
        return 50 * (right if helps else -right)

    monkeypatch.setattr(refining, "mean_logits", on_trial)
    study = labelled(110, learner="combined")
    paths = study.background.snapshot().pool.paths
    combined = study.probabilities(images).probs_nc
    with Study.open(study.path, read_only=True) as again:
        monkeypatch.setattr(learners, "fit_networks", None)  # It must come from the cache now.
        np.testing.assert_allclose(again.probabilities(images).probs_nc, combined, atol=1e-6)
    study.change(learner="head")
    assert np.allclose(study.probabilities(images).probs_nc, combined, atol=1e-4) != helps


def test_rounds_go_on_while_the_backbone_is_fine_tuned(labelled, truth, monkeypatch):
    started = threading.Event()

    def endless(design, training, doubt, seed, device, check_cancelled):
        started.set()
        while not threading.Event().wait(0.01):
            check_cancelled()

    monkeypatch.setattr(learners, "fit_networks", endless)
    study = labelled(110, learner="combined")
    study.trainer = Trainer(refines_in_background=True)
    study.retrain()
    assert started.wait(60)
    answer_truly(study, truth, 10)
    assert study.retrain().trained_on == 120
    study.trainer.stop_refining()
    assert "refiner" not in [thread.name for thread in threading.enumerate()]


def test_out_of_memory_means_smaller_batches(labelled, monkeypatch):
    encode, sizes = Backbone.encode, []

    def cramped(self, prepared):
        sizes.append(len(prepared))
        if len(prepared) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return encode(self, prepared)

    monkeypatch.setattr(Backbone, "encode", cramped)
    assert labelled(device="cpu").retrain().trained_on == 60
    assert sizes == [8, 4] + [2] * 80


def test_out_of_memory_at_any_size_means_the_cpu_with_the_memory_released():
    gpu, held = Device(torch.device("meta")), []

    def job():
        assert not any(reference() is not None for reference in held)
        tensor = torch.ones(1)
        held.append(weakref.ref(tensor))
        if gpu.is_gpu:
            raise RuntimeError("MPS backend out of memory")
        return gpu.batch(32)

    assert gpu.attempt(job) == 32
    assert (len(held), gpu.name, gpu.reason) == (7, "CPU", "the GPU ran out of memory")


@pytest.mark.parametrize(("build", "cause"), [(None, "install the CUDA build"), ("13.0", "update its driver")])
def test_an_unusable_card_is_explained(build, cause, monkeypatch):
    for available in (torch.cuda, torch.backends.mps):
        monkeypatch.setattr(available, "is_available", lambda: False)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.version, "cuda", build)
    assert cause in device._find_gpu.__wrapped__()[1]
