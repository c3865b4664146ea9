"""Choosing images that lie apart in feature space.

Axes: N candidates, L labelled images, D features, C classes, S clusters.
"""

import torch
from torch import Generator, Tensor
from torch.nn.functional import normalize, one_hot

K_MEANS_STEPS = 8
CHUNK = 4096


def core_set(features_nd: Tensor, labelled_ld: Tensor, group_n: Tensor, size: int) -> list[int]:
    """Choose by greedy k-centres (Sener and Savarese, 2018).

    Each pick is the farthest from all that is labelled or picked. A group gives at most one.
    """
    if len(labelled_ld):
        distance_n = torch.cat([torch.cdist(chunk, labelled_ld).amin(1) for chunk in features_nd.split(CHUNK)])
    else:
        distance_n = features_nd.new_full((len(features_nd),), torch.inf)
    chosen: list[int] = []
    while len(chosen) < size and distance_n.max() >= 0:
        pick = int(distance_n.argmax())
        chosen.append(pick)
        to_pick_n = torch.cdist(features_nd, features_nd[pick, None])[:, 0]
        distance_n = torch.minimum(distance_n, to_pick_n)
        distance_n[group_n == group_n[pick]] = -1
    return chosen


def badge(mean_nc: Tensor, features_nd: Tensor, group_n: Tensor, *, size: int, generator: Generator) -> list[int]:
    """Choose by k-means++ on the last layer's gradients (Ash and others, 2020), starting from the largest.

    A gradient is an outer product, so the distances between them follow from the two factors alone.
    """
    error_nc = mean_nc - one_hot(mean_nc.argmax(1), mean_nc.shape[1])
    squared_norm_n = error_nc.square().sum(1) * features_nd.square().sum(1)
    squared_distance_n = torch.full_like(squared_norm_n, torch.inf)
    free_n = torch.ones_like(squared_norm_n, dtype=torch.bool)
    chosen: list[int] = []
    while len(chosen) < size and free_n.any():
        if chosen:
            pick = _best_free(add_gumbel_noise(squared_distance_n, generator), free_n)
        else:
            pick = int(squared_norm_n.argmax())
        chosen.append(pick)
        product_n = (error_nc @ error_nc[pick]) * (features_nd @ features_nd[pick])
        to_pick_n = squared_norm_n + squared_norm_n[pick] - 2 * product_n
        squared_distance_n = torch.minimum(squared_distance_n, to_pick_n)
        free_n &= group_n != group_n[pick]
    return chosen


def cover(features_nd: Tensor, group_n: Tensor, size: int, generator: Generator) -> list[int]:
    """Choose the most typical image of each of `size` clusters, by spherical k-means."""
    unit_nd = normalize(features_nd, dim=1)
    centres_sd = unit_nd[torch.randperm(len(unit_nd), generator=generator)[:size]]
    for _ in range(K_MEANS_STEPS):
        cluster_n = (unit_nd @ centres_sd.T).argmax(1)
        sums_sd = torch.zeros_like(centres_sd).index_add_(0, cluster_n, unit_nd)
        centres_sd = normalize(sums_sd, dim=1)
    free_n = torch.ones_like(group_n, dtype=torch.bool)
    chosen = []
    for centre_d in centres_sd:
        if not free_n.any():
            break
        pick = _best_free(unit_nd @ centre_d, free_n)
        chosen.append(pick)
        free_n &= group_n != group_n[pick]
    return chosen


def add_gumbel_noise(weight_n: Tensor, generator: Generator) -> Tensor:
    """Add Gumbel noise to the log weights. The largest results are a draw without replacement, by those weights."""
    exponential_n = torch.empty(len(weight_n)).exponential_(generator=generator)
    exponential_n = exponential_n.clamp_min(1e-30).to(weight_n)
    return weight_n.clamp_min(1e-30).log() - exponential_n.log()


def _best_free(score_n: Tensor, free_n: Tensor) -> int:
    return int(score_n.masked_fill(~free_n, -torch.inf).argmax())
