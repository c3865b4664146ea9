"""The questions that have been chosen, answered or not."""

from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import NamedTuple

from bal_desktop.store.database import Database


class Role(StrEnum):
    NEW = "new"
    REPEAT = "repeat"
    CONTROL = "control"
    CHECK = "check"
    REVIEW = "review"
    """A dispute decided openly, outside any batch."""


class Slot(NamedTuple):
    """A question before it is saved."""

    image: int
    role: Role
    expected: str | None = None
    """For a control, the class that the study knew when it chose the question."""
    reason: str | None = None
    """Why it was chosen, unless it is a control or a check."""
    turn: int = 0
    prediction: bytes | None = None
    """The model's class probabilities when the question was chosen, as little-endian float16."""


class QuestionRecord(NamedTuple):
    id: int
    batch: int
    position: int
    image: int
    role: Role
    expected: str | None
    reason: str | None
    turn: int
    prediction: bytes | None


class Questions:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.questions: dict[int, QuestionRecord] = {}
        self.added: list[int] = []
        """Every question that there has been since opening, replaced ones too."""
        self.controls: set[int] = set()
        self.version = 0
        self._members: dict[int, dict[int, QuestionRecord]] = {}
        for key, batch, position, image, role, *rest in database.rows("SELECT * FROM questions"):
            self._add(QuestionRecord(key, batch, position, image, Role(role), *rest))

    @property
    def last(self) -> int:
        """The number of the newest batch; the first is 1."""
        return max(self._members, default=0)

    def members(self, batch: int) -> list[QuestionRecord]:
        return [question for _, question in sorted(self._members.get(batch, {}).items())]

    def save(
        self, placed: Sequence[tuple[int, int, Slot]], replacing: Collection[QuestionRecord] = ()
    ) -> list[QuestionRecord]:
        """Put slots at (batch, position). A question that has an event cannot be replaced: its key is in the log."""
        saved = []
        with self._database.transaction() as sql:
            sql.executemany("DELETE FROM questions WHERE id = ?", [(question.id,) for question in replacing])
            for batch, position, slot in placed:
                cursor = sql.execute(
                    "INSERT INTO questions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", (batch, position, *slot)
                )
                saved.append(QuestionRecord(cursor.lastrowid or 0, batch, position, *slot))
        for question in replacing:
            del self.questions[question.id], self._members[question.batch][question.position]
            if not self._members[question.batch]:
                del self._members[question.batch]
        for question in saved:
            self._add(question)
        self.version += 1
        return saved

    def _add(self, question: QuestionRecord) -> None:
        self.questions[question.id] = question
        self.added.append(question.id)
        if question.role == Role.CONTROL:
            self.controls.add(question.id)
        self._members.setdefault(question.batch, {})[question.position] = question
