"""Reading the folder that is to be merged. It is outside input: it is checked first, and never changed."""

import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from bal_desktop.colleagues.dispatch import Dispatch, class_changes
from bal_desktop.core.answering import checked_seconds
from bal_desktop.core.classes import MAX_NAME, checked_classes
from bal_desktop.core.fields import ANSWER_COLUMNS, FOLLOW_UP_COLUMNS, MAX_FIELDS, MAX_OPTIONS, MAX_TEXT
from bal_desktop.core.settings import SENT_IMAGES, Settings, checked_reader_name
from bal_desktop.core.state import State
from bal_desktop.errors import InputError, StudyDamagedError
from bal_desktop.images.finding import MAX_FILES
from bal_desktop.images.formats import MAX_BYTES
from bal_desktop.progress import Progress, Stage
from bal_desktop.store import events
from bal_desktop.store.backups import backups_of
from bal_desktop.store.database import require_study
from bal_desktop.store.journal import Journal
from bal_desktop.store.questions import QuestionRecord
from bal_desktop.store.recovery import open_database
from bal_desktop.store.schema import FILE_NAME
from bal_desktop.store.timeline import Timeline

MAX_NOTE = 100_000
MAX_TURN = 3
MAX_PROBABILITY = 1.5
"""It can pass 1 a little, as a class that is added gets a small share on top of the others."""
_SELECT_PATHS = "SELECT path FROM files UNION SELECT last_path FROM images"
_WRONG_VALUES = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


class OtherStudy(NamedTuple):
    """Another folder's study, in memory and checked. It belongs to no thread."""

    state: State
    timeline: Timeline
    dispatch: Dispatch | None
    """It is there if the folder is a sent one."""


def read_other_study(folder: Path, progress: Progress) -> OtherStudy:
    """Read a study with all that its journal and backups can add, or raise `InputError`. No image is opened."""
    require_study(folder)
    progress(Stage.MERGING, 0, 0)
    for file in (folder / FILE_NAME, Journal(folder).file, *backups_of(folder)):
        _check_file(folder, file)
    try:
        database, recovery = open_database(folder, partial(State, folder), read_only=True)
        with closing(database):
            state = State(folder, database, recovery)
            paths = [path for (path,) in database.rows(_SELECT_PATHS)]
    except StudyDamagedError as error:
        # As it is, that error would have the user restore their own study.
        raise InputError(f"The study in {folder} is damaged. Open it to restore it, and then merge it.") from error

    if state.settings.is_sent:
        _check_sent_files(folder, progress)
    with refusing_wrong_values(folder):
        if state.settings.is_sent:
            _check_sent_paths(state.settings, paths)
        _check_contents(state, progress)
        return OtherStudy(state, _checked_timeline(state), _checked_dispatch(state.settings))


@contextmanager
def refusing_wrong_values(folder: Path) -> Iterator[None]:
    """Turn the failures that only a value from that folder can cause into one `InputError`."""
    try:
        yield
    except _WRONG_VALUES as error:
        reason = error.message if isinstance(error, InputError) else "It holds values that this program never writes."
        raise InputError(f"{folder} cannot be merged, and nothing was changed. {reason}") from error


def _check_file(folder: Path, file: Path) -> None:
    name = file.relative_to(folder).as_posix()
    if not Path(os.path.realpath(file)).is_relative_to(os.path.realpath(folder)):
        raise InputError(f"{folder} cannot be merged: {name} is a link that leads out of it.")
    if not file.exists() or file.is_dir():
        return
    status = file.stat()
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
        raise InputError(
            f"{folder} cannot be merged: {name} is not an ordinary file of at most {MAX_BYTES // 10**9} GB."
        )


def _check_sent_files(folder: Path, progress: Progress) -> None:
    """Check that a sent folder is still complete in itself. A copy of a study may keep its images anywhere."""
    for count, file in enumerate(folder.rglob("*")):
        if count > MAX_FILES:
            raise InputError(f"{folder} cannot be merged: it holds more than {MAX_FILES:,} files.")
        if count % 1000 == 0:
            progress(Stage.MERGING, 0, 0)
        _check_file(folder, file)


def _check_sent_paths(settings: Settings, paths: Sequence[str]) -> None:
    named = [settings.images, settings.images_from_study, *settings.more_images, settings.cache or SENT_IMAGES]
    # Read in this way, a path has the separators and the roots of every system.
    for path in map(PureWindowsPath, [*named, *paths]):
        _require(not path.anchor and ".." not in path.parts, f"the path {path.as_posix()} leads out of it")


def _check_contents(state: State, progress: Progress) -> None:
    """Check all that a merge may copy. Events are final, so a wrong value could never be taken out again."""
    checked_classes(state.settings.classes)
    for change in class_changes(state.log.events).values():
        checked_classes(change.changes["classes"][0])
    for reader in (*state.log.experts, state.settings.expert):
        _require(reader == checked_reader_name(reader) != "", "a reader's name is wrong")
    for question in state.questions.by_id.values():
        _check_question(question, len(state.settings.classes))
    for done, event in enumerate(state.log.events):
        if done % 1000 == 0:
            progress(Stage.MERGING, done, len(state.log.events))
        _require(event.author in state.log.experts or not event.author, "an event has an unknown author")
        _require(datetime.fromisoformat(event.time).tzinfo is not None, "a time has no zone")
        match body := event.body:
            case events.Answered():
                checked_seconds(body.seconds)
                _require(isinstance(body.blind, bool), "an answer is wrong")
                _check_answer(body)
            case events.Decided():
                _check_answer(body)
            case events.Noted():
                _require(_is_text(body.text, MAX_NOTE), f"a note is not a text of at most {MAX_NOTE:,} characters")
    state.index.history()  # Every answer is one that the study allows.


def _checked_timeline(state: State) -> Timeline:
    timeline = Timeline(state.log.events)
    _require(all(_is_text(timeline.origin(event_id), MAX_TEXT) for event_id in timeline.moments), "an id is wrong")
    return timeline


def _checked_dispatch(settings: Settings) -> Dispatch | None:
    if settings.sent is None:
        return None
    dispatch = Dispatch(**settings.sent)
    _require(
        all(_is_text(text, MAX_NAME) for text in (dispatch.reader, *dispatch.class_changes)), "its sender is wrong"
    )
    return dispatch


def _check_question(question: QuestionRecord, classes: int) -> None:
    numbers = (question.batch, question.position, question.turn, question.rank or 0)
    is_sound = all(isinstance(number, int) and number >= 0 for number in numbers) and question.turn <= MAX_TURN
    _require(is_sound and _is_text(question.strategy or "", MAX_TEXT), "a question is wrong")
    if question.prediction is not None:
        is_wrong = (question.prediction < 0).any() or (question.prediction > MAX_PROBABILITY).any()
        _require(len(question.prediction) == classes and not is_wrong, "a prediction is wrong")


def _check_answer(answer: events.Answered | events.Decided) -> None:
    _require(isinstance(answer.whole_case, bool), "an answer is wrong")
    _require(
        isinstance(answer.fields, Mapping) and len(answer.fields) <= MAX_FIELDS + 1, "an answer has too many fields"
    )
    for name, value in answer.fields.items():
        is_free = name not in (*ANSWER_COLUMNS, *FOLLOW_UP_COLUMNS)
        _require(is_free and _is_text(name, MAX_NAME), "a field's name is wrong")
        texts = value if isinstance(value, list) else [value]
        is_sound = len(texts) <= MAX_OPTIONS and all(_is_text(text, MAX_TEXT) for text in texts)
        _require(is_sound, f"the field “{name}” is not a text of at most {MAX_TEXT:,} characters")


def _is_text(value: object, longest: int) -> bool:
    return isinstance(value, str) and len(value) <= longest and value.encode(errors="replace").decode() == value


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise InputError(f"{otherwise[0].upper()}{otherwise[1:]}.")
