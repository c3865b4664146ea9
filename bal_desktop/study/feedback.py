"""Telling the expert how the controls went, in steps that give none away."""

from collections import defaultdict
from typing import NamedTuple

from bal_desktop.evaluation import MIN_CASES, Estimate, proportion
from bal_desktop.store.batches import Role
from bal_desktop.store.catalogue import FactKind
from bal_desktop.store.log import Kind
from bal_desktop.study.classes import NoClass
from bal_desktop.study.state import State

MIN_POOLED = 5


class Feedback(NamedTuple):
    answers: int
    matched: int
    controls: int
    """Since the feedback before."""
    overall: Estimate
    """Over all feedback so far. An image is one case however often it was asked."""


def has_references(state: State) -> bool:
    """Whether controls measure proficiency. Otherwise they measure consistency with earlier answers."""
    waiting = sum(FactKind.REFERENCE in facts for facts in state.catalogue.waiting.values())
    return int((state.pool.reference >= 0).sum()) + waiting >= MIN_CASES


def give_feedback(state: State) -> None:
    """Between batches: log the controls not yet reported, if there are enough to pool."""
    log, questions = state.log, state.batches.questions
    reported = {answer.question for event in log.feedback for answer in event.controls}
    # Declining to name a class is not a mistake.
    declined = {NoClass.UNSURE, NoClass.UNUSABLE} - set(state.settings.classes)
    against_references, reference = has_references(state), state.pool.reference
    due = [
        answer.order
        for key, answer in log.standing.items()
        if questions[key].role == Role.CONTROL
        and key not in reported
        and answer.expert == log.expert
        and answer.value not in declined
        and (reference[questions[key].image] >= 0) == against_references
    ]
    if len(due) >= MIN_POOLED:
        log.record(Kind.FEEDBACK, value=" ".join(map(str, due)))


def feedback_so_far(state: State, expert: str) -> list[Feedback]:
    outcomes: dict[int, list[bool]] = defaultdict(list)
    feedback = []
    for event in state.log.feedback:
        if event.expert != expert:
            continue
        matched = 0
        for answer in event.controls:
            question = state.batches.questions[answer.question]
            outcomes[question.image].append(answer.value == question.expected)
            matched += answer.value == question.expected
        overall = proportion(sum(sum(found) / len(found) for found in outcomes.values()), len(outcomes))
        feedback.append(Feedback(event.answers_so_far, matched, len(event.controls), overall))
    return feedback
