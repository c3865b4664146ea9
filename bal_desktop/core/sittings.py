"""Who is answering, and whether they have rested."""

from datetime import datetime

from bal_desktop.core.settings import checked_reader_name
from bal_desktop.core.state import State
from bal_desktop.store.events import SittingBegan
from bal_desktop.store.log import AnswerLog

REST_SECONDS = 600


def begin_sitting(state: State, expert: str | None = None, only_disputed: bool | None = None) -> None:
    """Log a new sitting. What is not given stays as it was, except that another reader starts with the whole pool."""
    log = state.log
    typed = checked_reader_name(expert or "") or log.expert or state.settings.expert
    name = next((known for known in log.experts if known.casefold() == typed.casefold()), typed)
    if only_disputed is None:
        only_disputed = log.only_disputed and name == log.expert
    log.record(SittingBegan(only_disputed=bool(only_disputed)), author=name)


def current_sitting(state: State, seconds: float | None = None) -> str:
    """Return the id of the sitting that an answer given now belongs to. After a long pause, that is a new one."""
    if has_rested(state.log, seconds):
        begin_sitting(state)
    return state.log.sitting_ids[-1]


def has_rested(log: AnswerLog, seconds: float | None = None) -> bool:
    """Return whether a long pause, or an answer that took as long, has ended the sitting.

    Closing and reopening the study is no rest in itself.
    """
    if log.last_active is None:
        return True
    paused = (datetime.now().astimezone() - datetime.fromisoformat(log.last_active)).total_seconds()
    just_begun = not log.answers or log.answers[-1].sitting != log.sitting
    return max(paused, seconds or 0) >= REST_SECONDS and not just_begun
