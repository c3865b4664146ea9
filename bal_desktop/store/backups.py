"""Rolling copies of the database, made beside the work."""

import logging
import os
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

from bal_desktop.store.access import inherit_permissions, make_folder
from bal_desktop.store.schema import BACKUPS, FILE_NAME

KEPT = 3
EVENTS_APART = 500
EVENTS_AFTER_A_CHANGE = 20

log = logging.getLogger(__name__)


def backups_of(study: Path) -> list[Path]:
    """List a study's backups, newest first. They are numbered, as a clock can jump."""
    # Exactly these names, and not the conflict copies that sync programs put beside them.
    return sorted((study / BACKUPS).glob(f"study-{'[0-9]' * 8}.sqlite"), reverse=True)


def connect_existing(file: Path, timeout: float = 5) -> sqlite3.Connection:
    """Connect to a database that must be there. A plain connection would leave an empty one in its place."""
    file.stat()
    return sqlite3.connect(file, timeout=timeout, check_same_thread=False)


def is_sound(connection: sqlite3.Connection) -> bool:
    """Return whether SQLite finds the database's pages in order."""
    try:
        return bool(connection.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        return False


def load_backup(file: Path) -> sqlite3.Connection | None:
    """Return a backup as a database in memory, or None if it is damaged or cannot be read."""
    copy = sqlite3.connect(":memory:", check_same_thread=False)
    with suppress(OSError, MemoryError, sqlite3.Error):
        copy.deserialize(file.read_bytes())
        if _is_a_study(copy):
            return copy
    copy.close()
    return None


class Backups:
    """Makes a backup when one is due. The journal holds every event, so they need not be frequent."""

    def __init__(self, study: Path) -> None:
        self._study = study
        self._thread: threading.Thread | None = None
        self._events = 0
        self._changed = False
        self._has_one = bool(backups_of(study))

    def note_event(self) -> None:
        """Count an event, and start a backup on another thread if one is due."""
        self._events += 1
        apart = EVENTS_AFTER_A_CHANGE if self._changed else EVENTS_APART
        due = self._events >= apart or not self._has_one
        running = self._thread is not None and self._thread.is_alive()
        if due and not running:
            self._start()

    def note_change(self) -> None:
        """Note a change that the journal does not hold, such as to the images or the references."""
        self._changed = True

    def finish(self) -> None:
        """Back up whatever the newest backup lacks, and wait until that is done."""
        self._wait()
        if self._changed or self._events:
            self._start()
            self._wait()

    def _start(self) -> None:
        self._events = 0
        self._changed = False
        self._has_one = True
        self._thread = threading.Thread(target=back_up, args=(self._study,))
        self._thread.start()

    def _wait(self) -> None:
        if self._thread:
            self._thread.join()


def back_up(study: Path) -> None:
    """Add a checked copy of the database to the backups, and drop the oldest. A failure is only logged."""
    folder = study / BACKUPS
    draft = folder / "unfinished"
    earlier = backups_of(study)
    try:
        make_folder(folder, parents=False)
        draft.unlink(missing_ok=True)
        with closing(connect_existing(study / FILE_NAME)) as source, closing(sqlite3.connect(draft)) as copy:
            copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            # In one step, during which an answer waits. In several, each answer would start it again.
            source.backup(copy, progress=fail_if_busy)
            if not _is_a_study(copy):
                raise sqlite3.DatabaseError
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        inherit_permissions(draft)
        number = int(earlier[0].stem.removeprefix("study-")) + 1 if earlier else 1
        draft.replace(folder / f"study-{number:08}.sqlite")
        for old in earlier[KEPT - 1 :]:
            old.unlink()
    except (OSError, ValueError, sqlite3.Error):
        log.warning("No backup could be made; the earlier ones stay", exc_info=True)


def fail_if_busy(status: int, left: int, total: int) -> None:
    """Stop a copy that is locked out. SQLite has already waited by then, and Python would try for ever."""
    if status == sqlite3.SQLITE_BUSY:
        raise sqlite3.OperationalError("database is locked")


def _is_a_study(connection: sqlite3.Connection) -> bool:
    return is_sound(connection) and connection.execute("SELECT name FROM settings").fetchone() is not None
