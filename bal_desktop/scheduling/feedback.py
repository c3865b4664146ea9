"""Telling the expert how the controls went, in steps that give none away.

A miss stays a miss. Retiring its reference, discarding its batch or answering it again leaves it in the figures, or a
reader could choose which misses count. Only a corrected diagnosis changes it.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bal_desktop.core.classes import NoClass
from bal_desktop.core.pool import NONE
from bal_desktop.core.state import State
from bal_desktop.evaluation import Estimate
from bal_desktop.evaluation.intervals import share_of
from bal_desktop.store.events import FeedbackGiven
from bal_desktop.store.log import Answer, FeedbackRecord
from bal_desktop.store.questions import QuestionRecord

MIN_POOLED = 5


class Feedback(NamedTuple):
    """What a reader was told after that many answers."""

    answers: int
    matched: int
    controls: int
    """How many there were since the feedback before, of which `matched` were answered as expected."""
    overall: Estimate
    """The share over all feedback so far. A case counts once, by its first answer."""


class ScoredControl(NamedTuple):
    """An answer on a control, beside the class that it is held against."""

    lesion: int
    group: int
    answer: str
    known: str
    expected: str
    """What was known when it was asked. It differs from `known` only after a corrected diagnosis."""

    @property
    def matched(self) -> bool:
        """Whether the answer is the known class."""
        return self.answer == self.known


def give_feedback(state: State) -> None:
    """Log the controls that are not yet reported, if there are enough to pool. Call it only between batches."""
    log = state.log
    reported = {log.answer(order).question for feedback in log.feedback for order in feedback.controls}
    answers = _blind_answers(state, log.expert, state.questions.controls - reported)
    due = [answer for answer in answers if not _declines(state, answer)]
    if len(due) >= MIN_POOLED:
        log.record(FeedbackGiven([answer.id for answer in sorted(due)]))


def feedback_so_far(state: State, expert: str) -> list[Feedback]:
    """Return a reader's feedback, against the diagnoses as they are now."""
    first: dict[int, ScoredControl] = {}
    feedback = []
    for record in _records_of(state, expert):
        controls = _scored(state, record)
        for control in controls:
            first.setdefault(control.lesion, control)
        if controls and len(first) >= MIN_POOLED:
            matched = sum(control.matched for control in controls)
            overall = share_matched(list(first.values()))
            feedback.append(Feedback(record.answers_so_far, matched=matched, controls=len(controls), overall=overall))
    return feedback


def first_controls(state: State, expert: str) -> list[ScoredControl]:
    """Return the controls behind a reader's figure: the first on each case, up to their last feedback."""
    first: dict[int, ScoredControl] = {}
    for record in _records_of(state, expert):
        for control in _scored(state, record):
            first.setdefault(control.lesion, control)
    return list(first.values())


def count_declined(state: State, expert: str) -> int:
    """Count the cases that a reader passed over as controls and never named, up to their last feedback."""
    records = _records_of(state, expert)
    if not records:
        return 0
    last_reported = max(records[-1].controls)
    declined = {
        int(state.pool.lesion[state.questions.by_id[answer.question].image])
        for answer in _blind_answers(state, expert, state.questions.controls)
        if answer.order < last_reported and _declines(state, answer)
    }
    return len(declined - {control.lesion for control in first_controls(state, expert)})


def share_matched(controls: Sequence[ScoredControl]) -> Estimate:
    """Estimate the share of controls that match. Those of one patient widen the interval."""
    hits = np.array([control.matched for control in controls])
    groups = np.array([control.group for control in controls])
    return share_of(hits, groups)._replace(cases=len(controls))


def _records_of(state: State, expert: str) -> list[FeedbackRecord]:
    return [record for record in state.log.feedback if record.expert == expert]


def _blind_answers(state: State, expert: str, controls: Iterable[int]) -> list[Answer]:
    """Return a reader's standing blind answers on those of the controls that feedback is about."""
    reported_kind = [question for question in controls if _is_reported(state, state.questions.by_id[question])]
    answers = map(state.log.standing, reported_kind)
    return [answer for answer in answers if answer and answer.expert == expert and answer.blind]


def _declines(state: State, answer: Answer) -> bool:
    """Return whether an answer declines to name a diagnosis, which is not a mistake."""
    return answer.value in (NoClass.UNSURE, NoClass.UNUSABLE) and answer.value not in state.settings.classes


def _scored(state: State, record: FeedbackRecord) -> list[ScoredControl]:
    pool = state.pool
    controls = []
    for answer in map(state.log.answer, record.controls):
        question = state.questions.by_id[answer.question]
        if not _is_reported(state, question):
            continue
        expected = question.expected or ""
        reference = pool.reference[question.image]
        control = ScoredControl(
            lesion=int(pool.lesion[question.image]),
            group=int(pool.group[question.image]),
            answer=answer.value,
            # While tables dispute a reference, the diagnosis that it was asked with holds.
            known=state.settings.classes[reference] if reference >= 0 else expected,
            expected=expected,
        )
        controls.append(control)
    return controls


def _is_reported(state: State, control: QuestionRecord) -> bool:
    """Return whether a control is of the kind that feedback is about: references, or else earlier answers."""
    return bool(state.pool.reference[control.image] != NONE) == state.pool.has_references
