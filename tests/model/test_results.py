import numpy as np
import pytest
from helpers import answer_truly, read_rows, write_table, wrong_class
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve

from bal_desktop import BalError
from bal_desktop.demo.practice import first_of_each_class
from bal_desktop.evaluation.diagnostics import Cases, threshold_for
from bal_desktop.evaluation.scores import auc_estimate


@given(st.integers(0, 1000))
def test_the_figures_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    truth = np.arange(90) % 3
    group = random.integers(60, size=90)
    votes = random.integers(1, 5, (90, 3)) + np.eye(3)[truth]
    probs = votes / votes.sum(1, keepdims=True)
    predicted = probs.argmax(1)
    cases = Cases(truth, predicted, probs, group)
    np.testing.assert_array_equal(cases.confusion(), metrics.confusion_matrix(truth, predicted))
    assert cases.accuracy().estimate.value == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    for index in range(3):
        positive = truth == index
        figures = cases.of_class(index)
        specificity, sensitivity = metrics.recall_score(positive, predicted == index, average=None)
        assert figures.specificity.value == pytest.approx(specificity)
        assert figures.sensitivity.value == pytest.approx(sensitivity)
        assert figures.auc.value == pytest.approx(metrics.roc_auc_score(positive, probs[:, index]))
        rates = metrics.roc_curve(positive, probs[:, index], drop_intermediate=False)[:2]
        np.testing.assert_allclose(cases.roc(index), rates, atol=1e-12)


def test_the_reliability_curve_is_scikit_learns():
    probs = np.random.default_rng(0).dirichlet([1] * 4, 200)
    truth = np.arange(200) % 4
    points = Cases(truth, probs.argmax(1), probs, np.arange(200)).reliability(np.full(4, 0.25))
    right, stated = calibration_curve(probs.argmax(1) == truth, probs.max(1), n_bins=5)
    np.testing.assert_allclose([(mean, share.value) for mean, share in points], np.column_stack([stated, right]))


def test_the_auc_interval_covers_the_truth_when_images_come_in_groups():
    random = np.random.default_rng(0)
    group = np.repeat(np.arange(50), random.integers(1, 5, 50))
    means = np.where(np.arange(50) < 12, 1.1902, 0)  # An AUC of 0.8.
    covered = []
    for _ in range(300):
        scores = (means + random.normal(size=50))[group]
        estimate = auc_estimate(group < 12, scores, group)
        covered.append(estimate.low <= 0.8 <= estimate.high)
    assert 0.92 <= np.mean(covered) <= 0.995


def test_a_threshold_gives_new_cases_its_sensitivity():
    random = np.random.default_rng(0)
    sensitivities = [1 - threshold_for(0.95, random.random(39)) for _ in range(2000)]
    assert np.mean(sensitivities) == pytest.approx(0.95, abs=0.003)


@pytest.mark.parametrize("measured_on", ["references", "checks"])
def test_the_last_round_and_the_results_give_the_same_figures(measured_on, create, truth, cache, tmp_path):
    # Half of the labels are wrong, so that many cases are close and two ways of predicting them would disagree.
    noisy = {
        name: wrong_class(own, 1 + index % 3) if index % 2 else own for index, (name, own) in enumerate(truth.items())
    }
    reference = write_table(tmp_path / "noisy.csv", first_of_each_class(noisy, 15))
    study = create(reference=reference if measured_on == "references" else None, cache=cache, policy="trust")
    answer_truly(study, noisy, 60)
    compared = 0
    while answer_truly(study, noisy, 10):
        last_round = study.retrain()
        results = study.results()
        assert results.cross_validated
        assert results.on_references == (measured_on == "references")
        assert last_round.measures == results.measures
        assert last_round.accuracy == (results.cases.accuracy().estimate if results.on_references else None)
        compared += last_round.agreement is not None
    assert compared >= 3


def test_an_operating_point_needs_enough_labels_and_a_learner_that_can_be_cross_validated(
    create, truth, reference, cache
):
    study = create(reference=reference, cache=cache)
    study.change(operating_point=("mel", 0.95))
    with pytest.raises(BalError, match="needs 5 labels of mel"):
        study.results()
    answer_truly(study, truth, 40)
    study.change(learner="combined")
    with pytest.raises(BalError, match="needs the head alone"):
        study.results()


def test_the_class_mix_and_the_operating_point_reach_the_predictions(create, images, truth, reference, cache, tmp_path):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 80)
    study.change(mix="equal")
    equal_nv = study.probabilities(images).probs_nc[:, study.classes.index("nv")]

    study.change(mix="pool")
    true_mix = [list(truth.values()).count(name) / len(truth) for name in study.classes]
    assert study.results().decision.mix == pytest.approx(true_mix, abs=0.04)

    study.change(mix={"mel": 1, "nv": 97, "bcc": 1, "bkl": 1}, operating_point=("mel", 0.9))
    assert "nv 97.0%" in study.predict(images, tmp_path / "p.csv").note
    rows = read_rows(tmp_path / "p.csv")
    assert all(float(row["p_nv"]) > before for row, before in zip(rows, equal_nv, strict=True))
    threshold = study.results().decision.operating_point.threshold
    assert [row["label"] == "mel" for row in rows] == [float(row["p_mel"]) >= threshold for row in rows]
    assert np.mean([row["label"] == "mel" for row in rows if truth[row["image"]] == "mel"]) >= 0.85


def test_references_marked_as_a_test_set_never_train(create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    new = sum(question.role in ("new", "check") for question in answer_truly(study, truth, 40))
    study.change(test_references=True)
    assert study.retrain().trained_on == new
    results = study.results()
    assert len(results.images) == 24
    assert not results.cross_validated
