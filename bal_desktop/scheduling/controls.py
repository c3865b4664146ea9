"""Choosing controls, and how many."""

from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np

from bal_desktop.arrays import Bools, Ints
from bal_desktop.core.blinding import contradicted
from bal_desktop.core.labels import Source, Status
from bal_desktop.core.snapshot import SPACING, Snapshot
from bal_desktop.expert.advice import Condition
from bal_desktop.scheduling.monitor import Assessed
from bal_desktop.scheduling.repeats import drawn_for_repeat, times_asked, unchanged_since
from bal_desktop.store.questions import Role, Slot

# Shares of a batch: high for a new expert so that the first figures come soon, then low while all is well.
SHARE_BY_CONTROLS_SO_FAR = {6: 0.15, 18: 0.075}
CALM_SHARE = 0.025
TIRED_SHARE = 0.01
"""A tired answer says little about skill, and would use up a reference."""
PROBE_SHARE = 0.1
SECOND_LOOK_EVERY = 5


def control_share(snapshot: Snapshot, condition: Condition) -> float:
    """Return the share of the next batch that should be controls."""
    if snapshot.policy.control_share is not None:
        return snapshot.policy.control_share
    if condition.break_advised:
        return TIRED_SHARE
    return usual_share(int(own_controls(snapshot).sum()))


def usual_share(so_far: int) -> float:
    """Return the share of controls for a rested reader who has had that many."""
    for limit, share in SHARE_BY_CONTROLS_SO_FAR.items():
        if so_far < limit:
            return share
    return CALM_SHARE


def probe_share(condition: Condition) -> float:
    """Return the least share of controls while it is unclear whether the expert is tired. Later they add nothing."""
    return PROBE_SHARE if condition.suspect and not condition.break_advised else 0.0


class Controls:
    """The images that could be controls in the next batch, apart from the `unfit` ones."""

    def __init__(self, snapshot: Snapshot, recent: Assessed, unfit: Collection[int]) -> None:
        self._snapshot = snapshot
        self._recent = recent
        pool = snapshot.pool
        self._asks = times_asked(snapshot)
        self._last_asked = np.full(len(pool), -1)
        self._last_asked[snapshot.history.image] = np.arange(len(snapshot.history.image))
        worn_out = self._asks >= snapshot.policy.max_asks
        self._free = pool.present & ~worn_out & ~snapshot.asked_within(SPACING) & ~pool.mask(unfit)

    def references(self) -> Iterator[Slot]:
        """Yield references in rotation. Now and then a missed one comes back early, in case it is wrong itself."""
        snapshot = self._snapshot
        reference = snapshot.pool.reference
        # A reader who has yet to meet a contradicted reference still gets it, or they would be spared the hard ones.
        spent = contradicted(snapshot) & (self._asks > 0)
        free = self._free & (reference >= 0) & ~spent

        asks = self._asks[reference >= 0]
        if (asks > 1).sum() < (asks > 0).sum() // SECOND_LOOK_EVERY:
            evidence = snapshot.evidence
            misses = (evidence.answer != evidence.reference) & (evidence.expert == snapshot.expert)
            missed_once = snapshot.pool.mask(evidence.image[misses]) & (self._asks == 1)
            yield from islice(self._balanced(free & missed_once, reference), 1)
        yield from self._balanced(free, reference)

    def earlier_answers(self) -> Iterator[Slot]:
        """Yield this reader's own settled answers. Skill plays no part in them, so they show lapses best."""
        snapshot = self._snapshot
        history = snapshot.history
        labels = self._recent.labels
        settled = (labels.status == Status.SETTLED) & (labels.source == Source.EXPERT) & (self._asks == 1)
        asked_of_others = history.images(history.expert != snapshot.expert, len(snapshot.pool))
        usable = settled & self._free & ~snapshot.held_out & ~asked_of_others & unchanged_since(snapshot, self._recent)
        # The drawn images are left to their random repeat, which comes whether their label is settled or not.
        yield from self._balanced(usable & ~drawn_for_repeat(snapshot.pool), labels.label)

    def _balanced(self, usable: Bools, label: Ints) -> Iterator[Slot]:
        """Yield from the class with the fewest controls so far, and within it the least and longest-ago asked."""
        snapshot = self._snapshot
        classes = snapshot.settings.classes
        earlier = label[snapshot.history.image[own_controls(snapshot)]]
        controls_c = np.bincount(earlier[earlier >= 0], minlength=len(classes))
        images = np.flatnonzero(usable)
        lesion = snapshot.pool.lesion
        # Only the first answer on a case measures the reader, so its other views wait their turn with it.
        case_asks = np.bincount(lesion, self._asks)[lesion[images]]
        images = images[np.lexsort((snapshot.pool.draw[images], self._last_asked[images], case_asks))]
        while len(images):
            image = images[controls_c[label[images]].argmin()]
            controls_c[label[image]] += 1
            yield Slot(int(image), Role.CONTROL, expected=classes[label[image]])
            images = images[images != image]


def own_controls(snapshot: Snapshot) -> Bools:
    """Mark the rows of the history that are the present reader's controls."""
    return snapshot.history.has_role(Role.CONTROL) & np.equal(snapshot.history.expert, snapshot.expert)
