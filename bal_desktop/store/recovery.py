"""Opening a study whole: migrating an old format, catching up an older file, and restoring a damaged one.

All three build the right database in memory, keep a copy of what was there, and only then write.
"""

import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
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
from bal_desktop.store.migrations import Migrated, count_answers_not_in, migrate
from bal_desktop.store.replay import continuation, replay
from bal_desktop.store.schema import BACKUPS, FILE_NAME, FORMAT_VERSION

_LAST_ID = "SELECT id FROM events ORDER BY position DESC LIMIT 1"

Check = Callable[[Database], object]
"""Loads a database as opening the study would, and so raises `StudyDamagedError` for damage within its values."""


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
    was_migrated: bool
    migrated: Migrated
    file: Path


def open_database(folder: Path, check: Check, *, read_only: bool) -> tuple[Database, Recovery | None]:
    """Open a study's database in the present format, with every event that its journal and backups can add.

    A writer must hold the lock. The second result tells of any answers that were brought back or left out.
    """
    # These are read before the database, so that a writer at work never seems to have left it behind.
    journal = Journal(folder)
    expected = journal.ids() | _last_backed_up(folder)
    has_old_lines = journal.ends_in_format_1()
    connection = connect(folder)
    try:
        if read_only:
            with closing(connection) as on_disk:
                connection = copy_to_memory(on_disk)
        recovery = None
        with explained("read"), values_checked():
            is_old = format_of(connection) < FORMAT_VERSION
            if is_old or has_old_lines or not expected <= _accounted_for(connection):
                recovery = _catch_up(folder, connection, check, read_only=read_only)
    except BaseException:
        connection.close()
        raise
    database = Database(connection, refusal=READ_ONLY) if read_only else Database(connection, folder)
    return database, recovery


def restore(folder: Path, check: Check) -> Recovery:
    """Put the best sound backup in place of a damaged database, and add the journal's later events.

    The caller holds the lock.
    """
    journal = Journal(folder)
    with _sound_backups(folder, check) as backups:
        if not backups:
            raise StorageError(
                f"The study has no sound backup in {folder / BACKUPS}. Any {journal.file.name} there still lists its "
                "answers."
            )
        base = _furthest(backups[0], backups)
        recovery = _complete(base, folder, had=[], backups=backups)
        check(Database(base.sql, refusal=READ_ONLY))
        content = base.sql.serialize()

    kept_in = _keep_copies(folder, "damaged")
    with explained("saved"), suppress(FileNotFoundError):
        # SQLite would roll a leftover of the damaged file back into the sound one.
        (folder / f"{FILE_NAME}-journal").rename(kept_in / f"{FILE_NAME}-journal")
    write_whole(folder / FILE_NAME, content)
    inherit_permissions(folder / FILE_NAME)
    tables_missing = recovery.tables_missing or backups[0].file != backups_of(folder)[0]
    missing = recovery.missing if journal.file.exists() else None
    back_up(folder)
    return recovery._replace(kept_in=kept_in, missing=missing, tables_missing=tables_missing)


def _catch_up(folder: Path, connection: sqlite3.Connection, check: Check, *, read_only: bool) -> Recovery | None:
    """Migrate the database and bring it up to date, through `connection`."""
    with closing(copy_to_memory(connection)) as copy, _sound_backups(folder, check) as backups:
        found = _source(copy, folder, folder / FILE_NAME)
        # A backup that goes further along the same history also has the later tables and rounds.
        base = _furthest(found, backups)
        recovery = _complete(base, folder, had=found.events, backups=backups)
        # Damage that is written back would push the sound backups out.
        check(Database(base.sql, refusal=READ_ONLY))
        if not read_only:
            also_kept = [backup.file for backup in backups] if recovery.missing else []
            kept_in = _keep_copies(folder, "before-upgrade" if found.was_migrated else "replaced", also_kept)
            recovery = recovery._replace(kept_in=kept_in)
        with explained("saved"):
            base.sql.backup(connection, progress=fail_if_busy)
    if not read_only:
        back_up(folder)
    return recovery if recovery.recovered or recovery.missing or recovery.tables_missing else None


def _complete(base: _Source, folder: Path, *, had: Sequence[Event], backups: Sequence[_Source]) -> Recovery:
    """Add the journal's continuation to `base`, and log which events were found that cannot be added.

    `had` are the events of the database that was found.
    """
    journal = Journal(folder)
    entries = [*base.migrated.later, *journal.entries()]
    chain = continuation(entries, base.events[-1].id if base.events else "")
    replay(base.sql, chain)
    log = base.events + [entry.event for entry in chain]

    accounted_for = _accounted_for(base.sql)
    beside = [entry.event for entry in entries] + [event for backup in backups for event in backup.events]
    left_out = {event.id: event for event in beside if event.id not in accounted_for}
    damaged_lines = journal.ids() - accounted_for - left_out.keys()
    unusable = damaged_lines | (_last_backed_up(folder) - accounted_for - left_out.keys())
    # A computer that was still on format 1 may have written to the journal since the migration.
    old_lines = not base.was_migrated and journal.ends_in_format_1()
    old_answers = count_answers_not_in(log, journal.records()) if old_lines else base.migrated.answers_left_out
    if left_out or unusable or old_lines:
        noted = events.LeftOut([*left_out, *sorted(unusable)])
        with base.sql:
            events.insert_event(base.sql, Event.following(log[-1] if log else None, noted))

    answers = [event for event in log if event.is_answer]
    unknown = max(len(damaged_lines), _lost_lines(left_out.values(), beside, len(log)))
    missing = sum(event.is_answer for event in left_out.values()) + unknown
    return Recovery(
        answers=len(answers),
        last_answer=answers[-1].time if answers else None,
        recovered=len(answers) - sum(event.is_answer for event in had),
        missing=max(missing, old_answers),
        tables_missing=any(isinstance(entry.event.body, events.TableAdded) for entry in chain),
    )


def _lost_lines(left_out: Iterable[Event], known: Iterable[Event], last_position: int) -> int:
    """Count the gaps between the end of the log and the events that are left out. Each may have been an answer."""
    furthest = max((event.position for event in left_out), default=last_position)
    return len(set(range(last_position + 1, furthest)) - {event.position for event in known})


def _furthest(start: _Source, backups: Sequence[_Source]) -> _Source:
    """Return the backup that goes furthest along the history of `start`, or `start` if none goes further."""
    length = len(start.events)
    longer = [backup for backup in backups if len(backup.events) > length]
    same_history = [backup for backup in longer if not length or backup.events[length - 1].id == start.events[-1].id]
    if not same_history:
        return start
    # Backups may have forked after that point, and then the newest one's branch holds.
    return _furthest(same_history[0], same_history)


def _accounted_for(sql: sqlite3.Connection) -> set[str]:
    """Return the ids of the database's events, and of those that it is known to have left out."""
    query = (
        "SELECT id FROM events UNION ALL "
        "SELECT listed.value FROM events, json_each(payload, '$.events') AS listed WHERE kind = ?"
    )
    return {event_id for (event_id,) in sql.execute(query, (events.KINDS[events.LeftOut],))}


def _last_backed_up(folder: Path) -> set[str]:
    """Return the id of the last event of each backup that has one in the present format."""
    ids: set[str] = set()
    for file in backups_of(folder):
        with suppress(OSError, sqlite3.Error), closing(connect_existing(file)) as backup:
            ids.update(event_id for (event_id,) in backup.execute(_LAST_ID))
    return ids


def _source(sql: sqlite3.Connection, folder: Path, file: Path) -> _Source:
    is_old = format_of(sql) < FORMAT_VERSION
    migrated = migrate(sql, Journal(folder).records())
    saved = [Event.from_row(row) for row in sql.execute(events.SELECT_EVENTS)]
    return _Source(sql, saved, was_migrated=is_old, migrated=migrated, file=file)


@contextmanager
def _sound_backups(folder: Path, check: Check) -> Iterator[list[_Source]]:
    """Load the backups that would open, newest first."""
    with ExitStack() as loaded:
        backups = []
        for file in backups_of(folder):
            sql = load_backup(file)
            if sql is None:
                continue
            loaded.enter_context(closing(sql))
            with suppress(StudyDamagedError), values_checked():
                backup = _source(sql, folder, file)
                check(Database(sql, refusal=READ_ONLY))
                backups.append(backup)
        yield backups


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
