"""Each reader's first blind answer on each case, and how the case came to be put to them."""

from collections import defaultdict
from enum import StrEnum
from typing import NamedTuple

from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.store.questions import QuestionRecord, Reason, Role
from bal_desktop.store.records import Answer


class Sample(StrEnum):
    """How a case came to be read. If that differs between its readers, the later member holds."""

    RANDOM = "random"
    """It is a check, so it was drawn at random from the pool."""
    CHOSEN = "chosen"
    """It came up in labelling, where the model chooses most cases, or somebody asked for it."""
    DISPUTED = "disputed"
    CONTROLS = "controls"


class FirstAnswer(NamedTuple):
    """What a reader said on first meeting a case."""

    answer: Answer
    sample: Sample


FirstAnswers = dict[str, dict[int, FirstAnswer]]
"""By reader, in the order of their first answers, and then by lesion."""


def first_blind_answers(state: State, snapshot: Snapshot) -> FirstAnswers:
    """Find them among the answers that count in a snapshot. A case that a reader first met unblinded is left out."""
    history = snapshot.history
    lesion_of = snapshot.pool.lesion.tolist()
    is_check = snapshot.pool.same_lesion(snapshot.checks).tolist()
    # The blind answer holds even if its question was answered again with the others' answers in view.
    last_blind = {answer.question: answer for answer in state.log.accepted if answer.blind}

    met: dict[str, dict[int, Answer]] = defaultdict(dict)
    for order in history.order[history.answered].tolist():
        answer = state.log.answer(order)
        lesion = lesion_of[state.questions.by_id[answer.question].image]
        met[answer.expert].setdefault(lesion, answer if answer.blind else last_blind.get(answer.question, answer))

    first_answers: FirstAnswers = {}
    for reader, answers in met.items():
        questions = {lesion: state.questions.by_id[answer.question] for lesion, answer in answers.items()}
        # Once some of a reader's checks were singled out for them, the rest are no random sample either.
        has_fair_checks = not any(is_check[lesion] and _singled_out(own) for lesion, own in questions.items())
        first_answers[reader] = {
            lesion: FirstAnswer(answer, _sample_of(questions[lesion], is_check[lesion] and has_fair_checks))
            for lesion, answer in answers.items()
            if answer.blind
        }
    return {reader: own for reader, own in first_answers.items() if own}


def _singled_out(question: QuestionRecord) -> bool:
    return question.reason in (Reason.SECOND_OPINION, Reason.REQUESTED)


def _sample_of(question: QuestionRecord, is_fair_check: bool) -> Sample:
    if question.role == Role.CONTROL:
        return Sample.CONTROLS
    if question.reason == Reason.SECOND_OPINION:
        return Sample.DISPUTED
    return Sample.RANDOM if is_fair_check else Sample.CHOSEN
