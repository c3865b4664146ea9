"""Scores of single images."""

import torch
from torch import Tensor


def entropy(probs: Tensor, dim: int = -1) -> Tensor:
    # The clamp makes 0 log 0 = 0, as xlogy does, but keeps the vectorised logarithm.
    return -probs.clamp_min(torch.finfo(probs.dtype).tiny).log_().mul_(probs).sum(dim)


def bald(probs_nkc: Tensor) -> Tensor:
    """What each image's class would tell about the model's weights."""
    return (entropy(probs_nkc.mean(1)) - entropy(probs_nkc).mean(1)).clamp_min(0)
