"""A recent assessment of the expert and the labels, so that asking never waits for a fresh one."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from bal_desktop.core.history import History
from bal_desktop.core.labels import Labels, derive_labels
from bal_desktop.core.sittings import has_rested
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.expert import Assessment, Evidence
from bal_desktop.expert.advice import Condition
from bal_desktop.expert.annotator import Traits
from bal_desktop.progress import Progress
from bal_desktop.store.questions import Role

STALE_AFTER = 3
"""Events in the log before the expert is assessed again."""
# An expert's traits are learned again after this many answers, or this share of all if that is more.
RELEARN_AFTER = 20
RELEARN_SHARE = 0.05
# Past LONG_STUDY answers, all are assessed only after each further share, and break advice rests on the latest.
LONG_STUDY = 1000
LONG_STUDY_SHARE = 0.01
LATEST = 500
QUIET_AFTER_DISMISSAL = 60


class Assessed(NamedTuple):
    """The answers of a moment ago, and what they added up to."""

    history: History
    evidence: Evidence
    assessment: Assessment
    labels: Labels

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        """Assess a snapshot."""
        return cls(snapshot.history, snapshot.evidence, snapshot.assessment, snapshot.labels)


class AssessmentResult(NamedTuple):
    """What an `AssessmentRequest` found."""

    generation: int
    assessed: Assessed | None
    """None where only the latest answers were assessed."""
    condition: Condition
    sitting: int


class AssessmentRequest(NamedTuple):
    """An assessment to be made, on any thread."""

    generation: int
    snapshot: Snapshot
    latest_only: bool

    def run(self, progress: Progress) -> AssessmentResult:
        """Make the assessment."""
        snapshot = _latest_part(self.snapshot) if self.latest_only else self.snapshot
        assessed = None if self.latest_only else Assessed.of(snapshot)
        return AssessmentResult(self.generation, assessed, snapshot.condition, snapshot.sitting)


class AssessmentCache:
    """Holds the newest assessment, and says when another is due. It never assesses an answer itself."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.version = 0
        """It rises with each result that is adopted."""
        self._generation = 0
        self._assessed: Assessed | None = None
        self._result: AssessmentResult | None = None
        self._requested_at: int | None = None
        self._all_requested_at = 0
        self._exact_requested_at: int | None = None
        """These three are versions of the log."""
        self._learned_at = 0
        """The count of answers when the traits were last learned."""

    @property
    def is_ready(self) -> bool:
        """Whether there has been an assessment since the study was opened or its past last changed."""
        return self._assessed is not None

    def recent(self) -> Assessed:
        """Return the newest assessment. Until there is one, no answer counts as assessed."""
        pool = self._state.pool
        if self._assessed is None:
            snapshot = self._state.snapshot()
            return Assessed.of(replace(snapshot, history=snapshot.history.take(np.empty(0, dtype=np.int64))))
        if len(self._assessed.labels.label) != len(pool):
            labels = derive_labels(pool, self._assessed.history, self._assessed.assessment)
            self._assessed = self._assessed._replace(labels=labels)
        return self._assessed

    def condition(self) -> Condition:
        """Return how tired the reader was at the newest assessment, if that was in this sitting."""
        if self._result and self._result.sitting == self._state.log.sitting:
            return self._result.condition
        return Condition()

    def request_if_due(self) -> AssessmentRequest | None:
        """Return the assessment to make now, if one is due. One that fails is not asked for again until the next is."""
        log = self._state.log
        if self._requested_at is not None and log.version - self._requested_at < STALE_AFTER:
            return None
        if self._assessed is None:
            return self._request_all(known_traits=None)

        traits = {expert: fit.traits for expert, fit in self._assessed.assessment.fits.items()}
        # So that an answer costs the same all day.
        if log.count > LONG_STUDY and log.version - self._all_requested_at < round(log.count * LONG_STUDY_SHARE):
            self._requested_at = log.version
            snapshot = replace(self._state.snapshot(), known_traits=traits)
            return AssessmentRequest(self._generation, snapshot, latest_only=True)
        relearns = abs(log.count - self._learned_at) >= max(RELEARN_AFTER, RELEARN_SHARE * log.count)
        return self._request_all(known_traits=None if relearns else traits)

    def request_exact(self) -> AssessmentRequest | None:
        """Return the assessment that the exports would make of the log as it is, unless it was already asked for."""
        if self._exact_requested_at == self._state.log.version:
            return None
        return self._request_all(known_traits=None)

    def adopt(self, result: AssessmentResult) -> None:
        """Take a result, unless the past has changed since it was asked for."""
        if result.generation == self._generation:
            self._assessed = result.assessed or self._assessed
            self._result = result
            self.version += 1

    def invalidate(self) -> None:
        """Forget every assessment, also those still being made, after a change to the past such as a discard."""
        self._generation += 1
        self._assessed = None
        self._result = None
        self._requested_at = None
        self._exact_requested_at = None

    def _request_all(self, known_traits: dict[int, Traits] | None) -> AssessmentRequest:
        log = self._state.log
        self._requested_at = log.version
        self._all_requested_at = log.version
        snapshot = self._state.snapshot()
        if known_traits is None:
            self._learned_at = log.count
            self._exact_requested_at = log.version
        else:
            snapshot = replace(snapshot, known_traits=known_traits)
        return AssessmentRequest(self._generation, snapshot, latest_only=False)


class BreakAdvisor:
    """Advises a break once the reader seems tired, and holds to that until the next sitting or a dismissal."""

    def __init__(self, state: State, assessments: AssessmentCache) -> None:
        self._state = state
        self._assessments = assessments
        self._sitting = 0
        self._grounds: Condition | None = None
        self._quiet_until = 0

    def advice(self) -> Condition | None:
        """Return the grounds for a break, if one is advised."""
        log = self._state.log
        self._follow_sitting()
        if has_rested(log) or log.count < self._quiet_until:
            return None
        condition = self._assessments.condition()
        if self._grounds is None and condition.break_advised:
            self._grounds = condition
        return self._grounds

    def dismiss(self) -> None:
        """Withdraw the advice, and give none for a while."""
        self._follow_sitting()
        self._grounds = None
        self._quiet_until = self._state.log.count + QUIET_AFTER_DISMISSAL

    def _follow_sitting(self) -> None:
        if self._sitting != self._state.log.sitting:
            self._sitting = self._state.log.sitting
            self._grounds = None
            self._quiet_until = 0


def _latest_part(snapshot: Snapshot) -> Snapshot:
    """Keep what shows the reader's state now: their latest answers, earlier ones on the same images, and controls."""
    history = snapshot.history
    own = history.answered & (history.expert == snapshot.expert)
    latest = np.isin(history.image, history.image[own][-LATEST:])
    return replace(snapshot, history=history.take(own & (latest | history.has_role(Role.CONTROL))))
