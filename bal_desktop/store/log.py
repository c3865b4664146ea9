"""The answer log: events that are only ever added, and the state that replaying them gives."""

import json
from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from bal_desktop.store.database import Database


class Kind(StrEnum):
    SITTING = "sitting"
    ANSWER = "answer"
    UNDO = "undo"
    REDO = "redo"
    FLAG = "flag"
    NOTE = "note"
    FEEDBACK = "feedback"
    DECISION = "decision"
    DISCARD = "discard"
    RESTORE = "restore"
    RETIRE = "retire"
    REINSTATE = "reinstate"
    SETTING = "setting"
    RENAME = "rename"
    REVEAL = "reveal"


class Answer(NamedTuple):
    order: int
    question: int
    value: str
    expert: str
    sitting: int
    time: str
    seconds: float | None
    as_given: str
    """`value` follows a class when it is renamed or merged; this does not."""


class FeedbackEvent(NamedTuple):
    """Control answers as they stood when the expert was told about them. Later changes do not reach it."""

    answers_so_far: int
    expert: str
    controls: tuple[Answer, ...]


class Change(NamedTuple):
    """Of one setting."""

    time: str
    answers_so_far: int
    expert: str
    name: str
    before: object
    after: object


class AnswerLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.answers: list[Answer] = []
        """Every answer ever given, withdrawn ones too."""
        self.standing: dict[int, Answer] = {}
        """The answer that counts, by question."""
        self.stands = bytearray()
        """The same as a flag for each answer."""
        self.undone: list[int] = []
        """The question of every undo."""
        self.undoable: list[Answer] = []
        self.redoable: list[Answer] = []
        self.flagged: set[int] = set()
        self.notes: dict[int, str] = {}
        self.touched: dict[int, str] = {}
        """Questions with any event, and whose it was. The name is empty before anyone has signed in."""
        self.feedback: list[FeedbackEvent] = []
        self.discards: dict[str, frozenset[int]] = {}
        """The orders of the answers set aside, under a name such as "batch 3"."""
        self.retired: set[int] = set()
        """Images that are no longer asked as controls."""
        self.revealed: dict[tuple[str, int], int] = {}
        """By expert and image: how many answers had been given when they first saw its prediction or its label."""
        self.exposed: set[int] = set()
        """References whose class has been shown. They are never controls again."""
        self.changes: list[Change] = []
        self.last_active: str | None = None
        self.expert = ""
        self.experts: dict[str, int] = {}
        """Numbered in the order they first signed in."""
        self.only_disputed = False
        self.sitting = 0
        self.decisions = 0
        self.version = 0
        self._replaced: dict[int, Answer | None] = {}
        for row in database.rows("SELECT time, kind, question, value, seconds FROM events ORDER BY id"):
            self._apply(*row)

    def record(self, kind: Kind, question: int | None = None, value: str = "", seconds: float | None = None) -> None:
        """On disk when this returns."""
        event = (datetime.now().astimezone().isoformat(timespec="milliseconds"), kind, question, value, seconds)
        with self._database.transaction() as sql:
            number = sql.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", event).lastrowid or 0
        self._database.copy_event(number)
        self._apply(*event)

    def rename(self, classes: Mapping[str, str]) -> None:
        if classes:
            self.record(Kind.RENAME, value=json.dumps(classes))

    def was_blind(self, answer: Answer, image: int) -> bool:
        return answer.order <= self.revealed.get((answer.expert, image), answer.order)

    @property
    def not_for_controls(self) -> set[int]:
        return self.retired | self.exposed | {image for expert, image in self.revealed if expert == self.expert}

    @property
    def count(self) -> int:
        """Questions answered: the expert's effort, whatever became of the answers."""
        return len(self.standing) - self.decisions

    @property
    def discarded(self) -> frozenset[int]:
        return frozenset().union(*self.discards.values())

    def _apply(self, time: str, kind: str, question: int | None, value: str, seconds: float | None) -> None:
        self.version += 1
        if kind in (Kind.SITTING, Kind.ANSWER):
            self.last_active = time
        if question is None:
            self._apply_to_study(time, kind, value)
            return
        self.touched[question] = self.expert
        match kind:
            case Kind.ANSWER | Kind.DECISION:
                answer = Answer(len(self.answers) + 1, question, value, self.expert, self.sitting, time, seconds, value)
                self.answers.append(answer)
                self.stands.append(kind == Kind.DECISION)
                if kind == Kind.DECISION:
                    self.standing[question] = answer
                    self.decisions += 1
                else:
                    self.redoable.clear()
                    self._stand(answer)
            case Kind.UNDO:
                self._withdraw(self.undoable.pop())
            case Kind.REDO:
                self._stand(self.redoable.pop())
            case Kind.FLAG if value:
                self.flagged.add(question)
            case Kind.FLAG:
                self.flagged.discard(question)
            case Kind.NOTE:
                self.notes[question] = value

    def _apply_to_study(self, time: str, kind: str, value: str) -> None:
        match kind:
            case Kind.SITTING:
                expert, self.only_disputed = json.loads(value)
                if expert != self.expert:
                    self.undoable.clear()
                    self.redoable.clear()
                self.expert = expert
                self.experts.setdefault(expert, len(self.experts))
                self.sitting += 1
            case Kind.DISCARD:
                name, orders = json.loads(value)
                self.discards[name] = frozenset(orders)
            case Kind.RESTORE:
                self.discards.pop(value, None)
            case Kind.RETIRE:
                self.retired.add(int(value))
            case Kind.REINSTATE:
                self.retired.discard(int(value))
            case Kind.SETTING:
                self.changes += [
                    Change(time, self.count, self.expert, name, *both) for name, both in json.loads(value).items()
                ]
            case Kind.REVEAL:
                images, references = json.loads(value)
                for image in images:
                    self.revealed.setdefault((self.expert, image), len(self.answers))
                self.exposed.update(references)
            case Kind.RENAME:
                self._apply_names(json.loads(value))
            case Kind.FEEDBACK:
                controls = tuple(self.answers[int(order) - 1] for order in value.split())
                self.feedback.append(FeedbackEvent(self.count, self.expert, controls))

    def _apply_names(self, classes: Mapping[str, str]) -> None:
        self.answers = [answer._replace(value=classes.get(answer.value, answer.value)) for answer in self.answers]

        def renamed(answer: Answer) -> Answer:
            return self.answers[answer.order - 1]

        self.standing = {key: renamed(answer) for key, answer in self.standing.items()}
        self.undoable, self.redoable = list(map(renamed, self.undoable)), list(map(renamed, self.redoable))
        self._replaced = {order: answer and renamed(answer) for order, answer in self._replaced.items()}
        self.feedback = [event._replace(controls=tuple(map(renamed, event.controls))) for event in self.feedback]

    def _stand(self, answer: Answer) -> None:
        if earlier := self.standing.get(answer.question):
            self.stands[earlier.order - 1] = False
        self._replaced[answer.order], self.stands[answer.order - 1] = earlier, True
        self.standing[answer.question] = answer
        self.undoable.append(answer)

    def _withdraw(self, answer: Answer) -> None:
        self.undone.append(answer.question)
        self.stands[answer.order - 1] = False
        if earlier := self._replaced[answer.order]:
            self.standing[answer.question], self.stands[earlier.order - 1] = earlier, True
        else:
            del self.standing[answer.question]
        self.redoable.append(answer)
