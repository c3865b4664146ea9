"""Adding the journal's events to a database that lacks them, without ever mixing two histories."""

import json
import sqlite3
from collections.abc import Sequence

from bal_desktop.store import events
from bal_desktop.store.blobs import from_blob
from bal_desktop.store.journal import Entry, JournalQuestion
from bal_desktop.store.questions import insert_question
from bal_desktop.store.settings import apply_settings_change


def continuation(entries: Sequence[Entry], last_id: str) -> list[Entry]:
    """Return the chain of entries whose parents lead back to the event `last_id`.

    Where the chain forks, the study was worked on twice from that point, and the branch that was written last holds.
    """
    reachable = {last_id}
    by_id = {}
    for entry in sorted(entries, key=lambda entry: entry.event.position):
        if entry.event.parent in reachable:
            reachable.add(entry.event.id)
            by_id[entry.event.id] = entry

    parents = {entry.event.parent for entry in by_id.values()}
    ends = [entry.event.id for entry in entries if entry.event.id in by_id and entry.event.id not in parents]
    chain = []
    event_id = ends[-1] if ends else last_id
    while event_id != last_id:
        chain.append(by_id[event_id])
        event_id = by_id[event_id].event.parent
    return chain[::-1]


def replay(sql: sqlite3.Connection, chain: Sequence[Entry]) -> None:
    """Add entries that continue the database's log, with the questions and images that they are about."""
    with sql:
        if any(entry.question for entry in chain):
            # The questions that were waiting then have since been answered, or chosen again.
            sql.execute("DELETE FROM questions WHERE key NOT IN (SELECT target FROM events)")
        for event, question in chain:
            if question:
                _add_question(sql, question)
            match body := event.body:
                case events.SettingsChanged():
                    apply_settings_change(sql, body)
                case events.ReferenceCorrected() | events.MissesStudied():
                    for key in body.images:
                        _image_number(sql, key)
                case events.Retired():
                    _image_number(sql, event.target)
                case events.Revealed():
                    for key in (*body.images, *body.references):
                        _image_number(sql, key)
            events.insert_event(sql, event)


def _add_question(sql: sqlite3.Connection, question: JournalQuestion) -> None:
    if sql.execute("SELECT 1 FROM questions WHERE key = ?", (question.key,)).fetchone():
        return
    image = _image_number(sql, question.image, picture=question.picture, path=question.path)
    prediction = bytes.fromhex(question.prediction)
    # An entry that was added to the journal late holds the classes of that later time.
    (classes,) = sql.execute("SELECT value FROM settings WHERE name = 'classes'").fetchone()
    fits = len(from_blob(prediction)) == len(json.loads(classes))
    insert_question(sql, question._asdict() | {"image": image, "prediction": prediction if fits else None})


def _image_number(sql: sqlite3.Connection, key: str, *, picture: str | None = None, path: str = "") -> int:
    """Return the number of the image with that key. One that was found after the database's time is added."""
    known = sql.execute("SELECT image FROM file_hashes WHERE sha256 = ?", (key,)).fetchone()
    if known:
        if path:
            # An event that only revealed the image could not say what it was.
            sql.execute("UPDATE images SET last_path = ? WHERE id = ? AND last_path = ''", (path, known[0]))
            sql.execute("UPDATE images SET picture = ? WHERE id = ? AND picture IS NULL", (picture, known[0]))
        return int(known[0])
    # This copy may first have met the picture in a file with other metadata.
    (image,) = sql.execute("SELECT min(id) FROM images WHERE picture = ?", (picture,)).fetchone()
    if image is None:
        (image,) = sql.execute("SELECT coalesce(max(id) + 1, 0) FROM images").fetchone()
        sql.execute("INSERT INTO images (id, key, last_path, picture) VALUES (?, ?, ?, ?)", (image, key, path, picture))
    sql.execute("INSERT INTO file_hashes (sha256, image) VALUES (?, ?)", (key, image))
    return int(image)
