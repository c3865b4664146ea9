"""A recent assessment of the expert and the labels, so that asking never waits for a fresh one."""

from dataclasses import replace

from bal_desktop.expert.advice import Condition
from bal_desktop.study.snapshot import Snapshot
from bal_desktop.study.state import State

STALE_AFTER = 3
RELEARN_AFTER, RELEARN_SHARE = 20, 0.05
QUIET_AFTER_DISMISSAL = 60


class Watch:
    def __init__(self, state: State) -> None:
        self._state = state
        self.in_background = False
        """Another thread assesses and calls `adopt`. Otherwise it happens here, when needed."""
        self._recent: Snapshot | None = None
        self._recent_at = self._learned_at = 0
        self._advised: tuple[int, Condition] | None = None
        self._dismissed: tuple[int, int] | None = None

    def recent(self) -> Snapshot:
        state, recent = self._state, self._recent
        stale = not self.in_background and state.log.version - self._recent_at >= STALE_AFTER
        if recent is None or stale or len(recent.pool) != len(state.pool):
            self._recent, self._recent_at = self._assessed(recent), state.log.version
        assert self._recent
        return self._recent

    def adopt(self, assessed: Snapshot) -> None:
        self._recent = assessed

    def forget(self) -> None:
        """After a change to the past, such as a discard."""
        self._recent = None

    def condition(self) -> Condition:
        recent = self.recent()
        return recent.condition if recent.sitting == self._state.log.sitting else Condition()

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
        traits = {expert: reading.traits for expert, reading in earlier.assessment.readings.items()}
        return replace(snapshot, known_traits=traits)
