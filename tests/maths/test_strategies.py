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


def random_candidates(*, images=30, samples=8, classes=3, seed=0, labelled=120, sharpness=2.0, groups=None):
    generator = torch.Generator().manual_seed(seed)
    probs = (sharpness * torch.randn(images, samples, classes, generator=generator)).softmax(2)
    features = torch.randn(images, 4, generator=generator)
    labelled_features = torch.randn(labelled, 4, generator=generator)
    counts = torch.full((classes,), labelled / classes)
    return Candidates.of(probs, features, labelled_features, counts, groups)


def probs_of(candidates):
    return candidates.samples(torch.arange(len(candidates)))


def mutual_information(joint):
    return entropy(joint.sum(0)) + entropy(joint.sum(1)) - entropy(joint.ravel())


def shares_of_picks(strategy, candidates, place):
    """How often each candidate takes one place of the batch, over many seeds."""
    picks = [choose(strategy, candidates, place + 1, seed)[place] for seed in range(1000)]
    return np.bincount(picks, minlength=len(candidates)) / len(picks)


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
    candidates = random_candidates(
        images=images,
        samples=samples,
        classes=classes,
        seed=size,
        labelled=labelled,
        sharpness=sharpness,
        groups=groups,
    )
    mean_before = candidates.scores.mean_nc.clone()
    probs_before = probs_of(candidates)
    features_before = candidates.features_nd.clone()
    random_state_before = torch.get_rng_state()

    picks = choose(strategy, candidates, size, seed=1)
    assert len(picks) == min(size, len(groups.unique()))
    assert len(groups[picks].unique()) == len(picks)
    assert all(type(pick) is int and 0 <= pick < images for pick in picks)
    assert choose(strategy, candidates, size, seed=1) == picks
    assert torch.equal(candidates.scores.mean_nc, mean_before)
    assert torch.equal(probs_of(candidates), probs_before)
    assert torch.equal(candidates.features_nd, features_before)
    assert torch.equal(torch.get_rng_state(), random_state_before)


@pytest.mark.parametrize(
    ("strategy", "score"),
    [
        ("max-entropy", lambda own, _: entropy(own.mean(0))),
        ("variation-ratios", lambda own, _: 1 - own.mean(0).max()),
        ("mean-std", lambda own, _: own.std(0).mean()),
        ("margin", lambda own, _: -np.diff(np.sort(own.mean(0)))[-1]),
        ("bald", lambda own, _: mutual_information(own / len(own))),
        ("epig", lambda own, every: np.mean([mutual_information(own.T @ other / len(own)) for other in every])),
    ],
)
def test_scores_rank_as_their_formulas_do(strategy, score):
    candidates = random_candidates()
    every = probs_of(candidates).double().numpy()
    highest_first = np.argsort([-score(own, every) for own in every])
    assert choose(strategy, candidates, 6) == highest_first[:6].tolist()


def test_epig_is_the_mutual_information_with_a_target():
    image, target = probs_of(random_candidates(images=2)).double()
    joint = image.T @ target / len(image)
    assert float(epig(image[None], target[None])) == pytest.approx(mutual_information(joint.numpy()))


def test_core_set_takes_the_farthest_each_time():
    candidates = random_candidates(labelled=3)
    centres = list(candidates.labelled_ld)
    expected = []
    for _ in range(8):
        distances = [min(float((own - centre).norm()) for centre in centres) for own in candidates.features_nd]
        farthest = int(np.argmax(distances))
        expected.append(farthest)
        centres.append(candidates.features_nd[farthest])
    assert choose("core-set", candidates, 8) == expected


def test_badge_draws_by_the_squared_distance_between_whole_gradients():
    candidates = random_candidates(images=5)
    mean = probs_of(candidates).mean(1)
    errors = mean - torch.eye(3)[mean.argmax(1)]
    gradients = (errors[:, :, None] * candidates.features_nd[:, None]).flatten(1)
    first = int(gradients.norm(dim=1).argmax())
    squares = (gradients - gradients[first]).square().sum(1)
    assert choose("badge", candidates, 1) == [first]
    np.testing.assert_allclose(shares_of_picks("badge", candidates, 1), squares / squares.sum(), atol=0.045)


def test_powerbald_draws_in_proportion_to_bald():
    candidates = random_candidates(images=4, samples=2)
    scores = candidates.scores.bald_n
    np.testing.assert_allclose(shares_of_picks("powerbald", candidates, 0), scores / scores.sum(), atol=0.045)


def test_random_draws_with_equal_chances():
    np.testing.assert_allclose(shares_of_picks("random", random_candidates(images=4), 0), 0.25, atol=0.045)


def test_the_default_starts_with_one_typical_image_of_each_cluster():
    noise = 0.05 * torch.randn(30, 3, generator=torch.Generator().manual_seed(0))
    features = torch.eye(3).repeat_interleave(10, 0) + noise
    candidates = Candidates.of(torch.full((30, 2, 2), 0.5), features, features[:0], torch.zeros(2))
    covered = [len({pick // 10 for pick in choose("default", candidates, 3, seed)}) for seed in range(20)]
    assert np.mean(covered) > 2.6  # Three at random would cover 2.2.


@pytest.mark.parametrize(("counts", "preferred"), [([100.0, 5.0, 200.0], 0), ([100.0, 200.0, 5.0], 1)])
def test_the_default_prefers_the_class_with_fewer_labels(counts, preferred):
    maybe_second_class = [[0.9, 0.1, 0], [0.1, 0.9, 0]]
    maybe_third_class = [[0.9, 0, 0.1], [0.1, 0, 0.9]]
    probs = torch.tensor([maybe_second_class, maybe_third_class]).repeat(200, 1, 1)
    candidates = Candidates.of(probs, torch.zeros(400, 1), torch.zeros(1, 1), torch.tensor(counts))
    assert {pick % 2 for pick in choose("default", candidates, 5)} == {preferred}


def test_an_unknown_strategy_is_refused_with_the_known_ones():
    with pytest.raises(BalError, match=r"no strategy “best”.*default, random"):
        choose("best", random_candidates(), 1)
