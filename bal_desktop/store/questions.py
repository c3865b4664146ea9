"""The questions that have been chosen, answered or not."""

import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

from bal_desktop.arrays import Halves
from bal_desktop.store.blobs import from_blob, to_blob
from bal_desktop.store.database import Database, LoadedTable
from bal_desktop.store.events import new_id

REVIEW_BATCH = 0
"""The batch of the questions that belong to none."""


class Role(StrEnum):
    """What a question is for."""

    NEW = "new"
    REPEAT = "repeat"
    CONTROL = "control"
    CHECK = "check"
    REVIEW = "review"
    """A dispute decided or an answer corrected, openly and outside any batch."""


class Reason(StrEnum):
    """Why a question was chosen, where its role does not say."""

    STRATEGY = "strategy"
    UNCERTAIN = "uncertain"
    RANDOM = "random"
    TIRED = "tired"
    UNEXPECTED = "unexpected"
    SPLIT = "split"
    SAMPLED = "sampled"
    """A repeat that was drawn at random, to measure self-agreement."""
    SECOND_OPINION = "second-opinion"
    """Other readers left the case disputed, or could not tell."""
    OVERLAP = "overlap"
    """Another reader has answered the case, and what they said played no part in choosing it."""
    SENT = "sent"
    """A control that went along in a sent folder, where nobody could give feedback on it."""
    REQUESTED = "requested"
    CORRECTION = "correction"


@dataclass(frozen=True, eq=False)
class Slot:
    """A question before it has a place in a batch."""

    image: int
    role: Role
    expected: str | None = None
    """For a control, the class that the study knew when it chose the question."""
    reason: Reason | None = None
    strategy: str | None = None
    rank: int | None = None
    """For `Reason.STRATEGY`: which strategy chose it, and as which of its picks, from 1."""
    turn: int = 0
    prediction: Halves | None = None
    """The model's class probabilities before the question was shown."""


@dataclass(frozen=True, eq=False, kw_only=True)
class QuestionRecord(Slot):
    """A saved question."""

    id: int
    """Its number in this copy of the study."""
    key: str
    """Its id in every copy, which events name."""
    batch: int
    position: int


class Placement(NamedTuple):
    """A slot, and where it is to go."""

    batch: int
    position: int
    slot: Slot


_COLUMNS = ("key", "batch", "position", "image", "role", "expected", "reason", "strategy", "rank", "turn", "prediction")


class Questions(LoadedTable):
    """The questions table."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.by_id: dict[int, QuestionRecord] = {}
        self.id_of_key: dict[str, int] = {}
        self.added: list[int] = []
        """The id of every question that there has been since opening, replaced ones too."""
        self.controls: set[int] = set()
        self.sent_controls: set[int] = set()
        """Those of them that were answered in a sent folder."""
        self.version = 0
        self._batches: dict[int, frozenset[int]] = {}
        self._add(_from_row(row) for row in database.rows(f"SELECT id, {', '.join(_COLUMNS)} FROM questions"))

    @property
    def last_batch(self) -> int:
        """The number of the newest batch. The first is 1."""
        return max(self._batches, default=0)

    def in_batch(self, batch: int) -> list[QuestionRecord]:
        """Return a batch's questions in order."""
        members = (self.by_id[question_id] for question_id in self._batches.get(batch, ()))
        return sorted(members, key=lambda question: question.position)

    def save(self, placements: Sequence[Placement], replacing: Collection[QuestionRecord] = ()) -> list[QuestionRecord]:
        """Add questions in place of others, and return them. A question that has an event cannot be replaced."""
        if not placements and not replacing:
            return []
        with self._database.transaction() as sql:
            sql.executemany("DELETE FROM questions WHERE id = ?", [(question.id,) for question in replacing])
            saved = [insert_placement(sql, new_id(), placement) for placement in placements]
        self._remove(replacing)
        self._add(saved)
        return saved

    def set_predictions(self, predictions: Mapping[int, Halves | None]) -> None:
        """Replace the predictions of questions that nobody has seen yet, by their ids."""
        if not predictions:
            return
        rows = [(_encoded(prediction), question_id) for question_id, prediction in predictions.items()]
        with self._database.transaction() as sql:
            sql.executemany("UPDATE questions SET prediction = ? WHERE id = ?", rows)
        for question_id, prediction in predictions.items():
            self.by_id[question_id] = replace(self.by_id[question_id], prediction=prediction)
        self.version += 1

    def _add(self, questions: Iterable[QuestionRecord]) -> None:
        joining: dict[int, list[int]] = {}
        for question in questions:
            self.by_id[question.id] = question
            self.id_of_key[question.key] = question.id
            self.added.append(question.id)
            if question.role == Role.CONTROL:
                self.controls.add(question.id)
            if question.reason == Reason.SENT:
                self.sent_controls.add(question.id)
            joining.setdefault(question.batch, []).append(question.id)
        for batch, ids in joining.items():
            self._batches[batch] = self._batches.get(batch, frozenset()).union(ids)
        self.version += 1

    def _remove(self, questions: Iterable[QuestionRecord]) -> None:
        for question in questions:
            del self.by_id[question.id]
            del self.id_of_key[question.key]
            self.controls.discard(question.id)
            self._batches[question.batch] -= {question.id}
            if not self._batches[question.batch]:
                del self._batches[question.batch]


def insert_placement(sql: sqlite3.Connection, key: str, placement: Placement) -> QuestionRecord:
    """Add a question under that key, and return it."""
    batch, position, slot = placement
    values: dict[str, Any] = vars(slot) | {"key": key, "batch": batch, "position": position}
    question_id = insert_question(sql, values | {"prediction": _encoded(slot.prediction)})
    return QuestionRecord(id=question_id, **values)


def insert_question(sql: sqlite3.Connection, values: Mapping[str, object]) -> int:
    """Add a row from its values by column, and return its id."""
    placeholders = ", ".join(f":{column}" for column in _COLUMNS)
    return sql.execute(f"INSERT INTO questions ({', '.join(_COLUMNS)}) VALUES ({placeholders})", values).lastrowid or 0


def _encoded(prediction: Halves | None) -> bytes | None:
    return None if prediction is None else to_blob(prediction)


def _from_row(row: Sequence[Any]) -> QuestionRecord:
    values = dict(zip(("id", *_COLUMNS), row, strict=True))
    values["role"] = Role(values["role"])
    values["reason"] = Reason(values["reason"]) if values["reason"] else None
    values["prediction"] = from_blob(values["prediction"]) if values["prediction"] else None
    return QuestionRecord(**values)
