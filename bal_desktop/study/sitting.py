"""A sitting with an end: the reader's target, their breaks, and what they can learn when they stop."""

from numbers import Integral
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bal_desktop.core import sittings
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.reports.workload import SittingSummary, Workload, summarise_sitting, workload
from bal_desktop.scheduling.feedback import ScoredControl, first_controls, give_feedback
from bal_desktop.store import events
from bal_desktop.store.records import Target
from bal_desktop.study.loop import Loop

MAX_TARGET = 2000


class Miss(NamedTuple):
    """A reference that the reader got wrong."""

    path: Path
    sha256: str
    answer: str
    diagnosis: str


class PresentSitting:
    """The methods of `Study.sitting`. All are about the present reader."""

    def __init__(self, state: State, loop: Loop) -> None:
        self._state = state
        self._loop = loop

    @property
    def target(self) -> Target:
        """How long the reader wants to work at a time."""
        log = self._state.log
        return log.targets.get(log.expert, Target())

    def set_target(self, *, answers: int | None = None, minutes: int | None = None) -> None:
        """Set a target, counted from now and kept for later sittings. With neither value, remove it."""
        given = [value for value in (answers, minutes) if value is not None]
        if len(given) > 1 or not all(isinstance(value, Integral) and 1 <= value <= MAX_TARGET for value in given):
            raise InputError(f"A target is either answers or minutes, as a whole number from 1 to {MAX_TARGET:,}.")
        self._record(events.TargetSet(answers and int(answers), minutes and int(minutes)))

    def workload(self) -> Workload:
        """Return what is done and what is left of the target. It goes through the answers since the last stop."""
        return workload(self._state.log)

    def end(self) -> SittingSummary:
        """Stop for now, and return what was done. The count towards the target starts again."""
        summary = summarise_sitting(self._state.log)
        self._record(events.SittingEnded())
        return summary

    def study_misses(self) -> list[Miss]:
        """Return all references that the reader has missed, the latest first, with their diagnoses.

        They stay in the reader's figure as misses, and are never asked of this reader again.
        """
        state = self._state
        pool = state.pool
        log = state.log
        if not pool.has_references:
            return []
        # Once reported, a miss cannot be undone or answered again.
        give_feedback(state, at_least=1)
        # One that was corrected is listed too, or its absence would tell that the case was a control.
        missed = [
            control
            for control in reversed(first_controls(state, log.expert, with_changed=True))
            if not control.matched and pool.reference[control.image] >= 0 and pool.present[control.image]
        ]
        if unstudied := [control.image for control in missed if (log.expert, control.image) not in log.studied]:
            views = np.flatnonzero(pool.same_lesion(pool.mask(unstudied)))
            log.record(events.MissesStudied([state.catalogue.keys[view] for view in views]))
            self._loop.queue.drop_plans(keep_batch=True)
        return [self._miss(control) for control in missed]

    @property
    def break_seconds(self) -> float | None:
        """How long the reader's break has lasted, or None if they are not taking one."""
        return sittings.break_seconds(self._state.log)

    def begin_break(self) -> None:
        """Start a break, unless one has begun. It goes on while the study is closed."""
        if self.break_seconds is None:
            self._record(events.BreakBegan())

    def end_break(self) -> bool:
        """End the break, and return whether it was long enough to start a new sitting."""
        seconds = self.break_seconds
        if seconds is None:
            return False
        if seconds < sittings.SHORTEST_BREAK_SECONDS:
            self._record(events.BreakCutShort())
            return False
        sittings.begin_sitting(self._state)
        return True

    def _miss(self, control: ScoredControl) -> Miss:
        pool = self._state.pool
        path = self._state.image_folder / pool.paths[control.image]
        return Miss(path, pool.hashes[control.image], control.answer, diagnosis=control.known)

    def _record(self, body: events.Body) -> None:
        if not self._state.log.expert:
            sittings.begin_sitting(self._state)
        self._state.log.record(body)
