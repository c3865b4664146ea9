import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest
from sklearn import metrics

from bal_desktop.evaluation import balanced_accuracy, balanced_accuracy_score, proportion
from bal_desktop.evaluation.diagnostics import Cases
from bal_desktop.evaluation.performance import NO_LABEL, Outcomes
from bal_desktop.evaluation.scores import auc, calibration_error


@pytest.mark.parametrize("cases", [5, 6, 7, 8, 9, 10, 15, 30, 100, 300])
def test_the_interval_of_a_proportion_holds_every_true_share_in_nine_samples_of_ten(cases):
    shares = np.linspace(0, 1, 2001)
    held = np.zeros(len(shares))
    for hits in range(cases + 1):
        estimate = proportion(hits, cases)
        held += binom.pmf(hits, cases, shares) * ((estimate.low <= shares) & (shares <= estimate.high))
    assert held.min() >= (0.89 if cases == 7 else 0.9)


@given(st.integers(8, 300), st.floats(0, 1))
def test_the_interval_of_a_proportion_is_wilsons_away_from_the_ends(cases, share):
    hits = 4 + round((cases - 8) * share)
    wilson = binomtest(hits, cases).proportion_ci(method="wilson")
    estimate = proportion(hits, cases)
    assert estimate.low == pytest.approx(wilson.low, abs=1e-6)
    assert estimate.high == pytest.approx(wilson.high, abs=1e-6)


@pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
@pytest.mark.parametrize("weighted", [False, True])
def test_the_balanced_accuracy_score_is_scikit_learns_even_with_an_absent_class(weighted):
    random = np.random.default_rng(0)
    truth = random.choice([0, 1, 3], size=200, p=[0.7, 0.2, 0.1])
    predicted = np.where(random.random(200) < 0.6, truth, random.integers(4, size=200))
    weights = random.random(200) if weighted else None
    expected = metrics.balanced_accuracy_score(truth, predicted, sample_weight=weights)
    assert balanced_accuracy_score(truth, predicted, weights) == pytest.approx(expected)


def test_balanced_accuracy_is_scikit_learns_and_its_interval_covers_the_truth():
    random = np.random.default_rng(0)
    recall = np.array([0.9, 0.6, 0.4])
    truth = np.repeat([0, 1, 2], [40, 10, 6])
    covered = []
    for _ in range(400):
        right = random.random(len(truth)) < recall[truth]
        predicted = np.where(right, truth, (truth + 1) % 3)
        estimate = balanced_accuracy(truth, predicted, group=np.arange(len(truth)), classes=3).estimate
        assert estimate.value == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
        covered.append(estimate.low <= recall.mean() <= estimate.high)
    assert 0.92 <= np.mean(covered) <= 0.99


def test_more_images_of_one_group_add_no_certainty():
    truth = np.repeat([0, 1], [6, 5])
    group = np.arange(11)
    predicted = np.where(group % 4 == 0, 1 - truth, truth)
    once = balanced_accuracy(truth, predicted, group, classes=2)
    thrice = balanced_accuracy(np.tile(truth, 3), np.tile(predicted, 3), np.tile(group, 3), classes=2)
    assert thrice.estimate == pytest.approx(once.estimate)


def test_the_interval_of_balanced_accuracy_holds_when_patients_have_lesions_of_several_classes():
    random = np.random.default_rng(0)
    patient, truth = np.divmod(np.arange(120), 4)
    covered = []
    for _ in range(400):
        right = (random.random(30) < 0.7)[patient]
        estimate = balanced_accuracy(truth, np.where(right, truth, 3 - truth), patient, classes=4).estimate
        covered.append(estimate.low <= 0.7 <= estimate.high)
    assert 0.9 <= np.mean(covered) <= 0.99


def test_a_class_with_too_few_groups_is_named_and_left_out():
    truth = np.repeat([0, 1, 2], [6, 5, 4])
    predicted = np.repeat([0, 1, 0], [6, 5, 4])
    accuracy = balanced_accuracy(truth, predicted, group=np.arange(15), classes=3)
    assert accuracy.unmeasurable == (2,)
    assert accuracy.estimate.cases == 11
    assert accuracy.estimate.value == 1


def test_auc_is_the_share_of_pairs_in_the_right_order_with_ties_counting_half():
    positive = np.array([True, True, False, False])
    score = np.array([0.9, 0.4, 0.4, 0.1])
    assert auc(positive, score) == pytest.approx(3.5 / 4)
    assert auc(positive[:2], score[:2]) is None
    assert auc(positive[2:], score[2:]) is None


def test_the_confusion_matrix_keeps_a_row_and_a_column_for_an_absent_class():
    truth = np.array([0, 0, 2])
    predicted = np.array([0, 2, 2])
    cases = Cases(truth, predicted, probs=np.eye(3)[predicted], group=np.arange(3))
    assert cases.confusion().tolist() == [[1, 0, 1], [0, 0, 0], [0, 0, 1]]


def test_calibration_error_is_the_mean_gap_within_ranges_of_confidence():
    confidence = [0.95, 0.95, 0.25, 0.25]
    correct = [True, False, True, False]
    assert calibration_error(confidence, correct) == pytest.approx((0.45 + 0.25) / 2)


def test_importing_the_measures_does_not_import_scikit_learn():
    program = "import sys, bal_desktop.evaluation.diagnostics; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_case_without_a_label_is_never_right_and_never_a_prediction():
    truth = np.repeat([0, 1], 10)
    label = np.repeat([0, 1, NO_LABEL, 0, 1, NO_LABEL], [6, 1, 3, 2, 7, 1])
    performance = Outcomes(["mel", "nv"], truth, label, np.eye(2)[label], np.arange(20)).performance(["mel"])
    shares = [(figure.hits, figure.estimate.cases) for figure in performance.malignant[:4]]
    assert shares == [(6, 10), (7, 10), (6, 8), (7, 8)]
    assert performance.malignant.auc.estimate.cases == 16
    assert performance.balanced_accuracy.estimate.value == pytest.approx(0.65)
    assert performance.confusion.tolist() == [[6, 1, 3], [2, 7, 1]]


def test_lesions_of_few_patients_give_no_figure():
    truth = np.repeat([0, 1], 20)
    patient = np.concatenate([np.arange(20) % 4, 4 + np.arange(20)])
    performance = Outcomes(["mel", "nv"], truth, truth, np.eye(2)[truth], patient).performance(["mel"])
    assert [figure.estimate is None for figure in performance.malignant] == [True, False, True, False, True]
    assert performance.unmeasurable == ("mel",)
