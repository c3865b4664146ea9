"""The records that replaying the answer log gives."""

from collections.abc import Mapping
from typing import NamedTuple

from bal_desktop.store.events import FieldValue


class Answer(NamedTuple):
    """An answer or a decision."""

    order: int
    """Its place among all answers, from 1. They go by time, so a merge can change it."""
    id: str
    """The id of its event."""
    question: int
    value: str
    as_given: str
    """`value` follows a class when it is renamed or merged, and this does not."""
    expert: str
    sitting: int
    time: str
    seconds: float | None
    blind: bool
    fields: Mapping[str, FieldValue]
    whole_case: bool
    replaces: tuple[int, ...]
    """The orders of the answers that it corrects."""
    is_decision: bool
    """Whether it was given outside any batch."""
    is_merged: bool
    """Whether it was given in another folder."""

    @property
    def is_deliberate(self) -> bool:
        """Whether it is a decision or a correction."""
        return self.is_decision or bool(self.replaces)


class Target(NamedTuple):
    """How long a reader wants to work at a time."""

    answers: int | None = None
    minutes: int | None = None


class FeedbackRecord(NamedTuple):
    """The answers on controls that an expert was told about together."""

    answers_so_far: int
    expert: str
    controls: tuple[int, ...]
    """Their orders. Answering one of their questions again does not change the feedback."""
    last_order: int
    """The order of the newest answer at that time."""


class ReferenceCorrection(NamedTuple):
    """A reference's diagnosis as somebody set it on purpose."""

    value: str
    reason: str
    expert: str
    time: str


class Discard(NamedTuple):
    """Answers that were set aside together."""

    id: str
    """The id of its event."""
    orders: frozenset[int]


class Part(NamedTuple):
    """A batch or a sitting, by its number."""

    batch: int | None
    sitting: int | None


class Change(NamedTuple):
    """A change of one setting."""

    time: str
    answers_so_far: int
    expert: str
    name: str
    before: object
    after: object
