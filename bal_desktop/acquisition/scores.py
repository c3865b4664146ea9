"""Scores of single images."""

import torch
from torch import Tensor

EPIG_CHUNK = 2**21


def entropy(probs: Tensor, dim: int = -1) -> Tensor:
    # The clamp makes 0 log 0 = 0, as xlogy does, but keeps the vectorised logarithm.
    return -probs.clamp_min(torch.finfo(probs.dtype).tiny).log_().mul_(probs).sum(dim)


def bald(probs_nkc: Tensor) -> Tensor:
    """What each image's class would tell about the model's weights."""
    return (entropy(probs_nkc.mean(1)) - entropy(probs_nkc).mean(1)).clamp_min(0)


def mean_std(probs_nkc: Tensor) -> Tensor:
    return (probs_nkc - probs_nkc.mean(1, keepdim=True)).square_().mean(1).sqrt_().mean(1)


def variation_ratio(mean_nc: Tensor) -> Tensor:
    return 1 - mean_nc.amax(1)


def margin(mean_nc: Tensor) -> Tensor:
    """The lead of the best class over the second."""
    best_n2 = mean_nc.topk(2, dim=1).values
    return best_n2[:, 0] - best_n2[:, 1]


def epig(probs_nkc: Tensor, targets_mkc: Tensor) -> Tensor:
    """What each image's class would tell about the class of a target image, averaged over the targets."""
    targets, samples, classes = targets_mkc.shape
    targets_kx = flush_tiny(targets_mkc).transpose(0, 1).flatten(1) / samples
    joint_n = [
        entropy((flush_tiny(chunk).mT.reshape(-1, samples) @ targets_kx).view(len(chunk), -1)) / targets
        for chunk in probs_nkc.split(max(1, EPIG_CHUNK // (targets * classes**2)))
    ]
    return (entropy(probs_nkc.mean(1)) + entropy(targets_mkc.mean(1)).mean() - torch.cat(joint_n)).clamp_min(0)


def flush_tiny(probs: Tensor) -> Tensor:
    """Zero what is too small to matter: products of such values are denormal, which is very slow on a CPU."""
    return probs.masked_fill(probs < torch.finfo(probs.dtype).tiny ** 0.5, 0)
