"""Who is answering, and whether they have rested."""

import json
from datetime import datetime

from bal_desktop.errors import InputError
from bal_desktop.store.log import AnswerLog, Kind

DEFAULT_EXPERT = "Expert"
REST_SECONDS = 600
MAX_NAME = 80


def begin_sitting(log: AnswerLog, expert: str | None, only_disputed: bool | None) -> None:
    """What is not given stays as it was, except that another expert starts with the whole pool."""
    name = " ".join((expert or "").split()) or log.expert or DEFAULT_EXPERT
    if len(name) > MAX_NAME or not name.isprintable():
        raise InputError(f"A reader's name must be plain text of at most {MAX_NAME} characters.")
    name = next((known for known in log.experts if known.casefold() == name.casefold()), name)
    if only_disputed is None:
        only_disputed = log.only_disputed and name == log.expert
    log.record(Kind.SITTING, value=json.dumps([name, only_disputed]))


def rest_if_paused(log: AnswerLog, seconds: float | None = None) -> None:
    if has_rested(log, seconds):
        begin_sitting(log, None, None)


def has_rested(log: AnswerLog, seconds: float | None = None) -> bool:
    """Whether a long pause has ended the sitting. Closing and reopening the study is no rest in itself."""
    if log.last_active is None:
        return True
    paused = (datetime.now().astimezone() - datetime.fromisoformat(log.last_active)).total_seconds()
    just_begun = not log.answers or log.answers[-1].sitting != log.sitting
    return max(paused, seconds or 0) >= REST_SECONDS and not just_begun
