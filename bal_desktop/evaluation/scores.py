"""How well probabilities rank, and whether they mean what they say."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

BINS = 10


def auc(positive: NDArray[np.bool_], score: NDArray[np.float64]) -> float | None:
    """The chance that a positive outscores a negative, ties counting half."""
    negatives = np.sort(score[~positive])
    if not len(negatives) or not positive.any():
        return None
    below = np.searchsorted(negatives, score[positive], "left") + np.searchsorted(negatives, score[positive], "right")
    return float(below.mean() / 2 / len(negatives))


def calibration_error(confidence: ArrayLike, correct: ArrayLike) -> float | None:
    """The mean gap between confidence and the share correct, over ten equal ranges of confidence."""
    stated = np.asarray(confidence, dtype=np.float64)
    if not len(stated):
        return None
    gaps = np.bincount((stated * BINS).astype(int).clip(0, BINS - 1), stated - np.asarray(correct))
    return float(np.abs(gaps).sum() / len(stated))
