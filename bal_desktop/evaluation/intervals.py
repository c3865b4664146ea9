"""95% intervals for shares."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Z = 1.959964


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    cases: int


def proportion(hits: float, cases: float) -> Estimate:
    """Wilson's score interval, which stays honest at few cases and at 0% or 100%."""
    value = min(1.0, hits / cases)
    centre = (hits + Z**2 / 2) / (cases + Z**2)
    half = Z * math.sqrt(cases * value * (1 - value) + Z**2 / 4) / (cases + Z**2)
    return Estimate(value, min(value, max(0.0, centre - half)), max(value, min(1.0, centre + half)), round(cases))


def share_of(hits: NDArray[np.bool_], group: NDArray[np.int64], weight: NDArray[np.float64] | None = None) -> Estimate:
    """The share of images, as sure as if all those of a group always agreed. Its count is that of the groups."""
    sizes = np.bincount(np.unique(group, return_inverse=True)[1], weight)
    effective = effective_count(sizes)
    return proportion(float(np.average(hits, weights=weight)) * effective, effective)._replace(cases=len(sizes))


def effective_count(sizes: NDArray[np.generic]) -> float:
    """Kish's: how many equal groups would be as informative as these."""
    weights = sizes.astype(np.float64)
    return float(weights.sum() ** 2 / (weights**2).sum())


def mean_of(parts: Sequence[Estimate]) -> Estimate:
    """The mean of independent shares, its interval recovered from theirs (the MOVER method)."""
    value = sum(part.value for part in parts) / len(parts)
    below = math.hypot(*(part.value - part.low for part in parts)) / len(parts)
    above = math.hypot(*(part.high - part.value for part in parts)) / len(parts)
    return Estimate(value, value - below, value + above, sum(part.cases for part in parts))
