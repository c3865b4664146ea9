import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import entr

from bal_desktop import BalError
from bal_desktop.acquisition import bald, batchbald, greedy


def information(probs, images):
    """Mutual information between the weights and the images' classes, outcome by outcome."""
    chances = []
    for outcome in itertools.product(range(probs.shape[2]), repeat=len(images)):
        by_image_and_sample = probs[images, :, list(outcome)]
        chances.append(by_image_and_sample.prod(0).mean())
    entropy_given_sample = entr(probs[images]).sum((0, 2)).mean()
    return entr(chances).sum() - entropy_given_sample


def random_probs(seed, shape, zeros=0.0):
    random = np.random.default_rng(seed)
    probs = random.dirichlet(np.full(shape[2], 0.6), shape[:2])
    probs[(random.random(shape) < zeros) & (probs < probs.max(2, keepdims=True))] = 0
    return probs / probs.sum(2, keepdims=True)


@given(st.integers(0, 10**6), st.integers(1, 9), st.integers(1, 8), st.integers(2, 4), st.sampled_from([0, 0.5, 1]))
def test_each_pick_is_the_best_by_brute_force(seed, images, samples, classes, zeros):
    probs = random_probs(seed, (images, samples, classes), zeros)
    picks = batchbald(probs, 4)
    assert len(picks) == min(4, images)
    assert len(set(picks)) == len(picks)
    for count, pick in enumerate(picks):
        earlier = picks[:count]
        best = max(information(probs, [*earlier, other]) for other in range(images) if other not in earlier)
        assert information(probs, [*earlier, pick]) == pytest.approx(best, abs=1e-9)


def test_skipping_images_by_their_old_gain_changes_no_pick(monkeypatch):
    probs = random_probs(1, (200, 30, 3), 0.2)
    looking_at_all = batchbald(probs, 6)
    monkeypatch.setattr(greedy, "CPU_CHUNK", 1)
    assert batchbald(probs, 6) == looking_at_all


def test_sampled_outcomes_keep_the_information_of_exact_ones():
    probs = random_probs(2, (60, 50, 3), 0.2)
    exact = batchbald(probs, 8)
    sampled = batchbald(probs.astype(np.float32), 8, joint_samples=200)
    assert information(probs, sampled) > 0.98 * information(probs, exact)


def test_copies_of_the_best_image_do_not_fill_the_batch():
    sure = np.eye(2)
    best = sure[[0, 0, 1, 1]]
    independent = 0.9 * sure[[0, 1, 0, 1]] + 0.05
    probs = np.array([best, best, best, independent])
    assert bald(torch.tensor(probs)).argmin() == 3
    assert batchbald(probs, 2) == [0, 3]


def test_a_long_batch_is_repeatable_and_takes_one_image_a_group():
    probs = torch.tensor(random_probs(3, (300, 16, 7), 0.3)).float()
    groups = np.arange(300) // 3
    picks = batchbald(probs, 150, joint_samples=64, seed=5, groups=groups)
    assert sorted(groups[picks]) == list(range(100))
    assert picks == batchbald(probs, 150, joint_samples=64, seed=5, groups=groups)


@pytest.mark.parametrize("probs", [np.ones((3, 2)) / 2, np.log(np.ones((3, 4, 2)) / 2), np.full((3, 4, 2), np.nan)])
def test_what_is_not_probabilities_is_refused(probs):
    with pytest.raises(BalError, match="probs must be"):
        batchbald(probs, 1)
