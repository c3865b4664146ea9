"""Balanced accuracy whose interval counts groups, not images."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bal_desktop.evaluation.intervals import Estimate, mean_of, share_of

MIN_CASES = 5


class Accuracy(NamedTuple):
    estimate: Estimate | None
    """Over the measurable classes; None until there are two."""
    unmeasurable: tuple[int, ...]


def balanced_accuracy(
    truth: NDArray[np.int64], predicted: NDArray[np.int64], group: NDArray[np.int64], classes: int
) -> Accuracy:
    recalls, unmeasurable = [], []
    for index in range(classes):
        own = truth == index
        if len(np.unique(group[own])) < MIN_CASES:
            unmeasurable.append(index)
        else:
            recalls.append(share_of(predicted[own] == index, group[own]))
    return Accuracy(mean_of(recalls) if len(recalls) >= 2 else None, tuple(unmeasurable))
