"""The events of a study's log: what can happen, and how it is written down.

An event names things only by ids that are the same in every copy of the study: another event's `id`, a question's
`key` or an image's `key`. It never depends on its place in the log to say who acted, or on what.
"""

import json
import sqlite3
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, NamedTuple, Self

from bal_desktop.errors import NewerStudyError

FieldValue = str | Sequence[str]
"""A choice or a text, or the boxes that were ticked."""
SECOND_CHOICE = "second-choice"
"""The one field whose value is a class, and so follows it when it is renamed."""


@dataclass(frozen=True)
class Created:
    """The study was created. The id of this first event identifies the study in all its copies."""


@dataclass(frozen=True)
class SittingBegan:
    """The author signed in, or came back rested."""

    only_disputed: bool
    overlap: float = 0.0
    """Above 0, they are given just that share of the cases that other readers have answered."""


@dataclass(frozen=True)
class SittingEnded:
    """The author stopped for now, and was shown a summary."""


@dataclass(frozen=True)
class TargetSet:
    """The author chose how long their sittings are to be. With neither value they have no end."""

    answers: int | None
    minutes: int | None


@dataclass(frozen=True)
class BreakBegan:
    """The author put the images away."""


@dataclass(frozen=True)
class BreakCutShort:
    """The author came back too soon to count as rested."""


@dataclass(frozen=True)
class Answered:
    """The author answered the target question."""

    value: str
    seconds: float | None
    sitting: str
    """The id of the event that began the sitting."""
    blind: bool
    """Whether the author had never been shown the image's prediction or label."""
    fields: Mapping[str, FieldValue] = field(default_factory=dict)
    whole_case: bool = False
    """Whether every view of the lesion was shown, so that even "unusable" is about them all."""
    replaces: Sequence[str] = ()
    """The author's other answers on the case that this one was given on purpose to correct."""


@dataclass(frozen=True)
class Decided:
    """The author settled or corrected the target question's case, knowing the answers about it."""

    value: str
    sitting: str
    fields: Mapping[str, FieldValue] = field(default_factory=dict)
    whole_case: bool = False
    replaces: Sequence[str] = ()
    weighed: Sequence[str] = ()
    """The answers that it decides between. It has no say over a reader whom it has not heard."""


@dataclass(frozen=True)
class Undone:
    """The target answer or decision was withdrawn."""


@dataclass(frozen=True)
class Redone:
    """The target answer, which had been withdrawn, counts again."""


@dataclass(frozen=True)
class Flagged:
    """The target question's flag was set or cleared."""

    flagged: bool


@dataclass(frozen=True)
class Noted:
    """The target question's note was written."""

    text: str


@dataclass(frozen=True)
class FeedbackGiven:
    """The author was told how these answers on controls went."""

    answers: Sequence[str]


@dataclass(frozen=True)
class Discarded:
    """These answers were set aside. They were those of the batch, or of the sitting with that event's id."""

    answers: Sequence[str]
    batch: int | None = None
    sitting: str | None = None


@dataclass(frozen=True)
class DiscardLifted:
    """The answers of the target discard count again."""


@dataclass(frozen=True)
class Retired:
    """The target image was taken out of the controls, or put back."""

    retired: bool


@dataclass(frozen=True)
class ReferenceCorrected:
    """The author set the diagnosis of one lesion's references on purpose. It outranks every table, earlier or later."""

    images: Sequence[str]
    value: str
    reason: str


@dataclass(frozen=True)
class Revealed:
    """The author was shown the predictions or labels of `images`, and the confirmed classes of `references`."""

    images: Sequence[str]
    references: Sequence[str]


@dataclass(frozen=True)
class MissesStudied:
    """The author, and nobody else, was shown the confirmed classes of these images."""

    images: Sequence[str]


@dataclass(frozen=True)
class SettingsChanged:
    """Settings changed, each from its first value to its second. `renamed` maps old class names to new ones."""

    changes: Mapping[str, Sequence[Any]]
    renamed: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TableAdded:
    """Tables added facts of these kinds. The facts themselves are in the backup that follows, not in the log."""

    facts: str


@dataclass(frozen=True)
class LeftOut:
    """These events were found beside the study, but belong to another history of it or follow a gap."""

    events: Sequence[str]


@dataclass(frozen=True)
class Merged:
    """Work from the folder called `source` was brought in. Its events follow, under new ids."""

    source: str
    events: Mapping[str, Sequence[Any]]
    """For each of those ids, the id and the moment that the event had where it happened."""


@dataclass(frozen=True)
class MergeDiscarded:
    """All that the target merge brought was set aside, or counts again."""

    discarded: bool


Body = (
    Created
    | SittingBegan
    | SittingEnded
    | TargetSet
    | BreakBegan
    | BreakCutShort
    | Answered
    | Decided
    | Undone
    | Redone
    | Flagged
    | Noted
    | FeedbackGiven
    | Discarded
    | DiscardLifted
    | Retired
    | ReferenceCorrected
    | Revealed
    | MissesStudied
    | SettingsChanged
    | TableAdded
    | LeftOut
    | Merged
    | MergeDiscarded
)
KINDS: dict[type[Body], str] = {
    Created: "created",
    SittingBegan: "sitting",
    SittingEnded: "end-sitting",
    TargetSet: "target",
    BreakBegan: "break",
    BreakCutShort: "cut-break-short",
    Answered: "answer",
    Decided: "decision",
    Undone: "undo",
    Redone: "redo",
    Flagged: "flag",
    Noted: "note",
    FeedbackGiven: "feedback",
    Discarded: "discard",
    DiscardLifted: "lift-discard",
    Retired: "retire",
    ReferenceCorrected: "correct-reference",
    Revealed: "reveal",
    MissesStudied: "study-misses",
    SettingsChanged: "settings",
    TableAdded: "table",
    LeftOut: "left-out",
    Merged: "merge",
    MergeDiscarded: "discard-merge",
}
"""The name under which each type is saved."""

SELECT_EVENTS = "SELECT position, id, parent, time, author, kind, target, payload FROM events ORDER BY position"

_TYPES = {kind: body_type for body_type, kind in KINDS.items()}
_FIELDS = {kind: {part.name for part in fields(body_type)} for body_type, kind in KINDS.items()}


class Event(NamedTuple):
    """One entry of the log."""

    position: int
    """Its place in the log, from 1."""
    id: str
    parent: str
    """The id of the event before it, or empty. The chain of parents tells one history from another."""
    time: str
    author: str
    """The reader's name. It is empty until somebody has signed in."""
    target: str
    """The question, event or image that it is about. It is empty for an event about the whole study."""
    body: Body

    @classmethod
    def following(cls, last: "Event | None", body: Body, *, author: str = "", target: str = "") -> Self:
        """Make an event that happens now, after `last`."""
        return cls(
            position=last.position + 1 if last else 1,
            id=new_id(),
            parent=last.id if last else "",
            time=datetime.now().astimezone().isoformat(timespec="milliseconds"),
            author=author,
            target=target,
            body=body,
        )

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> Self:
        """Make an event from a row of `SELECT_EVENTS`."""
        position, event_id, parent, time, author, kind, target, payload = row
        return cls(position, event_id, parent, time, author, target, parse_body(kind, json.loads(payload)))

    @property
    def is_answer(self) -> bool:
        """Whether it is a row of the answers export."""
        return isinstance(self.body, Answered | Decided)


def new_id() -> str:
    """Return an id that nothing else has, in any copy of any study."""
    return uuid.uuid4().hex


def parse_body(kind: str, payload: Mapping[str, Any]) -> Body:
    """Return the typed body of a saved event. One that this version does not know is refused, never passed over."""
    if kind in _TYPES:
        # A part that is missing raises here, as damage. Only parts that are left over point to a newer version.
        body = _TYPES[kind](**{name: value for name, value in payload.items() if name in _FIELDS[kind]})
        if payload.keys() <= _FIELDS[kind]:
            return body
    raise NewerStudyError(
        f"This study holds an event (“{kind}”) that only a newer BAL Desktop knows. Update the program to open it."
    )


def insert_event(sql: sqlite3.Connection, event: Event) -> None:
    """Add an event to the end of the log."""
    columns = event._asdict() | {"kind": KINDS[type(event.body)], "payload": json.dumps(vars(event.body))}
    sql.execute(
        "INSERT INTO events (position, id, parent, time, author, kind, target, payload) "
        "VALUES (:position, :id, :parent, :time, :author, :kind, :target, :payload)",
        columns,
    )
