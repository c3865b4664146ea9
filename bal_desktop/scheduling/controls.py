"""Choosing controls, and how many."""

from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np

from bal_desktop.arrays import Bools, Ints, tally
from bal_desktop.core.labels import Source, Status
from bal_desktop.core.snapshot import SPACING, Snapshot
from bal_desktop.expert.advice import Condition
from bal_desktop.scheduling.repeats import asks_of_expert, unchanged_since
from bal_desktop.store.questions import Role, Slot

# Shares of a batch: high for a new expert so that the first figures come soon, then low while all is well.
SHARE_BY_CONTROLS_SO_FAR = {6: 0.15, 18: 0.075}
CALM_SHARE = 0.025
TIRED_SHARE = 0.01
"""A tired answer says little about skill, and would use up a reference."""
PROBE_SHARE = 0.1
SECOND_LOOK_EVERY = 5


def control_share(snapshot: Snapshot, condition: Condition) -> float:
    if snapshot.policy.control_share is not None:
        return snapshot.policy.control_share
    if condition.break_advised:
        return TIRED_SHARE
    history = snapshot.history
    so_far = (history.has_role(Role.CONTROL) & (history.expert == snapshot.expert)).sum()
    return next((share for limit, share in SHARE_BY_CONTROLS_SO_FAR.items() if so_far < limit), CALM_SHARE)


def probe_share(condition: Condition) -> float:
    """More controls while it is unclear whether the expert is tired. Once it is clear, they would add nothing."""
    return PROBE_SHARE if condition.suspect and not condition.break_advised else 0.0


def contradicted(snapshot: Snapshot) -> Bools:
    """References that two or more answers put in one other class, with none in favour."""
    evidence, reference = snapshot.evidence.take(snapshot.evidence.reference >= 0), snapshot.pool.reference
    images, item = np.unique(evidence.image, return_inverse=True)
    votes = tally(item, evidence.answer, (len(images), evidence.classes))
    flagged = np.zeros(len(reference), dtype=bool)
    flagged[images] = (votes.max(1) >= 2) & (votes[np.arange(len(images)), reference[images]] == 0)
    return flagged


class Controls:
    def __init__(self, snapshot: Snapshot, recent: Snapshot, retired: Collection[int]) -> None:
        self._snapshot, self._recent = snapshot, recent
        pool, history = snapshot.pool, snapshot.history
        self._asks = asks_of_expert(snapshot)
        self._last_asked = np.full(len(pool), -1)
        self._last_asked[history.image] = np.arange(len(history.image))
        self._free = pool.present & (self._asks < snapshot.policy.max_asks) & ~snapshot.seen_within(SPACING)
        self._free[list(retired)] = False

    def references(self) -> Iterator[Slot]:
        """In rotation. Now and then a missed one comes back early, to tell a lapse from a doubtful reference."""
        snapshot = self._snapshot
        reference, evidence = snapshot.pool.reference, snapshot.evidence
        free = self._free & (reference >= 0) & ~contradicted(snapshot)
        missed = np.zeros_like(free)
        missed[evidence.image[(evidence.answer != evidence.reference) & (evidence.expert == snapshot.expert)]] = True
        if (self._asks[reference >= 0] > 1).sum() < (self._asks[reference >= 0] > 0).sum() // SECOND_LOOK_EVERY:
            yield from islice(self._balanced(free & missed & (self._asks == 1), reference), 1)
        yield from self._balanced(free, reference)

    def earlier_answers(self) -> Iterator[Slot]:
        """This expert's own settled answers. Skill plays no part in them, so they show lapses best."""
        labels = self._recent.labels
        settled = (labels.status == Status.SETTLED) & (labels.source == Source.EXPERT) & (self._asks == 1)
        usable = settled & self._free & ~self._snapshot.held_out & unchanged_since(self._snapshot, self._recent)
        usable[self._snapshot.history.image[self._snapshot.history.expert != self._snapshot.expert]] = False
        yield from self._balanced(usable, labels.label)

    def _balanced(self, usable: Bools, label: Ints) -> Iterator[Slot]:
        """The class with the fewest controls so far goes next, and within it the least and longest-ago asked."""
        pool, history, classes = self._snapshot.pool, self._snapshot.history, self._snapshot.settings.classes
        given = label[history.image[history.has_role(Role.CONTROL) & (history.expert == self._snapshot.expert)]]
        turns = np.bincount(given[given >= 0], minlength=len(classes))
        images = np.flatnonzero(usable)
        images = images[np.lexsort((pool.draw[images], self._last_asked[images], self._asks[images]))]
        while len(images):
            image = images[turns[label[images]].argmin()]
            turns[label[image]] += 1
            yield Slot(int(image), Role.CONTROL, classes[label[image]])
            images = images[images != image]
