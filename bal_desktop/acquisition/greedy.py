"""BatchBALD (Kirsch, van Amersfoort and Gal, 2019) with lazy evaluation."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from bal_desktop.acquisition.joint import JointOutcomes
from bal_desktop.acquisition.scores import entropy, flush_tiny
from bal_desktop.errors import InputError

# Values in one chunk's [N, C, M] product: within the cache of a CPU, enough to fill a GPU.
CPU_CHUNK = 2**20
GPU_CHUNK = 2**26


@torch.inference_mode()
def batchbald(
    probs: Tensor | ArrayLike,
    size: int,
    joint_samples: int = 10_000,
    seed: int = 0,
    *,
    groups: Tensor | ArrayLike | None = None,
) -> list[int]:
    """Choose up to `size` images from [N, K, C] probabilities, each adding the most information to those before it.

    With `groups`, one integer an image, at most one image of a group is chosen.
    """
    probs_nkc = _checked(probs)
    if size < 0 or joint_samples < 1:
        raise InputError("size must be 0 or more, and joint_samples 1 or more.")
    if len(probs_nkc) == 0:
        return []
    group_n = (torch.arange(len(probs_nkc)) if groups is None else torch.as_tensor(groups)).to(probs_nkc.device)
    entropy_nk = entropy(probs_nkc)
    joint = JointOutcomes(probs_nkc[0], joint_samples, seed)
    bound_n = joint.gains(probs_nkc, entropy_nk)
    chosen: list[int] = []
    while len(chosen) < size and bound_n.max() > -torch.inf:
        if chosen:
            joint.add(probs_nkc[chosen[-1]])
        chosen.append(_best(joint, probs_nkc, entropy_nk, bound_n))
        bound_n[group_n == group_n[chosen[-1]]] = -torch.inf
    return chosen


def _best(joint: JointOutcomes, probs_nkc: Tensor, entropy_nk: Tensor, bound_n: Tensor) -> int:
    """Refresh bounds, highest first, until none can beat the best gain: gains only fall as the batch grows."""
    budget = CPU_CHUNK if probs_nkc.device.type == "cpu" else GPU_CHUNK
    chunk = max(1, budget // (probs_nkc.shape[2] * max(len(joint), probs_nkc.shape[1])))
    order = bound_n.argsort(descending=True, stable=True)[: int(bound_n.isfinite().sum())]
    best, best_gain = -1, -torch.inf
    for start in range(0, len(order), chunk):
        images = order[start : start + chunk]
        if bound_n[images[0]] <= best_gain:
            break
        gains = joint.gains(probs_nkc[images], entropy_nk[images])
        bound_n[images] = gains
        if gains.max() > best_gain:
            best, best_gain = int(images[gains.argmax()]), float(gains.max())
    return best


def _checked(probs: Tensor | ArrayLike) -> Tensor:
    probs_nkc = probs if isinstance(probs, Tensor) else torch.from_numpy(np.array(probs))
    if probs_nkc.dtype != torch.float64:
        probs_nkc = probs_nkc.float()
    if probs_nkc.ndim != 3 or 0 in probs_nkc.shape[1:]:
        raise InputError(f"probs must be [images, samples, classes], not {list(probs_nkc.shape)}.")
    total_nk = probs_nkc.sum(2, keepdim=True)
    if not ((probs_nkc >= 0).all() and ((total_nk - 1).abs() < 0.02).all()):
        raise InputError("probs must be probabilities that sum to 1 over the classes, not logits or logarithms.")
    return flush_tiny(probs_nkc / total_nk)
