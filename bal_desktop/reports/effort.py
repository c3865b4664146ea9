"""Who answered, when and for how long, and why the cases were put to them."""

from collections import Counter, defaultdict
from typing import NamedTuple

from bal_desktop.core.state import State
from bal_desktop.store.questions import Reason, Role
from bal_desktop.store.records import Answer

MAX_SECONDS = 300
"""An answer counts as this long at most, as the reader has then most likely left the desk."""


class ReaderEffort(NamedTuple):
    """One reader's work, whatever became of their answers."""

    answers: int
    cases: int
    sittings: int
    seconds: float | None
    """None if none of their answers was timed."""
    first_day: str
    last_day: str


def reader_names(state: State) -> list[str]:
    """Return everybody who has answered or decided, in the order of their first answers. Reports number them so."""
    return list(dict.fromkeys(answer.expert for answer in state.log.accepted))


def efforts_of(state: State) -> list[ReaderEffort]:
    """Sum up each reader's answers and decisions, in the order of `reader_names`."""
    by_reader: dict[str, list[Answer]] = defaultdict(list)
    for answer in state.log.accepted:
        by_reader[answer.expert].append(answer)
    return [_effort(state, answers) for answers in by_reader.values()]


def count_questions(state: State) -> Counter[tuple[Role, Reason | None]]:
    """Count the answers that count, by the role and the reason of their questions."""
    history = state.snapshot().history
    questions = (state.questions.by_id[question] for question in history.question[history.answered].tolist())
    return Counter((question.role, question.reason) for question in questions)


def _effort(state: State, answers: list[Answer]) -> ReaderEffort:
    questions = {state.questions.by_id[answer.question] for answer in answers if state.log.stands[answer.order - 1]}
    images = [question.image for question in questions]
    seconds = [min(answer.seconds, MAX_SECONDS) for answer in answers if answer.seconds is not None]
    days = [answer.time[: len("YYYY-MM-DD")] for answer in answers]
    return ReaderEffort(
        answers=sum(question.role != Role.REVIEW for question in questions),
        cases=len(set(state.pool.lesion[images].tolist())),
        sittings=len({answer.sitting for answer in answers}),
        seconds=sum(seconds) if seconds else None,
        first_day=min(days),
        last_day=max(days),
    )
