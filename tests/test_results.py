import numpy as np
import pytest
from helpers import answer_truly, read_rows
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from bal_desktop import BalError
from bal_desktop.evaluation.diagnostics import Cases, threshold_for
from bal_desktop.evaluation.scores import auc_estimate


@given(st.integers(0, 1000))
def test_the_figures_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    truth, group = np.arange(90) % 3, random.integers(60, size=90)
    votes = random.integers(1, 5, (90, 3)) + np.eye(3)[truth]
    probs = votes / votes.sum(1, keepdims=True)
    cases = Cases(truth, predicted := probs.argmax(1), probs, group)
    np.testing.assert_array_equal(cases.confusion(), metrics.confusion_matrix(truth, predicted))
    assert cases.accuracy().estimate.value == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    for index in range(3):
        own, figures = truth == index, cases.of_class(index)
        recalls = metrics.recall_score(own, predicted == index, average=None)
        expected = [*recalls, metrics.roc_auc_score(own, probs[:, index])]
        assert [figures.specificity.value, figures.sensitivity.value, figures.auc.value] == pytest.approx(expected)
        np.testing.assert_allclose(
            cases.roc(index), metrics.roc_curve(own, probs[:, index], drop_intermediate=False)[:2], atol=1e-12
        )


def test_the_reliability_curve_is_scikit_learns():
    from sklearn.calibration import calibration_curve

    probs, truth = np.random.default_rng(0).dirichlet([1] * 4, 200), np.arange(200) % 4
    points = Cases(truth, probs.argmax(1), probs, np.arange(200)).reliability(np.full(4, 0.25))
    right, stated = calibration_curve(probs.argmax(1) == truth, probs.max(1), n_bins=5)
    np.testing.assert_allclose([(mean, share.value) for mean, share in points], np.column_stack([stated, right]))


def test_the_auc_interval_covers_the_truth_when_images_come_in_groups():
    random, covered = np.random.default_rng(0), 0
    group = np.repeat(np.arange(50), random.integers(1, 5, 50))
    for _ in range(300):
        scores = (1.1902 * (np.arange(50) < 12) + random.normal(size=50))[group]  # An AUC of 0.8.
        estimate = auc_estimate(group < 12, scores, group)
        covered += estimate.low <= 0.8 <= estimate.high
    assert 0.92 <= covered / 300 <= 0.995


def test_a_threshold_gives_new_cases_its_sensitivity():
    random = np.random.default_rng(0)
    assert np.mean([1 - threshold_for(0.95, random.random(39)) for _ in range(2000)]) == pytest.approx(0.95, abs=0.003)


def test_the_class_mix_and_the_operating_point_reach_the_predictions(create, images, truth, reference, cache, tmp_path):
    study = create(reference=reference, cache=cache)
    study.change(operating_point=("mel", 0.95))
    with pytest.raises(BalError, match="needs 5 labels of mel"):
        study.results()
    study.change(operating_point=None)
    answer_truly(study, truth, 80)
    equal = study.probabilities(images).probs_nc
    study.change(mix="pool")
    assert study.results().decision.mix == pytest.approx(
        [list(truth.values()).count(name) / 160 for name in study.classes], abs=0.04
    )
    study.change(mix={"mel": 1, "nv": 97, "bcc": 1, "bkl": 1}, operating_point=("mel", 0.9))
    note = study.predict(images, tmp_path / "p.csv").note
    rows, threshold = read_rows(tmp_path / "p.csv"), study.results().decision.operating_point.threshold
    assert "nv 97.0%" in note
    assert all(float(row["p_nv"]) > before[1] for row, before in zip(rows, equal, strict=True))
    assert [row["label"] == "mel" for row in rows] == [float(row["p_mel"]) >= threshold for row in rows]
    assert np.mean([row["label"] == "mel" for row in rows if truth[row["image"]] == "mel"]) >= 0.85


def test_references_marked_as_a_test_set_never_train(create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    new = sum(question.role == "new" for question in answer_truly(study, truth, 40))
    study.change(test_references=True)
    assert (study.retrain().trained_on, len(study.results().images), study.results().cross_validated) == (
        new,
        24,
        False,
    )
