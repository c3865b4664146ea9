"""BatchBALD (Kirsch, van Amersfoort and Gal, 2019) with lazy evaluation.

Axes: N images, K posterior samples, C classes, M joint outcomes of the images chosen so far.
"""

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
SUM_TOLERANCE = 0.02


@torch.inference_mode()
def batchbald(
    probs: Tensor | ArrayLike,
    size: int,
    joint_samples: int = 10_000,
    seed: int = 0,
    *,
    groups: Tensor | ArrayLike | None = None,
) -> list[int]:
    """Choose up to `size` images, each adding the most information about the weights to those before it.

    Args:
        probs: The images' probabilities, as [N, K, C].
        size: How many to choose.
        joint_samples: The batch's joint outcomes are enumerated up to this many, and sampled beyond.
        seed: The seed of that sampling.
        groups: An integer for each image. At most one image of a group is chosen.

    Returns:
        Indices into `probs`, in the order chosen.

    Raises:
        InputError: `probs` has another shape or holds no probabilities, or a count is out of range.
    """
    probs_nkc = _checked_probs(probs)
    if size < 0 or joint_samples < 1:
        raise InputError("size must be 0 or more, and joint_samples 1 or more.")
    if len(probs_nkc) == 0:
        return []
    group_n = torch.arange(len(probs_nkc)) if groups is None else torch.as_tensor(groups)
    group_n = group_n.to(probs_nkc.device)
    entropy_nk = entropy(probs_nkc)
    joint = JointOutcomes(probs_nkc[0], joint_samples, seed)
    bound_n = joint.gains(probs_nkc, entropy_nk)
    chosen: list[int] = []
    while len(chosen) < size and bound_n.max() > -torch.inf:
        if chosen:
            joint.add(probs_nkc[chosen[-1]])
        pick = _next_pick(joint, probs_nkc, entropy_nk, bound_n)
        chosen.append(pick)
        bound_n[group_n == group_n[pick]] = -torch.inf
    return chosen


def _next_pick(joint: JointOutcomes, probs_nkc: Tensor, entropy_nk: Tensor, bound_n: Tensor) -> int:
    """Find the image with the highest gain, refreshing `bound_n` from the top until no bound can beat it.

    Gains only fall as the batch grows, so an image's last gain bounds its present one.
    """
    _, samples, classes = probs_nkc.shape
    values = CPU_CHUNK if probs_nkc.device.type == "cpu" else GPU_CHUNK
    chunk = max(1, values // (classes * max(len(joint), samples)))
    available = int(bound_n.isfinite().sum())
    order = bound_n.argsort(descending=True, stable=True)[:available]
    best = -1
    best_gain = -torch.inf
    for start in range(0, available, chunk):
        images = order[start : start + chunk]
        if bound_n[images[0]] <= best_gain:
            break
        gains = joint.gains(probs_nkc[images], entropy_nk[images])
        bound_n[images] = gains
        if gains.max() > best_gain:
            best = int(images[gains.argmax()])
            best_gain = float(gains.max())
    return best


def _checked_probs(probs: Tensor | ArrayLike) -> Tensor:
    probs_nkc = probs if isinstance(probs, Tensor) else torch.from_numpy(np.array(probs))
    if probs_nkc.dtype != torch.float64:
        probs_nkc = probs_nkc.float()
    if probs_nkc.ndim != 3 or 0 in probs_nkc.shape[1:]:
        raise InputError(f"probs must be [images, samples, classes], not {list(probs_nkc.shape)}.")
    total_nk1 = probs_nkc.sum(2, keepdim=True)
    sum_to_one = ((total_nk1 - 1).abs() < SUM_TOLERANCE).all()
    if not (sum_to_one and (probs_nkc >= 0).all()):
        raise InputError("probs must be probabilities that sum to 1 over the classes, not logits or logarithms.")
    return flush_tiny(probs_nkc / total_nk1)
