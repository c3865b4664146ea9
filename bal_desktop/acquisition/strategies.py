"""The built-in strategies. `registry.STRATEGIES` finds the one called `core-set` here as `choose_core_set`.

Like a plug-in, each takes the candidates, the size of the batch and a random generator, and returns indices into the
candidates, best first.

Axes: N candidates, K posterior samples, C classes, M target images.
"""

import torch
from torch import Generator, Tensor

from bal_desktop.acquisition import scores, spreading
from bal_desktop.acquisition.candidates import Candidates
from bal_desktop.acquisition.greedy import batchbald

JOINT_SAMPLES = 1024
BATCHBALD_SHORTLIST = 600
DEFAULT_SHORTLIST = 150
SHORTLIST_PER_PICK = 5
"""A shortlist grows to this many times the batch."""
COVER_LABELS = 10
"""With fewer labels than this, the default covers the pool."""
SEARCH_LABELS = 100
FEW_LABELS = 5
"""Up to `SEARCH_LABELS` labels in all, the default searches for any class that has fewer than this."""
RARITY_EXPONENT = 0.5
EPIG_CANDIDATES = 5000
EPIG_TARGETS = 200
EPIG_CHUNK = 1000
NO_INFORMATION = 1e-6


def choose_default(candidates: Candidates, size: int, generator: Generator) -> list[int]:
    """Cover the pool, then search for classes with few labels, then run BatchBALD with a lean towards rare classes."""
    counts_c = candidates.counts_c
    if counts_c.sum() < COVER_LABELS:
        return spreading.cover(candidates.features_nd, candidates.group_n, size, generator)
    if counts_c.sum() < SEARCH_LABELS and counts_c.min() < FEW_LABELS:
        # The model has no opinion yet on a class that it has hardly seen. Such classes lie far from the rest.
        return choose_core_set(candidates, size, generator)
    # Balanced accuracy gains most from the classes that have fewest labels.
    rarity_n = candidates.scores.mean_nc @ (counts_c + 1) ** -RARITY_EXPONENT
    information_n = _information(candidates)
    if not information_n.any():
        entropy_n = scores.entropy(candidates.scores.mean_nc)
        return candidates.best(entropy_n * rarity_n, size, generator).tolist()
    return _choose_jointly(candidates, size, generator, score_n=information_n * rarity_n, shortlist=DEFAULT_SHORTLIST)


def choose_random(candidates: Candidates, size: int, generator: Generator) -> list[int]:
    """Draw images with equal chances."""
    weight_n = torch.ones_like(candidates.scores.bald_n)
    return candidates.best(spreading.add_gumbel_noise(weight_n, generator), size, generator).tolist()


def choose_max_entropy(candidates: Candidates, size: int, generator: Generator) -> list[int]:
    """Take the images whose mean probabilities have the highest entropy."""
    return candidates.best(scores.entropy(candidates.scores.mean_nc), size, generator).tolist()


def choose_variation_ratios(candidates: Candidates, size: int, generator: Generator) -> list[int]:
    """Take the images whose best class is least probable."""
    return candidates.best(scores.variation_ratio(candidates.scores.mean_nc), size, generator).tolist()


def choose_mean_std(candidates: Candidates, size: int, generator: Generator) -> list[int]:
    """Take the images whose samples spread most widely."""
    return candidates.best(candidates.scores.mean_std_n, size, generator).tolist()


def choose_bald(candidates: Candidates, size: int, generator: Generator) -> list[int]:
    """Take the images that each tell most about the weights."""
    return candidates.best(_information(candidates), size, generator).tolist()


def choose_batchbald(candidates: Candidates, size: int, generator: Generator) -> list[int]:
    """Take the images that together tell most about the weights."""
    return _choose_jointly(candidates, size, generator, score_n=_information(candidates), shortlist=BATCHBALD_SHORTLIST)


def choose_margin(candidates: Candidates, size: int, generator: Generator) -> list[int]:
    """Take the images whose best class leads the second by least."""
    return candidates.best(-scores.margin(candidates.scores.mean_nc), size, generator).tolist()


def choose_powerbald(candidates: Candidates, size: int, generator: Generator) -> list[int]:
    """Draw images in proportion to their BALD."""
    score_n = spreading.add_gumbel_noise(_information(candidates), generator)
    return candidates.best(score_n, size, generator).tolist()


def choose_core_set(candidates: Candidates, size: int, generator: Generator) -> list[int]:
    """Take the images that lie farthest from the labelled ones and from each other."""
    return spreading.core_set(candidates.features_nd, candidates.labelled_ld, candidates.group_n, size)


def choose_badge(candidates: Candidates, size: int, generator: Generator) -> list[int]:
    """Draw images whose gradients are large and unlike each other."""
    return spreading.badge(
        candidates.scores.mean_nc, candidates.features_nd, candidates.group_n, size=size, generator=generator
    )


def choose_epig(candidates: Candidates, size: int, generator: Generator) -> list[int]:
    """Take the images that tell most about the classes of a random sample of the pool."""
    information_n = _information(candidates)
    # EPIG never exceeds BALD, so an image low by BALD cannot be high by EPIG.
    images = candidates.best(information_n, max(size, EPIG_CANDIDATES), generator)
    if not information_n.any():
        return images[:size].tolist()
    targets = torch.randperm(len(candidates), generator=generator)[:EPIG_TARGETS]
    targets_mkc = candidates.samples(targets.to(images.device))
    score_n = torch.cat([scores.epig(candidates.samples(chunk), targets_mkc) for chunk in images.split(EPIG_CHUNK)])
    order = score_n.argsort(descending=True, stable=True)
    return images[order[:size]].tolist()


def _information(candidates: Candidates) -> Tensor:
    """Return BALD without its rounding errors, which would pass for a ranking where all samples are the same."""
    bald_n = candidates.scores.bald_n
    return torch.where(bald_n > NO_INFORMATION, bald_n, 0)


def _choose_jointly(
    candidates: Candidates, size: int, generator: Generator, *, score_n: Tensor, shortlist: int
) -> list[int]:
    """Run BatchBALD on a shortlist of the highest scores."""
    images = candidates.best(score_n, max(shortlist, SHORTLIST_PER_PICK * size), generator)
    if score_n[images[0]] == 0:
        return images[:size].tolist()
    picks = batchbald(candidates.samples(images), size, JOINT_SAMPLES, generator.initial_seed())
    return images[picks].tolist()
