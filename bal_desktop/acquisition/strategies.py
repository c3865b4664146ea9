"""Every strategy, behind one call."""

from collections.abc import Callable

import torch
from torch import Generator, Tensor

from bal_desktop.acquisition import scores, spreading
from bal_desktop.acquisition.candidates import Candidates
from bal_desktop.acquisition.greedy import batchbald
from bal_desktop.errors import InputError

JOINT_SAMPLES = 1024
SHORTLIST, DEFAULT_SHORTLIST = 600, 150
"""A joint choice is made among this many, or five times the batch."""
COVER_LABELS, SEARCH_LABELS, FEW_LABELS = 10, 100, 5
RARITY = 0.5
EPIG_CANDIDATES, EPIG_TARGETS = 5000, 200
NO_INFORMATION = 1e-6

Strategy = Callable[[Candidates, int, Generator], list[int]]


@torch.inference_mode()
def choose(strategy: str, candidates: Candidates, size: int, seed: int = 0) -> list[int]:
    """`size` of the candidates, best first and one a group; fewer only where the groups run out."""
    if strategy not in _STRATEGIES:
        raise InputError(f"There is no strategy “{strategy}”. Choose from: {', '.join(_STRATEGIES)}.")
    if size < 0:
        raise InputError("size must be 0 or more.")
    if size == 0 or len(candidates) == 0:
        return []
    return _STRATEGIES[strategy](candidates, size, Generator().manual_seed(seed))


def _highest(score: Callable[[Candidates, Generator], Tensor]) -> Strategy:
    return lambda pool, size, random: pool.best(score(pool, random), size, random).tolist()


def _information(pool: Candidates) -> Tensor:
    """BALD without its rounding errors, which would pass for a ranking where all samples are the same."""
    return pool.scores.bald_n * (pool.scores.bald_n > NO_INFORMATION)


def _jointly(pool: Candidates, score_n: Tensor, shortlist: int, size: int, random: Generator) -> list[int]:
    images = pool.best(score_n, max(shortlist, 5 * size), random)
    if score_n[images[0]] == 0:
        return images[:size].tolist()
    return images[batchbald(pool.samples(images), size, JOINT_SAMPLES, random.initial_seed())].tolist()


def _default(pool: Candidates, size: int, random: Generator) -> list[int]:
    if pool.counts_c.sum() < COVER_LABELS:
        return spreading.cover(pool.features_nd, pool.group_n, size, random)
    if pool.counts_c.sum() < SEARCH_LABELS and pool.counts_c.min() < FEW_LABELS:
        # The model has no opinion yet on a class that it has hardly seen. Such classes lie far from the rest.
        return spreading.core_set(pool.features_nd, pool.labelled_ld, pool.group_n, size)
    # Balanced accuracy gains most from the classes that have fewest labels.
    rarity_n = pool.scores.mean_nc @ (pool.counts_c + 1) ** -RARITY
    if not _information(pool).any():
        return pool.best(scores.entropy(pool.scores.mean_nc) * rarity_n, size, random).tolist()
    return _jointly(pool, _information(pool) * rarity_n, DEFAULT_SHORTLIST, size, random)


def _epig(pool: Candidates, size: int, random: Generator) -> list[int]:
    # EPIG never exceeds BALD, so an image low by BALD cannot be high by EPIG.
    images = pool.best(_information(pool), max(size, EPIG_CANDIDATES), random)
    if not _information(pool).any():
        return images[:size].tolist()
    targets = pool.samples(torch.randperm(len(pool), generator=random)[:EPIG_TARGETS].to(images.device))
    score_n = torch.cat([scores.epig(pool.samples(chunk), targets) for chunk in images.split(1000)])
    return images[score_n.argsort(descending=True, stable=True)[:size]].tolist()


_STRATEGIES: dict[str, Strategy] = {
    "default": _default,
    "random": _highest(lambda pool, random: spreading.perturbed(torch.ones_like(pool.scores.bald_n), random)),
    "max-entropy": _highest(lambda pool, _: scores.entropy(pool.scores.mean_nc)),
    "variation-ratios": _highest(lambda pool, _: scores.variation_ratio(pool.scores.mean_nc)),
    "mean-std": _highest(lambda pool, _: pool.scores.mean_std_n),
    "bald": _highest(lambda pool, _: _information(pool)),
    "batchbald": lambda pool, size, random: _jointly(pool, _information(pool), SHORTLIST, size, random),
    "margin": _highest(lambda pool, _: -scores.margin(pool.scores.mean_nc)),
    "powerbald": _highest(lambda pool, random: spreading.perturbed(_information(pool), random)),
    "core-set": lambda pool, size, _: spreading.core_set(pool.features_nd, pool.labelled_ld, pool.group_n, size),
    "badge": lambda pool, size, random: spreading.badge(
        pool.scores.mean_nc, pool.features_nd, pool.group_n, size, random
    ),
    "epig": _epig,
}
