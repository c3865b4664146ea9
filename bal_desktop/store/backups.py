"""Rolling copies of the database, made beside the work."""

import logging
import os
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

from bal_desktop.store.access import like_its_folder, make_folder
from bal_desktop.store.schema import BACKUPS, FILE_NAME

KEPT = 3
EVENTS_APART, EVENTS_AFTER_A_CHANGE = 500, 20

log = logging.getLogger(__name__)


def backups_of(study: Path) -> list[Path]:
    """Newest first. They are numbered, as a clock can jump."""
    return sorted((study / BACKUPS).glob("study-[0-9]*.sqlite"), reverse=True)


def is_sound(connection: sqlite3.Connection) -> bool:
    try:
        return bool(connection.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        return False


def sound_copy(content: bytes) -> sqlite3.Connection | None:
    """In memory."""
    copy = sqlite3.connect(":memory:")
    with suppress(MemoryError, sqlite3.Error):
        copy.deserialize(content)
        if _is_a_study(copy):
            return copy
    copy.close()
    return None


class Backups:
    """The journal holds every event since the last one, so they need not be frequent."""

    def __init__(self, study: Path) -> None:
        self._study = study
        self._thread: threading.Thread | None = None
        self._events, self._changed, self._has_one = 0, False, bool(backups_of(study))

    def note_event(self) -> None:
        self._events += 1
        due = not self._has_one or self._events >= (EVENTS_AFTER_A_CHANGE if self._changed else EVENTS_APART)
        if due and not (self._thread and self._thread.is_alive()):
            self._start()

    def note_change(self) -> None:
        """Of something that the journal does not hold, such as the images or the references."""
        self._changed = True

    def finish(self) -> None:
        self._wait()
        if self._changed or self._events:
            self._start()
            self._wait()

    def _start(self) -> None:
        self._events, self._changed, self._has_one = 0, False, True
        self._thread = threading.Thread(target=back_up, args=(self._study,))
        self._thread.start()

    def _wait(self) -> None:
        if self._thread:
            self._thread.join()


def back_up(study: Path) -> None:
    folder, earlier = study / BACKUPS, backups_of(study)
    draft = folder / "unfinished"
    try:
        make_folder(folder)
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(study / FILE_NAME)) as source, closing(sqlite3.connect(draft)) as copy:
            copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            # In one step, during which an answer waits. In several, each answer would start it again.
            source.backup(copy, progress=_unless_busy)
            if not _is_a_study(copy):
                raise sqlite3.DatabaseError
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        like_its_folder(draft)
        number = int(earlier[0].stem.removeprefix("study-")) + 1 if earlier else 1
        draft.replace(folder / f"study-{number:08}.sqlite")
        for old in earlier[KEPT - 1 :]:
            old.unlink()
    except (OSError, ValueError, sqlite3.Error):
        log.warning("No backup could be made; the earlier ones stay", exc_info=True)


def _unless_busy(status: int, left: int, total: int) -> None:
    """SQLite has already waited five seconds by now, and Python would try for ever."""
    if status == sqlite3.SQLITE_BUSY:
        raise sqlite3.OperationalError


def _is_a_study(connection: sqlite3.Connection) -> bool:
    return is_sound(connection) and connection.execute("SELECT * FROM settings").fetchone() is not None
