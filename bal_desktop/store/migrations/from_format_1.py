"""Bringing a study of format 1 to format 2, with its journal.

The ids that format 2 needs are hashes of what they name. So a database, its backups, its journal and its copies
elsewhere all give one event the same id, whenever and wherever each is migrated.
"""

import hashlib
import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from bal_desktop.store import events
from bal_desktop.store.database import format_of
from bal_desktop.store.events import Body, Event
from bal_desktop.store.journal import Entry, JournalQuestion
from bal_desktop.store.migrations.lesion_ids import check_lesion_ids
from bal_desktop.store.questions import Reason
from bal_desktop.store.settings import write_settings

# It repeats parts of the schema on purpose: when a later format changes those, this step must stay as it is.
_TABLES_1_TO_2 = """
ALTER TABLE images RENAME COLUMN sha256 TO key;
ALTER TABLE images ADD COLUMN picture TEXT;
ALTER TABLE sketches RENAME TO fingerprints;
CREATE TABLE file_hashes (sha256 TEXT PRIMARY KEY, image INTEGER NOT NULL REFERENCES images);
INSERT INTO file_hashes (sha256, image) SELECT key, id FROM images;

-- Format 1 took a file whose metadata was edited for a new image, and so lost its label. Where that new image has the
-- name and the very fingerprint of one without a file, and nothing of its own, its file goes back to the old image.
CREATE TEMP TABLE edited AS
SELECT later.key AS sha256, min(earlier.id) AS image
FROM images AS later
JOIN images AS earlier ON earlier.last_path = later.last_path AND earlier.id < later.id
JOIN fingerprints AS later_print ON later_print.image = later.id
JOIN fingerprints AS earlier_print ON earlier_print.image = earlier.id AND earlier_print.content = later_print.content
WHERE earlier.id NOT IN (SELECT image FROM files WHERE image IS NOT NULL)
AND later.id NOT IN (SELECT image FROM questions JOIN events ON question = questions.id)
AND later.id NOT IN (SELECT image FROM facts WHERE kind NOT IN ('likeness', 'patient'))
GROUP BY later.id;
INSERT OR REPLACE INTO file_hashes (sha256, image) SELECT sha256, image FROM edited;
DROP TABLE edited;

-- Without a signature, the next scan reads each file again and so learns the hash of its picture.
ALTER TABLE files RENAME TO files_1;
CREATE TABLE files (path TEXT PRIMARY KEY, signature TEXT NOT NULL, sha256 TEXT REFERENCES file_hashes, reason TEXT);
INSERT INTO files (path, signature, sha256, reason)
SELECT path, '', key, reason FROM files_1 LEFT JOIN images ON images.id = image;
DROP TABLE files_1;

ALTER TABLE waiting_facts RENAME TO waiting_facts_1;
CREATE TABLE waiting_facts (path TEXT NOT NULL, kind TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (path, kind, value));
INSERT INTO waiting_facts (path, kind, value) SELECT path, kind, value FROM waiting_facts_1;
DROP TABLE waiting_facts_1;

ALTER TABLE questions ADD COLUMN key TEXT;
ALTER TABLE questions ADD COLUMN strategy TEXT;
ALTER TABLE questions ADD COLUMN rank INTEGER;
CREATE UNIQUE INDEX questions_by_key ON questions (key);

DROP TABLE events;
CREATE TABLE events (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    parent TEXT NOT NULL,
    time TEXT NOT NULL,
    author TEXT NOT NULL,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    payload TEXT NOT NULL
);
CREATE INDEX events_by_target ON events (target);
CREATE TRIGGER events_are_never_changed BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'events are final'); END;
CREATE TRIGGER events_are_never_deleted BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'events are final'); END;
CREATE TRIGGER targets_are_never_deleted BEFORE DELETE ON questions
WHEN EXISTS (SELECT 1 FROM events WHERE target = old.key)
BEGIN SELECT RAISE(ABORT, 'the question has events'); END;

PRAGMA user_version = 2;
"""
_REASONS = {
    "among the most uncertain": Reason.UNCERTAIN,
    "random order": Reason.RANDOM,
    "a tired stretch": Reason.TIRED,
    "an unexpected answer": Reason.UNEXPECTED,
    "answers that differed": Reason.SPLIT,
    "another reader's doubt": Reason.SECOND_OPINION,
    "asked for on the Inspect page": Reason.REQUESTED,
}
_CHOICE = re.compile(r"choice (\d+) of the (.+) strategy")


class Migrated(NamedTuple):
    """What the old journal adds to a migrated database."""

    later: Sequence[Entry] = ()
    """The entries that carry on from the database's last event."""
    answers_left_out: int = 0
    """The answers of another history, or after a gap, and the lost lines that may have been answers."""


def migrate(sql: sqlite3.Connection, journal_records: Iterable[Mapping[str, Any]]) -> Migrated:
    """Bring a database in memory to the present format, if it is older."""
    if format_of(sql) > 1:
        return Migrated()
    image_keys = dict(sql.execute("SELECT id, sha256 FROM images"))
    questions = _saved_questions(sql)
    saved = [
        _OldEvent(number, time, kind, value or "", seconds, questions[question] if question else None)
        for number, time, kind, question, value, seconds in sql.execute(
            "SELECT id, time, kind, question, value, seconds FROM events ORDER BY id"
        )
    ]
    journalled = _journalled_events(journal_records)
    later = _continuation(saved, journalled)

    sql.executescript(_TABLES_1_TO_2)
    converter = _Converter(image_keys)
    with sql:
        sql.executemany(
            "UPDATE questions SET key = ?, reason = ?, strategy = ?, rank = ? WHERE id = ?",
            [(new.key, new.reason, new.strategy, new.rank, number) for number, _, new in questions.values()],
        )
        if not any(event.kind == "setting" and "mix" in json.loads(event.value) for event in saved):
            # Nobody chose the equal mix: it was the default.
            write_settings(sql, {"mix": "pool"})
        check_lesion_ids(sql)
        for entry in converter.convert(saved):
            events.insert_event(sql, entry.event)
    return Migrated(converter.convert(later), _count_left_out(journalled, saved + later))


def count_answers_not_in(log: Iterable[Event], journal_records: Iterable[Mapping[str, Any]]) -> int:
    """Count the answers in a journal's lines of format 1 that a migrated log lacks."""
    times = {event.time for event in log}
    return sum(event.is_answer and event.time not in times for event in _journalled_events(journal_records))


class _OldQuestion(NamedTuple):
    number: int
    image_number: int
    converted: JournalQuestion


class _OldEvent(NamedTuple):
    number: int
    time: str
    kind: str
    value: str
    seconds: float | None
    question: _OldQuestion | None

    @property
    def is_answer(self) -> bool:
        return self.kind in ("answer", "decision")

    @property
    def identity(self) -> tuple[object, ...]:
        """What tells this event from one with the same number in another history."""
        return self.number, self.time, self.kind, self.value


def _derived_id(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _old_question(row: Sequence[Any], image_key: str, path: str) -> _OldQuestion:
    """Convert a row of the questions table, whose reason is an English phrase."""
    number, batch, position, image_number, role, expected, phrase, turn, prediction = row
    choice = _CHOICE.fullmatch(phrase or "")
    converted = JournalQuestion(
        key=_derived_id(number, batch, position, image_key),
        batch=batch,
        position=position,
        role=role,
        expected=expected,
        reason=Reason.STRATEGY if choice else _REASONS.get(phrase),
        strategy=choice[2] if choice else None,
        rank=int(choice[1]) if choice else None,
        turn=turn,
        prediction=prediction,
        image=image_key,
        picture=None,
        path=path,
    )
    return _OldQuestion(number, image_number, converted)


def _saved_questions(sql: sqlite3.Connection) -> dict[int, _OldQuestion]:
    rows = sql.execute(
        "SELECT sha256, last_path, questions.id, batch, position, image, role, expected, reason, turn, hex(prediction) "
        "FROM questions JOIN images ON images.id = image"
    )
    return {row[0]: _old_question(row, image_key, path) for image_key, path, *row in rows}


def _journalled_events(records: Iterable[Mapping[str, Any]]) -> list[_OldEvent]:
    found = []
    for record in records:
        with suppress(KeyError, TypeError, ValueError):  # A damaged line, or one of format 2.
            row = record["question"]
            question = _old_question(row, record["sha256"], record["image"]) if row else None
            value = record["value"] or ""
            found.append(
                _OldEvent(int(record["id"]), record["time"], record["kind"], value, record["seconds"], question)
            )
    return found


def _continuation(saved: Sequence[_OldEvent], journalled: Sequence[_OldEvent]) -> list[_OldEvent]:
    """Return the journal's events that follow the database's last one.

    Format 1 numbered its events, and went on from the same number when an older database was put in place. So only the
    lines that come straight after that very event can continue it. An older database that was then worked on repeats
    numbers, and of such branches the latest holds.
    """
    last = saved[-1] if saved else None
    last_number = last.number if last else 0
    identities = [event.identity for event in journalled]
    if last and last.identity in identities:
        after = journalled[identities.index(last.identity) + 1 :]
    elif journalled and journalled[0].number == last_number + 1:
        after = journalled  # A restore began the journal anew.
    else:
        return []

    later: list[_OldEvent] = []
    for event in after:
        step = event.number - last_number
        if not 1 <= step <= len(later) + 1:
            break
        del later[step - 1 :]
        later.append(event)
    return _while_consistent(saved, later)


def _while_consistent(saved: Iterable[_OldEvent], later: list[_OldEvent]) -> list[_OldEvent]:
    """End `later` where it gives a question's number to another question, as only another history would."""
    questions = {event.question.number: event.question.converted.key for event in saved if event.question}
    for index, event in enumerate(later):
        if event.question:
            key = event.question.converted.key
            if questions.setdefault(event.question.number, key) != key:
                return later[:index]
    return later


def _count_left_out(journalled: Sequence[_OldEvent], taken: Sequence[_OldEvent]) -> int:
    known = {event.identity for event in taken}
    others = [event for event in journalled if event.identity not in known]
    answers = sum(event.is_answer for event in others)
    last_taken = taken[-1].number if taken else 0
    beyond = {event.number for event in others if event.number > last_taken}
    lost_lines = max(beyond, default=last_taken) - last_taken - len(beyond)
    return answers + lost_lines


class _Converter:
    """Spells out what format 1 left to an event's place in the log: its author, its sitting and its target."""

    def __init__(self, image_keys: Mapping[int, str]) -> None:
        self._image_keys = dict(image_keys)
        self._last: Event | None = None
        self._author = ""
        self._sittings: list[str] = []
        self._answers: list[str] = []
        self._answers_on: dict[str, list[str]] = defaultdict(list)
        self._undoable: list[str] = []
        self._redoable: list[str] = []
        self._discards: dict[str, str] = {}
        self._revealed: set[tuple[str, str]] = set()
        self._renamed: dict[str, str] = {}

    def convert(self, old_events: Sequence[_OldEvent]) -> list[Entry]:
        """Convert the next events of the log."""
        # The journal knows some images that the database does not.
        for question in (old.question for old in old_events if old.question):
            self._image_keys.setdefault(question.image_number, question.converted.image)

        entries = []
        for old in old_events:
            parent = self._last.id if self._last else ""
            event_id = _derived_id(parent, *old.identity)
            if old.kind == "rename":
                self._renamed = json.loads(old.value)  # It becomes part of the change of settings that follows it.
                continue
            if old.question:
                target, body = self._about_question(old, event_id, old.question.converted)
            else:
                target, body = self._about_study(old, event_id)
            position = self._last.position + 1 if self._last else 1
            self._last = Event(
                position=position,
                id=event_id,
                parent=parent,
                time=old.time,
                author=self._author,
                target=target,
                body=body,
            )
            entries.append(Entry(self._last, old.question.converted if old.question else None))
        return entries

    def _about_question(self, old: _OldEvent, event_id: str, question: JournalQuestion) -> tuple[str, Body]:
        match old.kind:
            case "answer":
                self._answers.append(event_id)
                self._answers_on[question.image].append(event_id)
                self._undoable.append(event_id)
                self._redoable.clear()
                blind = (self._author, question.image) not in self._revealed
                return question.key, events.Answered(old.value, old.seconds, self._sittings[-1], blind=blind)
            case "decision":
                self._answers.append(event_id)
                weighed = self._answers_on[question.image].copy()
                self._answers_on[question.image].append(event_id)
                return question.key, events.Decided(old.value, self._sittings[-1], weighed=weighed)
            case "undo":
                self._redoable.append(self._undoable.pop())
                return self._redoable[-1], events.Undone()
            case "redo":
                self._undoable.append(self._redoable.pop())
                return self._undoable[-1], events.Redone()
            case "flag":
                return question.key, events.Flagged(flagged=bool(old.value))
            case "note":
                return question.key, events.Noted(old.value)
        raise ValueError(f"format 1 has no event “{old.kind}” about a question")

    def _about_study(self, old: _OldEvent, event_id: str) -> tuple[str, Body]:
        match old.kind:
            case "sitting":
                self._author, only_disputed = json.loads(old.value)
                self._sittings.append(event_id)
                return "", events.SittingBegan(only_disputed)
            case "feedback":
                return "", events.FeedbackGiven(self._answer_ids(old.value.split()))
            case "discard":
                return "", self._discard(old, event_id)
            case "restore":
                return self._discards.pop(old.value, ""), events.DiscardLifted()
            case "retire" | "reinstate" if int(old.value) in self._image_keys:
                return self._image_keys[int(old.value)], events.Retired(retired=old.kind == "retire")
            case "retire" | "reinstate":
                return "", events.Revealed([], [])  # Of an image that only a lost database knew.
            case "reveal":
                images, references = map(self._known_keys, json.loads(old.value))
                self._revealed.update((self._author, key) for key in images)
                return "", events.Revealed(images, references)
            case "setting":
                change = events.SettingsChanged(json.loads(old.value), self._renamed)
                self._renamed = {}
                return "", change
        raise ValueError(f"format 1 has no event “{old.kind}” about the study")

    def _discard(self, old: _OldEvent, event_id: str) -> events.Discarded:
        name, orders = json.loads(old.value)
        self._discards[name] = event_id
        unit, number = name.split()
        if unit == "batch":
            return events.Discarded(self._answer_ids(orders), batch=int(number))
        return events.Discarded(self._answer_ids(orders), sitting=self._sittings[int(number) - 1])

    def _answer_ids(self, orders: Iterable[int | str]) -> list[str]:
        return [self._answers[int(order) - 1] for order in orders]

    def _known_keys(self, numbers: Iterable[int]) -> list[str]:
        return [self._image_keys[number] for number in numbers if number in self._image_keys]
