"""Who is answering, and whether they have rested."""

import json
from datetime import datetime

from bal_desktop.core.settings import checked_name
from bal_desktop.core.state import State
from bal_desktop.store.log import AnswerLog, Kind

REST_SECONDS = 600


def begin_sitting(state: State, expert: str | None, only_disputed: bool | None) -> None:
    """What is not given stays as it was, except that another expert starts with the whole pool."""
    log = state.log
    name = checked_name(expert or "") or log.expert or state.settings.expert
    name = next((known for known in log.experts if known.casefold() == name.casefold()), name)
    if only_disputed is None:
        only_disputed = log.only_disputed and name == log.expert
    log.record(Kind.SITTING, value=json.dumps([name, only_disputed]))


def rest_if_paused(state: State, seconds: float | None = None) -> None:
    if has_rested(state.log, seconds):
        begin_sitting(state, None, None)


def has_rested(log: AnswerLog, seconds: float | None = None) -> bool:
    """Whether a long pause has ended the sitting. Closing and reopening the study is no rest in itself."""
    if log.last_active is None:
        return True
    paused = (datetime.now().astimezone() - datetime.fromisoformat(log.last_active)).total_seconds()
    just_begun = not log.answers or log.answers[-1].sitting != log.sitting
    return max(paused, seconds or 0) >= REST_SECONDS and not just_begun
