"""Opening the database safely, and turning SQLite's failures into messages."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from bal_desktop.errors import InputError, StorageError, StudyDamagedError, StudyInUseError
from bal_desktop.store import journal
from bal_desktop.store.backups import Backups, is_sound
from bal_desktop.store.schema import APPLICATION_ID, BACKUPS, FILE_NAME, FORMAT_VERSION, SCHEMA

BUSY_SECONDS = 10


def is_study(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file() or (folder / BACKUPS / journal.FILE).is_file()


def require_study(folder: Path) -> None:
    if not is_study(folder):
        raise InputError(f"{folder} is not a study: it holds no {FILE_NAME}. Choose a study's folder, or start one.")


class Database:
    def __init__(self, connection: sqlite3.Connection, folder: Path | None = None) -> None:
        """Only the writer of a study's file has its `folder`."""
        self._connection, self._in_transaction = connection, False
        self._folder, self._backups = folder, Backups(folder) if folder else None
        self._opened_at = connection.execute("PRAGMA data_version").fetchone()
        connection.execute("PRAGMA foreign_keys = ON")

    @classmethod
    def blank(cls) -> Self:
        """A new study in memory, so that it reaches the disk complete or not at all."""
        connection = sqlite3.connect(":memory:")
        connection.executescript(SCHEMA)
        return cls(connection)

    @classmethod
    def open(cls, folder: Path, *, detached: bool = False) -> Self:
        """With `detached`, work on a copy in memory, which leaves the file to its writer."""
        if not (folder / FILE_NAME).is_file():
            raise damaged()
        with _explained("read"):
            connection = sqlite3.connect(folder / FILE_NAME, timeout=BUSY_SECONDS, check_same_thread=False)
            try:
                _check_format(connection)
            except BaseException:
                connection.close()
                raise
            if detached:
                with closing(connection):
                    copy = sqlite3.connect(":memory:", check_same_thread=False)
                    connection.backup(copy)
                return cls(copy)
            # The rollback journal stays, as WAL does not work on network shares.
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("PRAGMA fullfsync = ON")
            return cls(connection, folder)

    def rows(self, query: str) -> list[Any]:
        with _explained("read"):
            return self._connection.execute(query).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One inside another joins it."""
        if self._in_transaction:
            yield self._connection
            return
        self._in_transaction = True
        try:
            with _explained("saved"), self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                # The last guard, for when the lock was taken over or a share did not pass it on.
                if self._connection.execute("PRAGMA data_version").fetchone() != self._opened_at:
                    raise StudyInUseError(
                        "Another computer or program has since written to this study. Close it here, and open it again."
                    )
                yield self._connection
        finally:
            self._in_transaction = False

    def settings(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self.rows("SELECT name, value FROM settings")}

    def save_settings(self, settings: Mapping[str, object]) -> None:
        with self.transaction() as sql:
            rows = [(name, json.dumps(value)) for name, value in settings.items()]
            sql.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)
        self.note_change()

    def copy_event(self, event: int) -> None:
        """Into the journal."""
        if self._folder and self._backups:
            with suppress(sqlite3.Error):
                journal.append_entry(self._folder / BACKUPS, self._entry(event))
            if not self._in_transaction:
                self._backups.note_event()

    def note_change(self) -> None:
        if self._backups:
            self._backups.note_change()

    def back_up_now(self) -> None:
        if self._backups:
            self._backups.finish()

    def _entry(self, event: int) -> dict[str, Any]:
        cursor = self._connection.execute("SELECT * FROM events WHERE id = ?", (event,))
        entry = dict(zip([column[0] for column in cursor.description], cursor.fetchone(), strict=True))
        if entry["question"]:
            entry["image"], entry["sha256"], *question, prediction = self._connection.execute(
                "SELECT last_path, sha256, questions.* FROM questions JOIN images ON image = images.id "
                "WHERE questions.id = ?",
                (entry["question"],),
            ).fetchone()
            entry["question"] = [*question, (prediction or b"").hex()]
        return entry

    def to_bytes(self) -> bytes:
        return self._connection.serialize()

    def close(self) -> None:
        self.back_up_now()
        self._connection.close()


def _check_format(connection: sqlite3.Connection) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise damaged()
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise StorageError(
            f"This study was saved by a newer BAL Desktop (format {version}; this one reads {FORMAT_VERSION}). "
            "Update the program to open it."
        )
    if not is_sound(connection):
        raise damaged()


def damaged() -> StudyDamagedError:
    return StudyDamagedError(
        f"The study's file {FILE_NAME} is damaged. It can be restored from its backups (bal-desktop repair), "
        "and the damaged file is kept."
    )


@contextmanager
def _explained(action: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.OperationalError as error:
        raise StorageError(
            f"The study could not be {action}: {error}. Check that its disk is connected, writable and not full, "
            "then try again."
        ) from error
    except sqlite3.DatabaseError as error:
        raise damaged() from error
