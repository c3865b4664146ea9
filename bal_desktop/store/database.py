"""Connecting to the database safely, writing in transactions, and turning SQLite's failures into messages."""

import copy
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from bal_desktop.errors import InputError, NewerStudyError, StorageError, StudyDamagedError, StudyInUseError
from bal_desktop.store.backups import Backups, connect_existing, fail_if_busy, is_sound
from bal_desktop.store.journal import Entry, Journal
from bal_desktop.store.schema import APPLICATION_ID, FILE_NAME, FORMAT_VERSION, SCHEMA

BUSY_SECONDS = 10
READ_ONLY = "The study was opened read-only."


def is_damage(error: sqlite3.Error) -> bool:
    """Return whether an error comes from a damaged file, rather than from a lock, the disk or a wrong call."""
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return primary_code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_study(folder: Path) -> bool:
    """Return whether a folder holds a study, be it a damaged one."""
    return (folder / FILE_NAME).is_file() or Journal(folder).file.is_file()


def require_study(folder: Path) -> None:
    """Raise `InputError` unless the folder holds a study."""
    if not is_study(folder):
        raise InputError(f"{folder} is not a study: it holds no {FILE_NAME}. Choose a study's folder, or start one.")


class Database:
    """An open database of the present format. Only the study's writer has the `folder`, and with it the backups."""

    def __init__(self, connection: sqlite3.Connection, folder: Path | None = None, *, refusal: str = "") -> None:
        self.refusal = refusal
        """Why nothing may be written, if that is so."""
        self.journal = Journal(folder) if folder else None
        self.commits = 0
        """How many transactions have reached the disk since opening."""
        self._connection = connection
        self._backups = Backups(folder) if folder else None
        self._on_commit: list[Callable[[], object]] | None = None
        self._data_version = connection.execute("PRAGMA data_version").fetchone()
        connection.execute("PRAGMA foreign_keys = ON")

    @classmethod
    def blank(cls, *, refusal: str = "") -> Self:
        """Create empty tables in memory, so that a new study reaches the disk complete or not at all."""
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        connection.executescript(SCHEMA)
        return cls(connection, refusal=refusal)

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Run a query, and return all its rows."""
        with explained("read"):
            return self._connection.execute(query, parameters).fetchall()

    def check_writable(self) -> None:
        """Raise `InputError` if the study is read-only or closed."""
        if self.refusal:
            raise InputError(f"{self.refusal} Open it again to change it.")

    @contextmanager
    def transaction(self, *, even_read_only: bool = False) -> Iterator[sqlite3.Connection]:
        """Write all of a block or none of it. One transaction inside another joins it.

        A read-only study is a copy in memory, and `even_read_only` lets a scan keep that copy true to the files.
        """
        if not (even_read_only and self.refusal == READ_ONLY):
            self.check_writable()
        if self._on_commit is not None:
            yield self._connection
            return
        callbacks: list[Callable[[], object]] = []
        self._on_commit = callbacks
        try:
            with explained("saved"), self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                self._check_sole_writer()
                yield self._connection
        finally:
            self._on_commit = None
        self.commits += 1
        for callback in callbacks:
            callback()

    def on_commit(self, callback: Callable[[], object]) -> None:
        """Call `callback` once the open transaction is on disk, and never if it fails."""
        assert self._on_commit is not None
        self._on_commit.append(callback)

    def note_event(self, entry: Entry) -> None:
        """Copy a committed event into the journal, and make a backup if one is due."""
        if self.journal and self._backups:
            self.journal.append([entry])
            self._backups.note_event()

    def note_change(self) -> None:
        """Note a change that only a backup can keep."""
        if self._backups:
            self._backups.note_change()

    def back_up_now(self) -> None:
        """Bring the backups up to date, and wait for that."""
        if self._backups:
            self._backups.finish()

    def to_bytes(self) -> bytes:
        """Return the content that the database would have as a file."""
        return self._connection.serialize()

    def close(self) -> None:
        """Make a last backup, and close the connection."""
        self.refusal = "The study is closed."
        self.back_up_now()
        self._connection.close()

    def _check_sole_writer(self) -> None:
        """Guard against a lock that was taken over, or that a network share did not pass on."""
        if self._connection.execute("PRAGMA data_version").fetchone() != self._data_version:
            raise StudyInUseError(
                "Another computer or program has since written to this study. Close it here, and open it again."
            )


class LoadedTable:
    """The base of the classes that hold a table in memory."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def copy(self, database: Database) -> Self:
        """Return a copy on another database, which later changes to this one do not reach."""
        duplicate = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | dict | set | bytearray):
                setattr(duplicate, name, value.copy())
        duplicate._database = database
        return duplicate


def connect(folder: Path) -> sqlite3.Connection:
    """Connect to a study's file, of this format or an older one. Raise if it is damaged or newer."""
    if not (folder / FILE_NAME).is_file():
        raise damaged()
    with explained("read"):
        connection = connect_existing(folder / FILE_NAME, BUSY_SECONDS)
        try:
            if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise damaged()
            format_of(connection)
            if not is_sound(connection):
                raise damaged()
            # The rollback journal stays, as WAL does not work on network shares.
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("PRAGMA fullfsync = ON")
        except BaseException:
            connection.close()
            raise
    return connection


def copy_to_memory(connection: sqlite3.Connection) -> sqlite3.Connection:
    """Return a copy of a database in memory, which leaves the file to its writer."""
    in_memory = sqlite3.connect(":memory:", check_same_thread=False)
    with explained("read"):
        connection.backup(in_memory, progress=fail_if_busy)
    return in_memory


def format_of(connection: sqlite3.Connection) -> int:
    """Return a database's format, or raise `NewerStudyError` if this version cannot read it."""
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise NewerStudyError(
            f"This study was saved by a newer BAL Desktop (format {version}; this one reads {FORMAT_VERSION}). "
            "Update the program to open it."
        )
    return version


def damaged() -> StudyDamagedError:
    """Return the error for a damaged database."""
    return StudyDamagedError(
        f"The study's file {FILE_NAME} is damaged. It can be restored from its backups, and the damaged file is kept.",
        hint="bal-desktop repair",
    )


@contextmanager
def explained(action: str) -> Iterator[None]:
    """Turn the failures of the disk, and damage, into errors that say so. A fault of the program stays as it is."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY_DBMOVED:
            raise StorageError(
                "The study's file was moved or replaced while it was open, as a sync program may do. Close the study "
                "and open it again. Every earlier answer is safe."
            ) from error
        raise StorageError(
            f"The study could not be {action}: {error}. Check that its disk is connected, writable and not full, "
            "then try again."
        ) from error
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            raise damaged() from error
        raise


@contextmanager
def values_checked() -> Iterator[None]:
    """Report saved values that cannot be parsed as damage, which SQLite cannot see within a value."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise damaged() from error
