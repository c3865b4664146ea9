"""Telling the expert how the controls went, in steps that give none away."""

from collections.abc import Iterator
from typing import NamedTuple

from bal_desktop.core.classes import NoClass
from bal_desktop.core.state import State
from bal_desktop.evaluation import Estimate, proportion
from bal_desktop.store.log import Answer, Kind
from bal_desktop.store.questions import QuestionRecord

MIN_POOLED = 5


class Feedback(NamedTuple):
    answers: int
    matched: int
    controls: int
    """Since the feedback before."""
    overall: Estimate
    """Over all feedback so far. An image counts once, by its first answer."""


def give_feedback(state: State) -> None:
    """Between batches: log the controls not yet reported, if there are enough to pool."""
    log, questions = state.log, state.batches.questions
    reported = {answer.question for event in log.feedback for answer in event.controls}
    # Declining to name a class is not a mistake.
    declined = {NoClass.UNSURE, NoClass.UNUSABLE} - set(state.settings.classes)
    against_references, reference = state.pool.has_references, state.pool.reference
    discarded = log.discarded
    due = [
        answer.order
        for key in sorted(state.batches.controls - reported)
        if (answer := log.standing.get(key))
        and answer.expert == log.expert
        and answer.value not in declined
        and log.was_blind(answer, questions[key].image)
        and answer.order not in discarded
        and (reference[questions[key].image] >= 0) == against_references
    ]
    if len(due) >= MIN_POOLED:
        log.record(Kind.FEEDBACK, value=" ".join(map(str, sorted(due))))


def reported_controls(state: State, expert: str) -> Iterator[tuple[int, list[tuple[QuestionRecord, Answer]]]]:
    """Each feedback's count of answers, with those of its controls that have not been discarded or retired since."""
    discarded = state.log.discarded
    for event in state.log.feedback:
        if event.expert == expert:
            told = ((state.batches.questions[answer.question], answer) for answer in event.controls)
            yield (
                event.answers_so_far,
                [
                    (question, answer)
                    for question, answer in told
                    if answer.order not in discarded and question.image not in state.log.retired
                ],
            )


def known_class(state: State, question: QuestionRecord) -> str | None:
    """A reference may have been corrected since the control was asked."""
    reference = state.pool.reference[question.image]
    return state.settings.classes[reference] if reference >= 0 else question.expected


def feedback_so_far(state: State, expert: str) -> list[Feedback]:
    first_matched: dict[int, bool] = {}
    feedback = []
    against_references = state.pool.has_references
    for answers, controls in reported_controls(state, expert):
        matches = [
            (question.image, answer.value == known_class(state, question))
            for question, answer in controls
            if (state.pool.reference[question.image] >= 0) == against_references
        ]
        for image, matched in matches:
            first_matched.setdefault(image, matched)
        if matches and len(first_matched) >= MIN_POOLED:
            overall = proportion(sum(first_matched.values()), len(first_matched))
            feedback.append(Feedback(answers, sum(matched for _, matched in matches), len(matches), overall))
    return feedback
