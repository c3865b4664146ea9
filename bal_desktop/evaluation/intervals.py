"""95% intervals for shares, and for the mean of several shares."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints

Z = 1.959964
"""The normal quantile of a two-sided 95% interval."""


class Estimate(NamedTuple):
    """A figure, the ends of its 95% interval, and the number of cases that it rests on."""

    value: float
    low: float
    high: float
    cases: int


def proportion(hits: float, cases: float) -> Estimate:
    """Estimate `hits / cases` with Wilson's score interval, which stays honest at few cases and at 0% or 100%."""
    value = min(1.0, hits / cases)
    centre = (hits + Z**2 / 2) / (cases + Z**2)
    half_width = Z * math.sqrt(cases * value * (1 - value) + Z**2 / 4) / (cases + Z**2)
    low = max(0.0, centre - half_width)
    high = min(1.0, centre + half_width)
    # At 0% and 100%, rounding could leave the value just outside its interval.
    return Estimate(value, min(value, low), max(value, high), round(cases))


def share_of(hits: Bools, group: Ints, weight: Floats | None = None) -> Estimate:
    """Estimate the weighted share of images that are hits.

    The interval is as wide as if the images of a group always agreed, and `cases` is the number of groups.
    """
    share = float(np.average(hits, weights=weight))
    effective = effective_groups(group, weight)
    estimate = proportion(share * effective, effective)
    return estimate._replace(cases=count_groups(group))


def count_groups(group: Ints) -> int:
    """Count the different groups among the images."""
    return len(np.unique(group))


def effective_groups(group: Ints, weight: Floats | None = None) -> float:
    """Return Kish's effective number: how many groups of equal size would be as informative as these."""
    _, group_index = np.unique(group, return_inverse=True)
    sizes = np.bincount(group_index, weight).astype(np.float64)
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def interval_of_mean(mean: float, parts: Sequence[Estimate]) -> Estimate:
    """Give the `mean` of independent shares an interval, recovered from theirs by the MOVER method."""
    below = math.hypot(*(part.value - part.low for part in parts)) / len(parts)
    above = math.hypot(*(part.high - part.value for part in parts)) / len(parts)
    cases = sum(part.cases for part in parts)
    return Estimate(mean, mean - below, mean + above, cases)
