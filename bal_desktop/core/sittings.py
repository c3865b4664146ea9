"""Who is answering, and whether they have rested."""

from datetime import datetime
from numbers import Real

from bal_desktop.core.settings import checked_reader_name
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.store.events import SittingBegan
from bal_desktop.store.log import AnswerLog

REST_SECONDS = 600
SHORTEST_BREAK_SECONDS = 60
"""A break that the reader takes on purpose is a rest much sooner than a pause is."""


def begin_sitting(
    state: State, expert: str | None = None, only_disputed: bool | None = None, overlap: float | None = None
) -> None:
    """Log a new sitting. What is not given stays as it was, except that another reader starts with the whole pool."""
    log = state.log
    name = as_known(log, checked_reader_name(expert or "") or log.expert or state.settings.expert)
    if overlap is not None and not (isinstance(overlap, Real) and 0 <= overlap <= 1):
        raise InputError(f"The overlap is a share from 0 to 1, not {overlap!r}.")
    if only_disputed and overlap:
        raise InputError("A reader gets either the disputed cases or a share of all, not both.")
    if only_disputed is None and overlap is None and name == log.expert:
        only_disputed = log.only_disputed
        overlap = log.overlap
    log.record(SittingBegan(only_disputed=bool(only_disputed), overlap=float(overlap or 0)), author=name)


def as_known(log: AnswerLog, name: str) -> str:
    """Return a reader's name as it was first spelled. Upper and lower case do not make another person."""
    return next((known for known in log.experts if known.casefold() == name.casefold()), name)


def current_sitting(state: State, seconds: float | None = None) -> str:
    """Return the id of the sitting that an answer given now belongs to. After a long pause, that is a new one."""
    if has_rested(state.log, seconds):
        begin_sitting(state)
    return state.log.sitting_ids[state.log.sitting - 1]


def has_rested(log: AnswerLog, seconds: float | None = None) -> bool:
    """Return whether a break, a long pause, or an answer that took as long, has ended the sitting.

    Closing and reopening the study is no rest in itself.
    """
    if log.last_active is None:
        return True
    if log.break_began and _seconds_since(log.break_began) >= SHORTEST_BREAK_SECONDS:
        return True
    paused = _seconds_since(log.last_active)
    return max(paused, seconds or 0) >= REST_SECONDS and log.sitting_has_answers


def break_seconds(log: AnswerLog) -> float | None:
    """Return how long the reader's break has lasted, or None if they are not taking one."""
    return None if log.break_began is None else _seconds_since(log.break_began)


def _seconds_since(time: str) -> float:
    # By the wall clock, which goes on while the computer sleeps.
    return (datetime.now().astimezone() - datetime.fromisoformat(time)).total_seconds()
