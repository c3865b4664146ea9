"""A recent assessment of the expert and the labels, so that asking never waits for a fresh one."""

from dataclasses import replace

import numpy as np

from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.expert.advice import Condition
from bal_desktop.expert.annotator import Traits
from bal_desktop.store.questions import Role

STALE_AFTER = 3
RELEARN_AFTER, RELEARN_SHARE = 20, 0.05
QUIET_AFTER_DISMISSAL = 60
WINDOW, LATEST, LONG_STUDY_SHARE = 1000, 500, 0.01
"""Past this many answers, break advice rests on the latest ones, and all are assessed only now and then."""


class Watch:
    def __init__(self, state: State) -> None:
        self._state = state
        self.in_background = False
        """Another thread assesses and calls `adopt`. Otherwise it happens here, when needed."""
        self._recent: Snapshot | None = None
        self._lately: tuple[int, Snapshot] | None = None
        self._recent_at = self._learned_at = 0
        self._advised: tuple[int, Condition] | None = None
        self._dismissed: tuple[int, int] | None = None

    def recent(self) -> Snapshot:
        """In a long study it is renewed less often, so that its cost for each answer stays the same."""
        state, recent = self._state, self._recent
        stale = not self.in_background and state.log.version - self._recent_at >= self.assess_every
        if recent is None or stale:
            self._recent, self._recent_at = self._assessed(recent), state.log.version
        elif len(recent.pool) != len(state.pool):
            self._recent = recent.in_pool(state.pool)
        assert self._recent
        return self._recent

    @property
    def assess_every(self) -> int:
        count = self._state.log.count
        return STALE_AFTER if count <= WINDOW else round(count * LONG_STUDY_SHARE)

    def adopt(self, assessed: Snapshot) -> None:
        self._recent = assessed

    def forget(self) -> None:
        """After a change to the past, such as a discard."""
        self._recent = self._lately = None

    def condition(self) -> Condition:
        log, recent = self._state.log, self.recent()
        if log.count > WINDOW:
            if self._lately is None or log.version - self._lately[0] >= STALE_AFTER:
                self._lately = log.version, _latest_part(replace(self._state.snapshot(), known_traits=_traits(recent)))
            recent = self._lately[1]
        return recent.condition if recent.sitting == log.sitting else Condition()

    def advice(self) -> Condition | None:
        """Why a break is advised, from then until the next sitting or a dismissal."""
        log = self._state.log
        if self._dismissed and self._dismissed[0] == log.sitting and log.count < self._dismissed[1]:
            return None
        if self._advised and self._advised[0] == log.sitting:
            return self._advised[1]
        if (now := self.condition()).break_advised:
            self._advised = log.sitting, now
            return now
        return None

    def dismiss(self) -> None:
        self._advised, self._dismissed = None, (self._state.log.sitting, self._state.log.count + QUIET_AFTER_DISMISSAL)

    def _assessed(self, earlier: Snapshot | None) -> Snapshot:
        snapshot, count = self._state.snapshot(), self._state.log.count
        if earlier is None or abs(count - self._learned_at) >= max(RELEARN_AFTER, RELEARN_SHARE * count):
            self._learned_at = count
            return snapshot
        return replace(snapshot, known_traits=_traits(earlier))


def _traits(snapshot: Snapshot) -> dict[int, Traits]:
    return {expert: reading.traits for expert, reading in snapshot.assessment.fits.items()}


def _latest_part(snapshot: Snapshot) -> Snapshot:
    """Enough for the expert's state now: their latest answers, and the earlier ones on the same images."""
    history = snapshot.history
    own = history.answered & (history.expert == snapshot.expert)
    latest = np.isin(history.image, history.image[own][-LATEST:])
    return replace(snapshot, history=history.take(own & (latest | history.has_role(Role.CONTROL))))
