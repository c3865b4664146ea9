"""How much the present reader has done since they sat down, and how much is left of their target."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from bal_desktop.core.sittings import REST_SECONDS
from bal_desktop.store.log import AnswerLog
from bal_desktop.store.records import Answer, Target

LONGEST_BREAK_SECONDS = 3600
"""The count goes on across a break, and starts again after a longer pause."""
ANSWERS_FOR_PACE = 5


class Workload(NamedTuple):
    """The way to a reader's target. What is left is None without a target, or while their pace is unknown."""

    answers: int
    seconds: float
    """The time spent looking at those cases."""
    answers_left: int | None
    seconds_left: float | None
    is_reached: bool


class SittingSummary(NamedTuple):
    """What a reader did before they stopped."""

    answers: int
    seconds: float
    by_answer: dict[str, int]
    """How often each answer was given, the commonest first."""
    flagged: int


def workload(log: AnswerLog) -> Workload:
    """Count the answers since the reader sat down or set their target, and work out what is left of it."""
    since = max(log.stopped_after.get(log.expert, 0), log.target_set_after.get(log.expert, 0))
    answers = _latest_answers(log, since)
    count = len(answers)
    seconds = _seconds(answers)
    pace = seconds / count if count >= ANSWERS_FOR_PACE and seconds else None

    target = log.targets.get(log.expert, Target())
    if target.answers:
        answers_left = max(0, target.answers - count)
        return Workload(count, seconds, answers_left, pace and answers_left * pace, is_reached=answers_left == 0)
    if target.minutes:
        seconds_left = max(0.0, target.minutes * 60 - seconds)
        expected = round(seconds_left / pace) if pace else None
        return Workload(count, seconds, expected, seconds_left, is_reached=seconds_left == 0)
    return Workload(count, seconds, answers_left=None, seconds_left=None, is_reached=False)


def summarise_sitting(log: AnswerLog) -> SittingSummary:
    """Sum up the answers since the reader sat down, with any corrections."""
    answers = _latest_answers(log, since=log.stopped_after.get(log.expert, 0))
    replaced = log.replaced
    by_answer = Counter(replaced.get(answer.order, answer).value for answer in answers)
    flagged = sum(answer.question in log.flagged for answer in answers)
    return SittingSummary(len(answers), _seconds(answers), dict(by_answer.most_common()), flagged)


def _latest_answers(log: AnswerLog, since: int) -> list[Answer]:
    """Return the present reader's standing answers after the order `since`, back to their last long pause."""
    answers = []
    later = datetime.now().astimezone()
    for order in range(len(log.answers), since, -1):
        answer = log.answer(order)
        if answer.is_merged:
            continue
        time = datetime.fromisoformat(answer.time)
        if (later - time).total_seconds() > LONGEST_BREAK_SECONDS:
            break
        if answer.expert == log.expert and not answer.is_decision and log.stands[order - 1]:
            answers.append(answer)
            later = time
    return answers


def _seconds(answers: list[Answer]) -> float:
    # An image that stood on screen for that long was left there.
    return sum(answer.seconds for answer in answers if answer.seconds and answer.seconds < REST_SECONDS)
