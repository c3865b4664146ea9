"""Scores of probabilities: how well they rank, and whether they mean what they say."""

import numpy as np
from numpy.typing import ArrayLike

from bal_desktop.arrays import Bools, Floats, Ints
from bal_desktop.evaluation.intervals import Estimate, Z, count_groups, effective_groups

CALIBRATION_BINS = 10
CANDIDATE_AREAS = np.linspace(0, 1, 2001)
"""The grid on which the ends of an AUC's interval are found."""


def auc(positive: Bools, score: Floats) -> float | None:
    """Return the chance that a positive outscores a negative, ties counting half, or None if either kind is absent."""
    if positive.all() or not positive.any():
        return None
    from sklearn.metrics import roc_auc_score  # Slow to import.

    return float(roc_auc_score(positive, score))


def auc_estimate(positive: Bools, score: Floats, group: Ints) -> Estimate:
    """Estimate the AUC with Newcombe's score interval, which stays honest at few cases and near 1.

    The interval holds every area that lies within `Z` standard errors of the measured one, where the variance at each
    area is Hanley and McNeil's. There must be both positives and negatives.
    """
    value = auc(positive, score)
    assert value is not None
    positives = effective_groups(group[positive])
    negatives = effective_groups(group[~positive])

    areas = CANDIDATE_AREAS
    mean_count = (positives + negatives) / 2
    pair_correlation = (1 - areas) / (2 - areas) + areas / (1 + areas)
    variance = areas * (1 - areas) * (1 + (mean_count - 1) * pair_correlation) / (positives * negatives)
    within_reach = (areas - value) ** 2 <= Z**2 * variance
    plausible = np.append(areas[within_reach], value)
    return Estimate(value, float(plausible.min()), float(plausible.max()), count_groups(group))


def calibration_error(confidence: ArrayLike, correct: ArrayLike) -> float | None:
    """Return the expected calibration error, or None if there are no cases.

    This is the mean gap between confidence and the share that is correct, over ten equal ranges of confidence.
    """
    stated = np.asarray(confidence, dtype=np.float64)
    if not len(stated):
        return None
    bin_index = (stated * CALIBRATION_BINS).astype(int).clip(0, CALIBRATION_BINS - 1)
    gaps = np.bincount(bin_index, stated - np.asarray(correct))
    return float(np.abs(gaps).sum() / len(stated))
