"""Balanced accuracy that counts groups, not images."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bal_desktop.evaluation.intervals import Estimate, mean_of, proportion

MIN_CASES = 5


class Accuracy(NamedTuple):
    estimate: Estimate | None
    """Over the measurable classes; None until there are two."""
    unmeasurable: tuple[int, ...]


def balanced_accuracy(
    truth: NDArray[np.int64], predicted: NDArray[np.int64], group: NDArray[np.int64], classes: int
) -> Accuracy:
    """A group is one case of each class in it, worth the share of those images that the model got right."""
    recalls, unmeasurable = [], []
    for index in range(classes):
        own = truth == index
        _, case, sizes = np.unique(group[own], return_inverse=True, return_counts=True)
        if len(sizes) < MIN_CASES:
            unmeasurable.append(index)
        else:
            hits = float((np.bincount(case, weights=predicted[own] == index) / sizes).sum())
            recalls.append(proportion(hits, len(sizes)))
    return Accuracy(mean_of(recalls) if len(recalls) >= 2 else None, tuple(unmeasurable))
