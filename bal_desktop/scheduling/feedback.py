"""Telling the expert how the controls went, in steps that give none away."""

from typing import NamedTuple

from bal_desktop.core.classes import NoClass
from bal_desktop.core.state import State
from bal_desktop.evaluation import Estimate, proportion
from bal_desktop.store.events import FeedbackGiven
from bal_desktop.store.log import Answer
from bal_desktop.store.questions import QuestionRecord

MIN_POOLED = 5


class Feedback(NamedTuple):
    """What a reader was told after that many answers."""

    answers: int
    matched: int
    controls: int
    """How many there were since the feedback before, of which `matched` were answered as expected."""
    overall: Estimate
    """The share over all feedback so far. An image counts once, by its first answer."""


def give_feedback(state: State) -> None:
    """Log the controls that are not yet reported, if there are enough to pool. Call it only between batches."""
    log = state.log
    reported = {log.answer(order).question for feedback in log.feedback for order in feedback.controls}
    # Declining to name a class is not a mistake.
    declined = {NoClass.UNSURE, NoClass.UNUSABLE} - set(state.settings.classes)
    discarded = log.discarded
    due = []
    for question in state.questions.controls - reported:
        answer = log.standing(question)
        if answer is None or answer.expert != log.expert or answer.order in discarded:
            continue
        if answer.blind and answer.value not in declined and _is_reported(state, state.questions.by_id[question]):
            due.append(answer)
    if len(due) >= MIN_POOLED:
        log.record(FeedbackGiven([answer.id for answer in sorted(due)]))


def feedback_so_far(state: State, expert: str) -> list[Feedback]:
    """Return a reader's feedback, without the controls that have been discarded or retired since."""
    log = state.log
    discarded = log.discarded
    first_matched: dict[int, bool] = {}
    feedback = []
    for record in log.feedback:
        if record.expert != expert:
            continue
        matches = []
        for answer in map(log.answer, record.controls):
            question = state.questions.by_id[answer.question]
            if answer.order not in discarded and question.image not in log.retired and _is_reported(state, question):
                matches.append(_matches(state, question, answer))
                first_matched.setdefault(question.image, matches[-1])
        if matches and len(first_matched) >= MIN_POOLED:
            overall = proportion(sum(first_matched.values()), len(first_matched))
            feedback.append(
                Feedback(record.answers_so_far, matched=sum(matches), controls=len(matches), overall=overall)
            )
    return feedback


def _is_reported(state: State, control: QuestionRecord) -> bool:
    """Return whether a control is of the kind that feedback is about: references, or else earlier answers."""
    return bool(state.pool.reference[control.image] >= 0) == state.pool.has_references


def _matches(state: State, control: QuestionRecord, answer: Answer) -> bool:
    # A reference may have been corrected since the control was asked.
    reference = state.pool.reference[control.image]
    known = state.settings.classes[reference] if reference >= 0 else control.expected
    return answer.value == known
