"""Scores of single images.

Axes: N images, K posterior samples, C classes, M target images. Entropies are in nats.
"""

import torch
from torch import Tensor

EPIG_CHUNK_VALUES = 2**21


def entropy(probs: Tensor, dim: int = -1) -> Tensor:
    """Compute the entropy along one axis."""
    # The clamp makes 0 log 0 = 0, as xlogy does, but keeps the vectorised logarithm.
    log_probs = probs.clamp_min(torch.finfo(probs.dtype).tiny).log_()
    return -log_probs.mul_(probs).sum(dim)


def bald(probs_nkc: Tensor) -> Tensor:
    """Compute what each image's class would tell about the model's weights: H(E_k p) - E_k H(p)."""
    information_n = entropy(probs_nkc.mean(1)) - entropy(probs_nkc).mean(1)
    return information_n.clamp_min(0)


def mean_std(probs_nkc: Tensor) -> Tensor:
    """Compute the samples' standard deviation, averaged over the classes."""
    deviation_nkc = probs_nkc - probs_nkc.mean(1, keepdim=True)
    std_nc = deviation_nkc.square_().mean(1).sqrt_()
    return std_nc.mean(1)


def variation_ratio(mean_nc: Tensor) -> Tensor:
    """Compute the chance that the best class is wrong."""
    return 1 - mean_nc.amax(1)


def margin(mean_nc: Tensor) -> Tensor:
    """Compute the lead of the best class over the second."""
    best_n2 = mean_nc.topk(2, dim=1).values
    return best_n2[:, 0] - best_n2[:, 1]


def epig(probs_nkc: Tensor, targets_mkc: Tensor) -> Tensor:
    """Compute what each image's class y would tell about a target's class t: E_m [H(y) + H(t) - H(y, t)]."""
    targets, samples, classes = targets_mkc.shape
    # With a column for each target and class, one product gives every joint distribution.
    target_columns = flush_tiny(targets_mkc).transpose(0, 1).flatten(1) / samples
    chunk = max(1, EPIG_CHUNK_VALUES // (targets * classes**2))
    joint_entropies = []
    for part_nkc in probs_nkc.split(chunk):
        joint = flush_tiny(part_nkc).mT.reshape(-1, samples) @ target_columns
        joint_entropies.append(entropy(joint.view(len(part_nkc), -1)) / targets)
    target_entropy = entropy(targets_mkc.mean(1)).mean()
    information_n = entropy(probs_nkc.mean(1)) + target_entropy - torch.cat(joint_entropies)
    return information_n.clamp_min(0)


def flush_tiny(probs: Tensor) -> Tensor:
    """Zero what is too small to matter: products of such values are denormal, which is very slow on a CPU."""
    return probs.masked_fill(probs < torch.finfo(probs.dtype).tiny ** 0.5, 0)
