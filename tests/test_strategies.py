import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from bal_desktop import BalError
from bal_desktop.acquisition import Candidates, choose
from bal_desktop.acquisition.scores import epig
from bal_desktop.registry import STRATEGIES


def pool(images=30, samples=8, classes=3, seed=0, labelled=120, sharpness=2.0, groups=None):
    random = torch.Generator().manual_seed(seed)
    probs = (sharpness * torch.randn(images, samples, classes, generator=random)).softmax(2)
    features, known = (torch.randn(count, 4, generator=random) for count in (images, labelled))
    return probs, Candidates.of(probs, features, known, torch.full((classes,), labelled / classes), groups)


@pytest.mark.parametrize("strategy", STRATEGIES)
@given(
    images=st.integers(0, 25),
    samples=st.sampled_from([1, 2, 8]),
    classes=st.integers(2, 5),
    size=st.integers(0, 30),
    labelled=st.sampled_from([0, 12, 120]),
    sharpness=st.sampled_from([0, 2, 500]),
    group_size=st.integers(1, 3),
)
def test_every_strategy_keeps_the_contract(strategy, images, samples, classes, size, labelled, sharpness, group_size):
    groups = torch.arange(images) // group_size
    probs, candidates = pool(images, samples, classes, size, labelled, sharpness, groups)
    before, state = (probs.clone(), candidates.features_nd.clone()), torch.get_rng_state()
    picks = choose(strategy, candidates, size, seed=1)
    assert len(picks) == len({int(groups[pick]) for pick in picks}) == min(size, len(groups.unique()))
    assert all(type(pick) is int and 0 <= pick < images for pick in picks)
    assert picks == choose(strategy, candidates, size, seed=1)
    assert all(map(torch.equal, (*before, state), (probs, candidates.features_nd, torch.get_rng_state())))


def information(joint):
    return entropy(joint.sum(0)) + entropy(joint.sum(1)) - entropy(joint.ravel())


@pytest.mark.parametrize(
    ("strategy", "score"),
    [
        ("max-entropy", lambda own, _: entropy(own.mean(0))),
        ("variation-ratios", lambda own, _: 1 - own.mean(0).max()),
        ("mean-std", lambda own, _: own.std(0).mean()),
        ("margin", lambda own, _: -np.diff(np.sort(own.mean(0)))[-1]),
        ("bald", lambda own, _: information(own / len(own))),
        ("epig", lambda own, every: np.mean([information(own.T @ other / len(own)) for other in every])),
    ],
)
def test_scores_rank_as_their_formulas_do(strategy, score):
    probs, candidates = pool()
    every = probs.double().numpy()
    assert choose(strategy, candidates, 6) == np.argsort([-score(own, every) for own in every])[:6].tolist()


def test_epig_is_the_mutual_information_with_a_target():
    probs = pool(images=2)[0].double()
    assert float(epig(probs[:1], probs[1:])) == pytest.approx(information((probs[0].T @ probs[1] / 8).numpy()))


def test_core_set_takes_the_farthest_each_time():
    candidates = pool(labelled=3)[1]
    centres, expected = list(candidates.labelled_ld), []
    for _ in range(8):
        gaps = [min(float((own - centre).norm()) for centre in centres) for own in candidates.features_nd]
        expected.append(int(np.argmax(gaps)))
        centres.append(candidates.features_nd[expected[-1]])
    assert choose("core-set", candidates, 8) == expected


def shares_of(strategy, candidates, place):
    picks = [choose(strategy, candidates, place + 1, seed)[place] for seed in range(1000)]
    return np.bincount(picks, minlength=len(candidates)) / len(picks)


def test_badge_draws_by_the_squared_distance_between_whole_gradients():
    probs, candidates = pool(images=5)
    mean = probs.mean(1)
    gradients = ((mean - torch.eye(3)[mean.argmax(1)])[:, :, None] * candidates.features_nd[:, None]).flatten(1)
    first = int(gradients.norm(dim=1).argmax())
    gaps = (gradients - gradients[first]).square().sum(1)
    assert choose("badge", candidates, 1) == [first]
    np.testing.assert_allclose(shares_of("badge", candidates, 1), gaps / gaps.sum(), atol=0.045)


def test_powerbald_draws_in_proportion_to_bald():
    candidates = pool(images=4, samples=2)[1]
    scores = candidates.scores.bald_n
    np.testing.assert_allclose(shares_of("powerbald", candidates, 0), scores / scores.sum(), atol=0.045)


def test_the_default_starts_with_one_typical_image_of_each_cluster():
    features = torch.eye(3).repeat_interleave(10, 0) + 0.05 * torch.randn(30, 3, generator=torch.manual_seed(0))
    candidates = Candidates.of(torch.full((30, 2, 2), 0.5), features, features[:0], torch.zeros(2))
    covered = [len({pick // 10 for pick in choose("default", candidates, 3, seed)}) for seed in range(20)]
    assert np.mean(covered) > 2.6  # Three at random would cover 2.2.


def test_the_default_prefers_the_class_with_fewer_labels():
    unsure = [[[0.9, 0.1, 0], [0.1, 0.9, 0]], [[0.9, 0, 0.1], [0.1, 0, 0.9]]]
    for counts, wanted in zip(itertools.permutations([200.0, 5.0]), (1, 0), strict=True):
        probs = torch.tensor(unsure).repeat(200, 1, 1)
        candidates = Candidates.of(probs, torch.zeros(400, 1), torch.zeros(1, 1), torch.tensor([100, *counts]))
        assert {pick % 2 for pick in choose("default", candidates, 5)} == {wanted}


def test_an_unknown_strategy_is_named():
    with pytest.raises(BalError, match="choose another strategy: default, random"):
        choose("best", pool()[1], 1)
