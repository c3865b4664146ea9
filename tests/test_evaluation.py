import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score

from bal_desktop.evaluation import balanced_accuracy, proportion


@given(st.integers(1, 300), st.floats(0, 1))
def test_the_interval_is_wilsons(cases, share):
    hits = round(cases * share)
    assert proportion(hits, cases)[1:3] == pytest.approx(
        binomtest(hits, cases).proportion_ci(method="wilson"), abs=1e-6
    )


def test_balanced_accuracy_is_scikit_learns_and_its_interval_covers_the_truth():
    random, recall = np.random.default_rng(0), np.array([0.9, 0.6, 0.4])
    truth, covered = np.repeat([0, 1, 2], [40, 10, 6]), 0
    for _ in range(400):
        predicted = np.where(random.random(56) < recall[truth], truth, (truth + 1) % 3)
        estimate = balanced_accuracy(truth, predicted, np.arange(56), 3).estimate
        assert estimate.value == pytest.approx(balanced_accuracy_score(truth, predicted))
        covered += estimate.low <= recall.mean() <= estimate.high
    assert 0.92 <= covered / 400 <= 0.99


def test_more_images_of_one_group_add_no_certainty_and_rare_classes_are_named():
    truth, group = np.repeat([0, 1, 2], [6, 5, 4]), np.arange(15)
    predicted = np.where(group % 4, truth, 2)
    once = balanced_accuracy(truth, predicted, group, 3)
    assert once == balanced_accuracy(np.tile(truth, 3), np.tile(predicted, 3), np.tile(group, 3), 3)
    assert (once.estimate.cases, once.unmeasurable) == (11, (2,))
