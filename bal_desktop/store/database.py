"""Opening the database safely, and turning SQLite's failures into messages."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

from bal_desktop.errors import InputError, StorageError
from bal_desktop.store.schema import APPLICATION_ID, FILE_NAME, FORMAT_VERSION, SCHEMA

BUSY_SECONDS = 10


def is_study(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()


def require_study(folder: Path) -> None:
    if not is_study(folder):
        raise InputError(f"{folder} is not a study: it holds no {FILE_NAME}. Choose a study's folder, or start one.")


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._in_transaction = connection, False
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
        with _explained("read"):
            connection = sqlite3.connect(folder / FILE_NAME, timeout=BUSY_SECONDS, check_same_thread=False)
            try:
                _check_format(connection, folder)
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
            return cls(connection)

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
                yield self._connection
        finally:
            self._in_transaction = False

    def settings(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self.rows("SELECT name, value FROM settings")}

    def save_settings(self, settings: Mapping[str, object]) -> None:
        with self.transaction() as sql:
            rows = [(name, json.dumps(value)) for name, value in settings.items()]
            sql.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)

    def to_bytes(self) -> bytes:
        return self._connection.serialize()

    def close(self) -> None:
        self._connection.close()


def _check_format(connection: sqlite3.Connection, folder: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise StorageError(f"{folder / FILE_NAME} is damaged or is not a study. Restore it from a backup.")
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise StorageError(
            f"This study was saved by a newer BAL Desktop (format {version}; this one reads {FORMAT_VERSION}). "
            "Update the program to open it."
        )


@contextmanager
def _explained(action: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.DatabaseError as error:
        remedy = (
            "Check that its disk is connected, writable and not full, then try again."
            if isinstance(error, sqlite3.OperationalError)
            else f"Keep a copy of {FILE_NAME}, and restore it from a backup."
        )
        raise StorageError(f"The study could not be {action}: {error}. {remedy}") from error
