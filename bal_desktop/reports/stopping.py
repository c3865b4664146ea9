"""Whether more labelling still helps, judged from the curve of accuracy and its interval."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats
from bal_desktop.core.snapshot import Round

MIN_ANSWERS = 100
MIN_ROUNDS = 4
SPAN = 4
"""The trend is fitted since the study had a quarter of its answers."""
WORTHWHILE = 0.03
"""A gain in accuracy that is worth as many answers again."""
ONE_SIDED = 1.2816 / 1.96
"""The factor from a 95% interval's half width to a bound that holds nine times in ten."""


class Verdict(Enum):
    """What the curve says of more labelling."""

    TOO_EARLY = auto()
    HELPS = auto()
    UNCLEAR = auto()
    LEVEL = auto()


class Outlook(NamedTuple):
    """A verdict on more labelling, with the trend that it rests on."""

    verdict: Verdict
    gain: float = 0.0
    """What accuracy gained each time that the answers doubled."""
    margin: float = 0.0
    """How far the true gain may lie above or below that."""
    cases: int = 0
    """How many cases the accuracy was measured on."""


def outlook(rounds: Sequence[Round]) -> Outlook:
    """Judge whether more labelling still helps, by a straight line through accuracy against log2 of the answers."""
    last = rounds[-1] if rounds else None
    if last is None or last.accuracy is None or last.answers < MIN_ANSWERS:
        return Outlook(Verdict.TOO_EARLY)
    estimates = [(point.answers, point.accuracy) for point in rounds if point.accuracy and _is_on_curve(point, last)]
    doublings = np.log2([answers for answers, _ in estimates])
    accuracies = np.array([estimate.value for _, estimate in estimates])
    half_widths = np.array([(estimate.high - estimate.low) / 2 for _, estimate in estimates])
    if len(estimates) < MIN_ROUNDS or np.ptp(doublings) < 1:
        return Outlook(Verdict.TOO_EARLY)

    gain = _slope(doublings, accuracies)
    # All rounds share their cases, so their errors do not average out, and a difference is about as sure as one point.
    margin = float(ONE_SIDED * half_widths.mean() / np.ptp(doublings))
    in_last_doubling = doublings >= doublings[-1] - 1
    recent_gain = _slope(doublings[in_last_doubling], accuracies[in_last_doubling])
    is_still_rising = recent_gain > WORTHWHILE / 2
    has_no_room = last.accuracy.low > 1 - WORTHWHILE

    if has_no_room or (gain + margin < WORTHWHILE and not is_still_rising):
        verdict = Verdict.LEVEL
    elif gain > margin and is_still_rising:
        verdict = Verdict.HELPS
    else:
        verdict = Verdict.UNCLEAR
    return Outlook(verdict, gain, margin, last.accuracy.cases)


def _is_on_curve(point: Round, last: Round) -> bool:
    """Return whether a round counts towards the trend. One over other classes or cases is on another curve."""
    return (
        point.answers * SPAN >= last.answers
        and point.unmeasurable == last.unmeasurable
        and point.on_references == last.on_references
    )


def _slope(x: Floats, y: Floats) -> float:
    """Return the slope of the least-squares line. A single point shows none."""
    return float(np.polyfit(x, y, 1)[0]) if len(x) > 1 else 0.0
