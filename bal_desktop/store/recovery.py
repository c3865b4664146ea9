"""Opening a study whole: migrating an old format, catching up an older file, and restoring a damaged one.

All three build the right database in memory, keep a copy of what was there, and only then write.
"""

import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from bal_desktop.atomic import write_whole
from bal_desktop.errors import StorageError, StudyDamagedError
from bal_desktop.store import events
from bal_desktop.store.access import inherit_permissions, make_folder
from bal_desktop.store.backups import back_up, backups_of, connect_existing, fail_if_busy, load_backup
from bal_desktop.store.database import (
    READ_ONLY,
    Database,
    connect,
    copy_to_memory,
    explained,
    format_of,
    values_checked,
)
from bal_desktop.store.events import Event
from bal_desktop.store.journal import Journal
from bal_desktop.store.migrations import Migrated, migrate
from bal_desktop.store.replay import continuation, replay
from bal_desktop.store.schema import BACKUPS, FILE_NAME, FORMAT_VERSION


class Recovery(NamedTuple):
    """What became of a study whose database was damaged, or older than its journal."""

    answers: int
    """How many answers it has now."""
    last_answer: str | None
    """The time of the last one."""
    recovered: int
    """How many of them the database lacked."""
    missing: int | None
    """How many answers could not be brought back, at most. It is None where there is no journal to tell."""
    tables_missing: bool
    """Whether tables that were added lately are lost, and must be added again."""
    kept_in: Path | None = None
    """The folder with the files as they were found. A read-only study changes none, and so has none."""


class _Source(NamedTuple):
    """A database in memory, in the present format, that a study can be rebuilt from."""

    sql: sqlite3.Connection
    events: list[Event]
    migrated: Migrated
    file: Path


def open_database(folder: Path, *, read_only: bool) -> tuple[Database, Recovery | None]:
    """Open a study's database in the present format, with every event that its journal and backups can add.

    A writer must hold the lock. The second result tells of any answers that were brought back or left out.
    """
    # These are read before the database, so that a writer at work never seems to have left it behind.
    expected = Journal(folder).ids() | _last_backed_up(folder)
    connection = connect(folder)
    try:
        if read_only:
            with closing(connection) as on_disk:
                connection = copy_to_memory(on_disk)
        recovery = None
        with explained("read"), values_checked():
            if format_of(connection) < FORMAT_VERSION or not expected <= _accounted_for(connection):
                recovery = _catch_up(folder, connection, read_only=read_only)
    except BaseException:
        connection.close()
        raise
    database = Database(connection, refusal=READ_ONLY) if read_only else Database(connection, folder)
    return database, recovery


def restore(folder: Path) -> Recovery:
    """Put the newest sound backup in place of a damaged database, and add the journal's later events.

    The caller holds the lock.
    """
    backup = _newest_sound_backup(folder)
    if backup is None:
        raise StorageError(
            f"The study has no sound backup in {folder / BACKUPS}. Any {Journal(folder).file.name} there still lists "
            "its answers."
        )
    with closing(backup.sql):
        recovery = _complete(backup, folder, had=[], others=[])
        content = backup.sql.serialize()

    kept_in = _keep_copies(folder, "damaged")
    with explained("saved"), suppress(FileNotFoundError):
        # SQLite would roll a leftover of the damaged file back into the sound one.
        (folder / f"{FILE_NAME}-journal").rename(kept_in / f"{FILE_NAME}-journal")
    write_whole(folder / FILE_NAME, content)
    inherit_permissions(folder / FILE_NAME)
    tables_missing = recovery.tables_missing or backup.file != backups_of(folder)[0]
    missing = recovery.missing if Journal(folder).file.exists() else None
    back_up(folder)
    return recovery._replace(kept_in=kept_in, missing=missing, tables_missing=tables_missing)


def _catch_up(folder: Path, connection: sqlite3.Connection, *, read_only: bool) -> Recovery | None:
    """Migrate the database and bring it up to date, through `connection`."""
    found_format = format_of(connection)
    found = _source(copy_to_memory(connection), folder, folder / FILE_NAME)
    backup = _newest_sound_backup(folder)
    # A backup that goes further along the same history also has the later tables and rounds.
    base = backup if backup and _extends(backup.events, found.events) else found
    recovery = _complete(base, folder, had=found.events, others=backup.events if backup else [])
    worth_telling = recovery.recovered or recovery.missing or recovery.tables_missing

    if not read_only:
        name = "before-upgrade" if found_format < FORMAT_VERSION else "replaced"
        also_kept = [backup.file] if backup and recovery.missing else []
        recovery = recovery._replace(kept_in=_keep_copies(folder, name, also_kept))
    with explained("saved"):
        base.sql.backup(connection, progress=fail_if_busy)
    found.sql.close()
    if backup:
        backup.sql.close()
    if not read_only:
        back_up(folder)
    return recovery if worth_telling else None


def _complete(base: _Source, folder: Path, *, had: Sequence[Event], others: Sequence[Event]) -> Recovery:
    """Add the journal's continuation to `base`, and log which events were found that cannot be added.

    `had` are the events of the database that was found, and `others` those of a backup that may be another history's.
    """
    entries = [*base.migrated.later, *Journal(folder).entries()]
    chain = continuation(entries, base.events[-1].id if base.events else "")
    replay(base.sql, chain)
    log = base.events + [entry.event for entry in chain]

    accounted_for = _accounted_for(base.sql)
    beside = [*others, *(entry.event for entry in entries)]
    left_out = {event.id: event for event in beside if event.id not in accounted_for}
    unreadable = Journal(folder).ids() - accounted_for - left_out.keys()
    if left_out or unreadable:
        noted = events.LeftOut([*left_out, *sorted(unreadable)])
        with base.sql:
            events.insert_event(base.sql, Event.following(log[-1] if log else None, noted))

    answers = [event for event in log if event.is_answer]
    missing = sum(event.is_answer for event in left_out.values()) + _lost_lines(list(left_out.values()), len(log))
    return Recovery(
        answers=len(answers),
        last_answer=answers[-1].time if answers else None,
        recovered=len(answers) - sum(event.is_answer for event in had),
        missing=max(missing, base.migrated.answers_left_out),
        tables_missing=any(isinstance(entry.event.body, events.TableAdded) for entry in chain),
    )


def _lost_lines(left_out: Sequence[Event], last_position: int) -> int:
    """Count the gaps in the journal past the end of the log. Each may have been an answer."""
    beyond = {event.position for event in left_out if event.position > last_position}
    return max(beyond, default=last_position) - last_position - len(beyond)


def _extends(longer: Sequence[Event], shorter: Sequence[Event]) -> bool:
    """Return whether one log is the other with more events after it."""
    return len(longer) > len(shorter) and (not shorter or longer[len(shorter) - 1].id == shorter[-1].id)


def _accounted_for(sql: sqlite3.Connection) -> set[str]:
    """Return the ids of the database's events, and of those that it is known to have left out."""
    query = (
        "SELECT id FROM events UNION ALL "
        "SELECT listed.value FROM events, json_each(payload, '$.events') AS listed WHERE kind = ?"
    )
    return {event_id for (event_id,) in sql.execute(query, (events.KINDS[events.LeftOut],))}


def _last_backed_up(folder: Path) -> set[str]:
    """Return the id of the newest backup's last event, if it has one in the present format."""
    for file in backups_of(folder)[:1]:
        with suppress(OSError, sqlite3.Error), closing(connect_existing(file)) as backup:
            return {event_id for (event_id,) in backup.execute("SELECT id FROM events ORDER BY position DESC LIMIT 1")}
    return set()


def _source(sql: sqlite3.Connection, folder: Path, file: Path) -> _Source:
    migrated = migrate(sql, Journal(folder).records())
    return _Source(sql, [Event.from_row(row) for row in sql.execute(events.SELECT_EVENTS)], migrated, file)


def _newest_sound_backup(folder: Path) -> _Source | None:
    for file in backups_of(folder):
        if sql := load_backup(file):
            with suppress(StudyDamagedError), values_checked():
                return _source(sql, folder, file)
            sql.close()
    return None


def _keep_copies(folder: Path, name: str, also: Sequence[Path] = ()) -> Path:
    """Copy the database and the journal into a new folder of the study, such as `damaged-1`, and return it."""
    numbered = (folder / f"{name}-{number}" for number in count(1))
    kept_in = next(path for path in numbered if not path.exists())
    try:
        make_folder(kept_in, parents=False)
        for file in (folder / FILE_NAME, Journal(folder).file, *also):
            if file.exists():
                shutil.copyfile(file, kept_in / file.name)
                inherit_permissions(kept_in / file.name)
    except OSError as error:
        shutil.rmtree(kept_in, ignore_errors=True)
        raise StorageError(f"No copy of the study could be kept ({error.strerror}), so nothing was changed.") from error
    return kept_in
