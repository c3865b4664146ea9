"""Rolling copies of the database, made beside the work."""

import logging
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path

from bal_desktop.atomic import write_whole
from bal_desktop.errors import StorageError
from bal_desktop.store.access import like_its_folder, make_folder
from bal_desktop.store.schema import BACKUPS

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
        if is_sound(copy) and copy.execute("SELECT * FROM settings").fetchone():
            return copy
    copy.close()
    return None


class Backups:
    """The journal holds every event since the last one, so they need not be frequent."""

    def __init__(self, study: Path, connection: sqlite3.Connection) -> None:
        self._study, self._connection = study, connection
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
        with suppress(sqlite3.Error, MemoryError):
            # Only the copy into memory happens here, which is quick, and cannot collide with an answer.
            self._thread = threading.Thread(target=back_up, args=(self._study, self._connection.serialize()))
            self._thread.start()

    def _wait(self) -> None:
        if self._thread:
            self._thread.join()


def back_up(study: Path, content: bytes) -> None:
    folder, earlier = study / BACKUPS, backups_of(study)
    try:
        if (copy := sound_copy(content)) is None:
            raise StorageError("The database is damaged.")
        copy.close()
        make_folder(folder)
        number = int(earlier[0].stem.removeprefix("study-")) + 1 if earlier else 1
        write_whole(file := folder / f"study-{number:08}.sqlite", content)
        like_its_folder(file)
        for old in (*earlier[KEPT - 1 :], *folder.glob(".*.part")):
            old.unlink()
    except (OSError, ValueError, StorageError):
        log.warning("No backup could be made; the earlier ones stay", exc_info=True)
