"""Whether more labelling still helps, judged from the newest round's forecast and from what is left to ask."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from bal_desktop.core.measures import Forecast
from bal_desktop.core.snapshot import Round, Snapshot
from bal_desktop.registry import Family

WORTHWHILE = 0.03
"""A gain in balanced accuracy that is worth as many answers again."""


class Verdict(Enum):
    """What can be said of more labelling. Only the first three come with a forecast."""

    HELPS = auto()
    UNCLEAR = auto()
    LEVEL = auto()
    TOO_EARLY = auto()
    NO_FORECAST = auto()
    """The learner is a network, for which no forecast has been tested."""
    FEW_LEFT = auto()
    """The pool has too few cases left to double the answers."""
    FINISHED = auto()


class Outlook(NamedTuple):
    """A verdict on more labelling, with any forecast that it rests on."""

    verdict: Verdict
    gain: float = 0.0
    """What as many answers again are expected to add to balanced accuracy."""
    margin: float = 0.0
    """Half the width of that gain's 95% interval."""


def outlook(snapshot: Snapshot, summaries: Sequence[Mapping[str, Any]]) -> Outlook:
    """Judge whether more labelling still helps, given the saved rounds."""
    return outlook_for(snapshot, Round.from_saved(summaries[-1]).forecast if summaries else None)


def outlook_for(snapshot: Snapshot, forecast: Forecast | None) -> Outlook:
    """Judge whether more labelling still helps, given any forecast."""
    left = _cases_left(snapshot)
    if left == 0 and snapshot.answers > 0:
        return Outlook(Verdict.FINISHED)
    if left < snapshot.answers:
        return Outlook(Verdict.FEW_LEFT)
    if snapshot.settings.learner_kind.family != Family.HEAD:
        return Outlook(Verdict.NO_FORECAST)
    if forecast is None:
        return Outlook(Verdict.TOO_EARLY)

    gain, margin = forecast
    if gain + margin <= WORTHWHILE:
        return Outlook(Verdict.LEVEL, gain, margin)
    return Outlook(Verdict.HELPS if gain > margin else Verdict.UNCLEAR, gain, margin)


def _cases_left(snapshot: Snapshot) -> int:
    """Count the cases that have no answer yet, and no class from outside."""
    pool = snapshot.pool
    history = snapshot.history
    answered = pool.same_lesion(history.images(history.answered, len(pool)))
    waiting = history.images(history.waiting, len(pool)) & pool.unknown & ~answered
    return int(np.count_nonzero(np.bincount(pool.lesion[snapshot.unasked | waiting])))
