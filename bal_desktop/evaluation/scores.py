"""How well probabilities rank, and whether they mean what they say."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bal_desktop.evaluation.intervals import Estimate, Z, effective_count

BINS = 10


def auc(positive: NDArray[np.bool_], score: NDArray[np.float64]) -> float | None:
    """The chance that a positive outscores a negative, ties counting half."""
    negatives = np.sort(score[~positive])
    if not len(negatives) or not positive.any():
        return None
    below = np.searchsorted(negatives, score[positive], "left") + np.searchsorted(negatives, score[positive], "right")
    return float(below.mean() / 2 / len(negatives))


def auc_estimate(positive: NDArray[np.bool_], score: NDArray[np.float64], group: NDArray[np.int64]) -> Estimate:
    """With Newcombe's score interval on Hanley and McNeil's variance, which stays honest at few cases and near 1."""
    value = auc(positive, score)
    assert value is not None
    ones, others = (effective_count(np.unique(group[side], return_counts=True)[1]) for side in (positive, ~positive))
    areas, pairs = np.linspace(0, 1, 2001), (ones + others) / 2 - 1
    variance = areas * (1 - areas) * (1 + pairs * ((1 - areas) / (2 - areas) + areas / (1 + areas))) / (ones * others)
    plausible = np.append(areas[(areas - value) ** 2 <= Z**2 * variance], value)
    return Estimate(value, float(plausible.min()), float(plausible.max()), len(np.unique(group)))


def calibration_error(confidence: ArrayLike, correct: ArrayLike) -> float | None:
    """The mean gap between confidence and the share correct, over ten equal ranges of confidence."""
    stated = np.asarray(confidence, dtype=np.float64)
    if not len(stated):
        return None
    gaps = np.bincount((stated * BINS).astype(int).clip(0, BINS - 1), stated - np.asarray(correct))
    return float(np.abs(gaps).sum() / len(stated))
