"""Choosing what to ask again."""

from collections.abc import Iterator

import numpy as np

from bal_desktop.arrays import Bools, Ints
from bal_desktop.core.labels import Source, Status
from bal_desktop.core.snapshot import SPACING, Snapshot
from bal_desktop.expert.assessment import LAPSE_COST
from bal_desktop.scheduling.monitor import Assessed
from bal_desktop.store.questions import Reason, Role, Slot

TIRED_FROM = 0.3
"""From this chance of tiredness, that is given as the reason for a repeat."""


def times_asked(snapshot: Snapshot) -> Ints:
    """Count how often each image has been put to the present reader."""
    history = snapshot.history
    own = history.kept & (history.expert == snapshot.expert)
    return np.bincount(history.image[own], minlength=len(snapshot.pool))


def unchanged_since(snapshot: Snapshot, recent: Assessed) -> Bools:
    """Mark the images whose label in the recent assessment still reflects all their answers."""
    now = snapshot.history
    then = recent.history
    changed = np.setxor1d(now.order[now.answered], then.order[then.answered])
    unchanged = np.ones(len(snapshot.pool), dtype=bool)
    for history in (now, then):
        unchanged[history.image[np.isin(history.order, changed)]] = False
    return unchanged


def repeats_in_turn(snapshot: Snapshot, recent: Assessed, spacing: int = SPACING) -> Iterator[Slot]:
    """Yield the labels whose repeat is worth more than the one label that a new image would bring, best first."""
    labels = recent.labels
    worth_it = (labels.status == Status.OPEN) & (labels.overturn_probability * LAPSE_COST > 1)
    allowed = ~snapshot.checks & (times_asked(snapshot) < snapshot.policy.max_asks) & ~snapshot.asked_within(spacing)
    images = _askable(snapshot, recent, worth_it & allowed)
    for image in images[np.argsort(-labels.overturn_probability[images], kind="stable")]:
        yield Slot(int(image), Role.REPEAT, reason=_reason(recent, image))


def second_opinions(snapshot: Snapshot, recent: Assessed, *statuses: Status) -> Iterator[Slot]:
    """Yield, in random order, the images that others left with those statuses and that this reader has not seen."""
    waiting = snapshot.history.images(snapshot.history.waiting, len(snapshot.pool))
    unseen = (times_asked(snapshot) == 0) & ~waiting
    images = _askable(snapshot, recent, np.isin(recent.labels.status, statuses) & unseen)
    for image in images[np.argsort(snapshot.pool.draw[images])]:
        yield Slot(int(image), Role.REPEAT, reason=Reason.SECOND_OPINION)


def _askable(snapshot: Snapshot, recent: Assessed, wanted: Bools) -> Ints:
    own_label = recent.labels.source == Source.EXPERT
    return np.flatnonzero(wanted & own_label & snapshot.pool.present & unchanged_since(snapshot, recent))


def _reason(recent: Assessed, image: int) -> Reason:
    rows = recent.evidence.image == image
    if len(set(recent.evidence.answer[rows])) > 1:
        return Reason.SPLIT
    if recent.assessment.tired_t[rows].max() >= TIRED_FROM:
        return Reason.TIRED
    return Reason.UNEXPECTED
