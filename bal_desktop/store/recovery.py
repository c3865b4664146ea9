"""Putting a backup in place of a damaged database, with what the journal has seen since."""

import json
import shutil
import sqlite3
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from bal_desktop.atomic import write_whole
from bal_desktop.errors import StorageError
from bal_desktop.store import journal
from bal_desktop.store.access import like_its_folder, make_folder
from bal_desktop.store.backups import back_up, backups_of, sound_copy
from bal_desktop.store.log import Kind
from bal_desktop.store.schema import BACKUPS, FILE_NAME

_ANSWERS = (Kind.ANSWER, Kind.DECISION)


class Restored(NamedTuple):
    kept_in: Path
    answers: int
    last_answer: str | None
    """Its time."""
    missing: int | None
    """Answers that could not be brought back; None where there is no journal to tell."""
    from_newest: bool


def restore(study: Path) -> Restored:
    """The caller holds the lock."""
    entries = journal.read_entries(study / BACKUPS)
    age, backup = _newest_sound_backup(study)
    with closing(backup) as sql:
        last = sql.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()[0]
        later, images = (
            [entry for entry in entries if entry["id"] > last],
            sql.execute("SELECT count(*) FROM images").fetchone()[0],
        )
        done = 0
        with suppress(KeyError, TypeError, ValueError):
            # Events build on each other, so a gap ends it. So does a change that also altered other tables.
            while done < len(later) and later[done]["id"] == last + done + 1 and not _alters_tables(later[done]):
                _replay(sql, later[done], images)
                done += 1
        sql.commit()
        answers, time = sql.execute("SELECT count(*), max(id) FROM events WHERE kind IN (?, ?)", _ANSWERS).fetchone()
        time = time and sql.execute("SELECT time FROM events WHERE id = ?", (time,)).fetchone()[0]
        content = sql.serialize()
    kept_in = _keep_damaged(study)
    write_whole(study / FILE_NAME, content)
    like_its_folder(study / FILE_NAME)
    back_up(study)
    (study / BACKUPS / journal.FILE).unlink(missing_ok=True)
    missing = sum(entry.get("kind") in _ANSWERS for entry in later[done:]) + _gaps(last + done, later[done:])
    return Restored(kept_in, answers, time, missing if entries else None, age == 0)


def _gaps(last: int, entries: list[dict[str, Any]]) -> int:
    """Events that the journal lacks, each of which may have been an answer."""
    return int(entries[-1]["id"]) - last - len(entries) if entries else 0


def _newest_sound_backup(study: Path) -> tuple[int, sqlite3.Connection]:
    for age, file in enumerate(backups_of(study)):
        with suppress(OSError):
            if sql := sound_copy(file.read_bytes()):
                return age, sql
    raise StorageError(
        f"The study has no sound backup in {study / BACKUPS}. Any {journal.FILE} there still lists its answers."
    )


def _alters_tables(entry: dict[str, Any]) -> bool:
    return bool(
        entry["kind"] == Kind.RENAME or (entry["kind"] == Kind.SETTING and "classes" in json.loads(entry["value"]))
    )


def _replay(sql: sqlite3.Connection, entry: dict[str, Any], images: int) -> None:
    """Images found since the backup are known by their content, and may get other numbers than they had."""
    value, question = entry["value"], entry["question"]
    if question:
        sql.execute(
            "INSERT OR IGNORE INTO images VALUES ((SELECT count(*) FROM images), ?, ?)",
            (entry["sha256"], entry["image"]),
        )
        (image,) = sql.execute("SELECT id FROM images WHERE sha256 = ?", (entry["sha256"],)).fetchone()
        key, batch, position, _, *slot, prediction = question
        # Questions that were waiting at the time of the backup have since been chosen again.
        sql.execute(
            "DELETE FROM questions WHERE NOT EXISTS (SELECT 1 FROM events WHERE question = questions.id) "
            "AND (batch <= ? OR image = ?)",
            (batch, image),
        )
        row = key, batch, position, image, *slot, bytes.fromhex(prediction) or None
        sql.execute("INSERT OR IGNORE INTO questions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    elif entry["kind"] == Kind.SETTING:
        changed = [
            (name, json.dumps(after)) for name, (_, after) in json.loads(value).items() if name != "shown_columns"
        ]
        sql.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", changed)
    elif entry["kind"] == Kind.REVEAL:
        value = json.dumps([[image for image in some if image < images] for some in json.loads(value)])
    kind = entry["kind"]
    if kind in (Kind.RETIRE, Kind.REINSTATE) and int(value) >= images:
        kind, value = Kind.REVEAL, "[[], []]"
    event = entry["id"], entry["time"], kind, question and question[0], value, entry["seconds"]
    sql.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", event)


def _keep_damaged(study: Path) -> Path:
    folder = next(path for number in count(1) if not (path := study / f"damaged-{number}").exists())
    try:
        make_folder(folder)
        for file in (study / FILE_NAME, study / BACKUPS / journal.FILE):
            if file.exists():
                shutil.copyfile(file, folder / file.name)
        # SQLite would roll a leftover of the damaged file back into the sound one.
        if (leftover := study / f"{FILE_NAME}-journal").exists():
            leftover.rename(folder / leftover.name)
    except OSError as error:
        raise StorageError(f"The damaged file could not be kept ({error.strerror}), so nothing was changed.") from error
    return folder
