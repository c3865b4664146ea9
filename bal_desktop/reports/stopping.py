"""Whether more labelling still helps, read from the curve of accuracy and its interval."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from bal_desktop.core.snapshot import Round

MIN_ANSWERS, MIN_ROUNDS = 100, 4
SPAN = 4
"""The trend is fitted since the study had a quarter of its answers."""
WORTHWHILE = 0.03
"""A gain in accuracy that is worth as many answers again."""
ONE_SIDED = 1.2816 / 1.96
"""From a 95% interval to a bound that holds nine times in ten."""


class Verdict(Enum):
    TOO_EARLY = auto()
    HELPS = auto()
    UNCLEAR = auto()
    LEVEL = auto()


class Outlook(NamedTuple):
    verdict: Verdict
    gain: float = 0.0
    """In accuracy, each time that the answers doubled."""
    margin: float = 0.0
    cases: int = 0


def outlook(rounds: Sequence[Round]) -> Outlook:
    last = rounds[-1] if rounds else None
    if last is None or last.accuracy is None or last.answers < MIN_ANSWERS:
        return Outlook(Verdict.TOO_EARLY)
    # A figure over other classes or other cases is no earlier point of the same curve.
    points = [
        (np.log2(point.answers), point.accuracy.value, (point.accuracy.high - point.accuracy.low) / 2)
        for point in rounds
        if point.accuracy
        and point.answers * SPAN >= last.answers
        and (point.unmeasurable, point.on_references) == (last.unmeasurable, last.on_references)
    ]
    doublings, accuracy, half_width = np.array(points).T
    if len(points) < MIN_ROUNDS or np.ptp(doublings) < 1:
        return Outlook(Verdict.TOO_EARLY)
    gain = float(np.polyfit(doublings, accuracy, 1)[0])
    # All rounds share their cases, so their errors do not average out, and a difference is about as sure as one point.
    margin = float(ONE_SIDED * half_width.mean() / np.ptp(doublings))
    recent = doublings >= doublings[-1] - 1
    still_rising = recent.sum() > 1 and np.polyfit(doublings[recent], accuracy[recent], 1)[0] > WORTHWHILE / 2
    if last.accuracy.low > 1 - WORTHWHILE or (gain + margin < WORTHWHILE and not still_rising):
        verdict = Verdict.LEVEL
    else:
        verdict = Verdict.HELPS if gain > margin and still_rising else Verdict.UNCLEAR
    return Outlook(verdict, gain, margin, last.accuracy.cases)
