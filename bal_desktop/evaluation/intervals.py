"""95% intervals for shares, and for the mean of several shares."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints

Z = 1.959964
"""The normal quantile of a two-sided 95% interval."""
POISSON_BOUNDS = (0.0, 0.05129, 0.35536, 0.81769)
"""The one-sided 95% lower bounds for the mean of a count of 0, 1, 2 or 3."""


class Estimate(NamedTuple):
    """A figure, the ends of its 95% interval, and the number of cases that it rests on."""

    value: float
    low: float
    high: float
    cases: int


def proportion(hits: float, cases: float) -> Estimate:
    """Estimate `hits / cases` with Wilson's score interval, widened near 0% and 100% after Brown, Cai and DasGupta.

    Without that, it would hold a specificity of 99.8% in only 84% of samples of 100.
    """
    value = min(1.0, hits / cases)
    centre = (hits + Z**2 / 2) / (cases + Z**2)
    half_width = Z * math.sqrt(cases * value * (1 - value) + Z**2 / 4) / (cases + Z**2)
    low = max(0.0, min(centre - half_width, _poisson_bound(hits) / cases))
    high = min(1.0, max(centre + half_width, 1 - _poisson_bound(cases - hits) / cases))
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


def interval_of_mean(mean: float, parts: Sequence[Estimate], correlation: Floats) -> Estimate:
    """Give the `mean` of shares an interval, recovered by the MOVER method from theirs and from their correlation."""

    def reach(distances: list[float]) -> float:
        return math.sqrt(np.array(distances) @ correlation @ distances) / len(parts)

    below = reach([part.value - part.low for part in parts])
    above = reach([part.high - part.value for part in parts])
    cases = sum(part.cases for part in parts)
    return Estimate(mean, mean - below, mean + above, cases)


def _poisson_bound(count: float) -> float:
    """Return the lower bound for a small count, which need not be whole. A larger one has no need of it."""
    return float(np.interp(count, range(len(POISSON_BOUNDS)), POISSON_BOUNDS, right=np.inf))
