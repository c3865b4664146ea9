"""Choosing images that lie apart in feature space. L is labelled images."""

import torch
from torch import Tensor

COVER_STEPS = 8
CHUNK = 4096


def core_set(features_nd: Tensor, labelled_ld: Tensor, group_n: Tensor, size: int) -> list[int]:
    """Greedy k-centres (Sener and Savarese, 2018): each pick is the farthest from all that is labelled or picked."""
    gap_n = features_nd.new_full((len(features_nd),), torch.inf)
    if len(labelled_ld):
        gap_n = torch.cat([torch.cdist(chunk, labelled_ld).amin(1) for chunk in features_nd.split(CHUNK)])
    chosen: list[int] = []
    while len(chosen) < size and gap_n.max() >= 0:
        chosen.append(pick := int(gap_n.argmax()))
        gap_n = torch.minimum(gap_n, torch.cdist(features_nd, features_nd[pick, None])[:, 0])
        gap_n[group_n == group_n[pick]] = -1
    return chosen


def badge(mean_nc: Tensor, features_nd: Tensor, group_n: Tensor, size: int, generator: torch.Generator) -> list[int]:
    """k-means++ on the last layer's gradients (Ash and others, 2020), starting from the largest.

    A gradient is an outer product, so the distances between them follow from the two factors alone.
    """
    error_nc = mean_nc - torch.nn.functional.one_hot(mean_nc.argmax(1), mean_nc.shape[1])
    square_n = error_nc.square().sum(1) * features_nd.square().sum(1)
    gap_n, free_n = torch.full_like(square_n, torch.inf), torch.ones_like(square_n, dtype=torch.bool)
    chosen: list[int] = []
    while len(chosen) < size and free_n.any():
        pick = int(
            perturbed(gap_n, generator).masked_fill(~free_n, -torch.inf).argmax() if chosen else square_n.argmax()
        )
        chosen.append(pick)
        product_n = (error_nc @ error_nc[pick]) * (features_nd @ features_nd[pick])
        gap_n = torch.minimum(gap_n, square_n + square_n[pick] - 2 * product_n)
        free_n &= group_n != group_n[pick]
    return chosen


def cover(features_nd: Tensor, group_n: Tensor, size: int, generator: torch.Generator) -> list[int]:
    """The most typical image of each of `size` clusters, by spherical k-means."""
    unit_nd = torch.nn.functional.normalize(features_nd, dim=1)
    centres = unit_nd[torch.randperm(len(unit_nd), generator=generator)[:size]]
    for _ in range(COVER_STEPS):
        sums = torch.zeros_like(centres).index_add_(0, (unit_nd @ centres.T).argmax(1), unit_nd)
        centres = torch.nn.functional.normalize(sums, dim=1)
    free_n, chosen = torch.ones_like(group_n, dtype=torch.bool), []
    for centre in centres:
        if free_n.any():
            chosen.append(pick := int((unit_nd @ centre).masked_fill(~free_n, -torch.inf).argmax()))
            free_n &= group_n != group_n[pick]
    return chosen


def perturbed(weight_n: Tensor, generator: torch.Generator) -> Tensor:
    """Gumbel's trick: the largest of these are a draw without replacement, in proportion to the weights."""
    noise_n = torch.empty(len(weight_n)).exponential_(generator=generator).clamp_min(1e-30).to(weight_n)
    return weight_n.clamp_min(1e-30).log() - noise_n.log()
