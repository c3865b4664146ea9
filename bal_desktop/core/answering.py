"""Writing an answer to the log, and telling a correction from one more answer."""

import math
from collections.abc import Mapping
from numbers import Real

import numpy as np

from bal_desktop.core import blinding, sittings
from bal_desktop.core.classes import checked_answer
from bal_desktop.core.fields import checked_values
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.store.events import Answered, FieldValue
from bal_desktop.store.log import AnswerLog
from bal_desktop.store.questions import QuestionRecord, Reason, Role
from bal_desktop.store.records import Answer


def record_answer(
    state: State,
    question: QuestionRecord,
    answer: str,
    seconds: float | None,
    fields: Mapping[str, object] | None,
    *,
    whole_case: bool,
) -> None:
    """Check an answer and log it.

    It corrects the reader's other answers on the case if they reopened the question to change it, or if they asked for
    the image after seeing its label. Otherwise those answers could outvote it.
    """
    log = state.log
    value, values = checked(state, answer, fields)
    seconds = checked_seconds(seconds)
    sitting = sittings.current_sitting(state, seconds)
    blind = blinding.is_blind(log, question.image)

    before = log.standing(question.id)
    if before:
        is_deliberate = before.value != value or bool(before.replaces) or before.order in log.replaced
    else:
        is_deliberate = question.reason == Reason.REQUESTED and not blind
    at_odds = answers_at_odds(state, question.image, value) if is_deliberate else []
    replaces = [earlier.id for earlier in at_odds if earlier.question != question.id]
    event = Answered(value, seconds, sitting, blind, fields=values, whole_case=bool(whole_case), replaces=replaces)
    log.record(event, target=question.key)


def checked(state: State, answer: str, fields: Mapping[str, object] | None) -> tuple[str, dict[str, FieldValue]]:
    """Return an answer and its fields as they are saved, or raise `InputError`."""
    classes = state.settings.classes
    value = checked_answer(classes, answer)
    return value, checked_values(state.settings.recorded_fields, classes, value, fields)


def answers_at_odds(state: State, image: int, value: str) -> list[Answer]:
    """Return the present reader's standing answers on an image's case that say something else than `value`.

    A reference gives none once the reader may have seen its diagnosis, or they could correct their misses away.
    """
    log = state.log
    pool = state.pool
    snapshot = state.snapshot()
    history = snapshot.history
    views = pool.lesion == pool.lesion[image]
    if any(blinding.may_know_diagnosis(state, view) for view in np.flatnonzero(views & (pool.reference >= 0)).tolist()):
        return []
    own = history.order[history.answered & views[history.image] & (history.expert == snapshot.expert)]
    return [answer for answer in map(log.answer, own.tolist()) if answer.value != value]


def answers_to_weigh(state: State, image: int, *, is_correction: bool) -> list[Answer]:
    """Return the answers on an image's case that a decision now would settle.

    A correction settles none, unless its reader has no answer of their own to correct and so decides the case.
    """
    snapshot = state.snapshot()
    history = snapshot.history
    lesion = state.pool.lesion
    case = history.take(history.answered & (lesion[history.image] == lesion[image]))
    if is_correction and ((case.expert == snapshot.expert) & ~case.has_role(Role.REVIEW)).any():
        return []
    return [state.log.answer(order) for order in case.order.tolist()]


def last_word(log: AnswerLog, question: int) -> Answer | None:
    """Return a question's standing answer, or the correction that has taken its place."""
    answer = log.standing(question)
    replaced = log.replaced
    while answer and answer.order in replaced:
        answer = replaced[answer.order]
    return answer


def checked_seconds(seconds: object) -> float | None:
    """Return the time that an answer took, or raise `InputError`."""
    if seconds is None:
        return None
    if not (isinstance(seconds, Real) and 0 <= float(seconds) < math.inf):
        raise InputError(f"seconds must be 0 or more, not {seconds}.")
    return float(seconds)
