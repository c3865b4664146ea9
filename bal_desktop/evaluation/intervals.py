"""95% intervals for shares."""

import math
from collections.abc import Sequence
from typing import NamedTuple

Z = 1.959964


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    cases: int


def proportion(hits: float, cases: int) -> Estimate:
    """Wilson's score interval, which stays honest at few cases and at 0% or 100%."""
    value = hits / cases
    centre = (hits + Z**2 / 2) / (cases + Z**2)
    half = Z * math.sqrt(cases * value * (1 - value) + Z**2 / 4) / (cases + Z**2)
    return Estimate(value, min(value, max(0.0, centre - half)), max(value, min(1.0, centre + half)), cases)


def mean_of(parts: Sequence[Estimate]) -> Estimate:
    """The mean of independent shares, its interval recovered from theirs (the MOVER method)."""
    value = sum(part.value for part in parts) / len(parts)
    below = math.hypot(*(part.value - part.low for part in parts)) / len(parts)
    above = math.hypot(*(part.high - part.value for part in parts)) / len(parts)
    return Estimate(value, value - below, value + above, sum(part.cases for part in parts))
