"""Choosing what to ask again."""

from collections.abc import Iterator
from enum import StrEnum

import numpy as np

from bal_desktop.arrays import Bools, Ints
from bal_desktop.core.labels import Source, Status
from bal_desktop.core.snapshot import SPACING, Snapshot
from bal_desktop.expert.assessment import LAPSE_COST
from bal_desktop.store.questions import Role, Slot


class Reason(StrEnum):
    TIRED = "a tired stretch"
    UNEXPECTED = "an unexpected answer"
    SPLIT = "answers that differed"
    SECOND_OPINION = "another reader's doubt"
    REQUESTED = "asked for on the Inspect page"


def asks_of_expert(snapshot: Snapshot) -> Ints:
    history = snapshot.history
    return np.bincount(history.image[history.kept & (history.expert == snapshot.expert)], minlength=len(snapshot.pool))


def unchanged_since(snapshot: Snapshot, recent: Snapshot) -> Bools:
    """Images whose label in the recent assessment still reflects all their answers."""
    now, then = snapshot.history, recent.history
    changed = np.setxor1d(now.order[now.answered], then.order[then.answered])
    unchanged = np.ones(len(snapshot.pool), dtype=bool)
    for history in (now, then):
        unchanged[history.image[np.isin(history.order, changed)]] = False
    return unchanged


def repeats_in_turn(snapshot: Snapshot, recent: Snapshot, spacing: int = SPACING) -> Iterator[Slot]:
    """Labels whose repeat is worth more than the one label that a new image would bring, best first."""
    labels = recent.labels
    wanted = (labels.status == Status.OPEN) & (labels.doubt * LAPSE_COST > 1) & ~snapshot.checks
    wanted &= (asks_of_expert(snapshot) < snapshot.policy.max_asks) & ~snapshot.seen_within(spacing)
    images = _askable(snapshot, recent, wanted)
    for image in images[np.argsort(-labels.doubt[images], kind="stable")]:
        yield Slot(int(image), Role.REPEAT, reason=_reason(recent, image))


def second_opinions(snapshot: Snapshot, recent: Snapshot, *statuses: Status) -> Iterator[Slot]:
    """Images that others left in those states, and that this expert has not seen."""
    unseen = (asks_of_expert(snapshot) == 0) & ~snapshot.history.images(snapshot.history.waiting, len(snapshot.pool))
    images = _askable(snapshot, recent, np.isin(recent.labels.status, statuses) & unseen)
    for image in images[np.argsort(snapshot.pool.draw[images])]:
        yield Slot(int(image), Role.REPEAT, reason=Reason.SECOND_OPINION)


def _askable(snapshot: Snapshot, recent: Snapshot, wanted: Bools) -> Ints:
    own_label = recent.labels.source == Source.EXPERT
    return np.flatnonzero(wanted & own_label & snapshot.pool.present & unchanged_since(snapshot, recent))


def _reason(recent: Snapshot, image: int) -> Reason:
    own = recent.evidence.image == image
    if len(set(recent.evidence.answer[own])) > 1:
        return Reason.SPLIT
    return Reason.TIRED if recent.assessment.tired_t[own].max() >= 0.3 else Reason.UNEXPECTED
