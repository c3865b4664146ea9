"""The reader's cases, ready to be searched and filtered. It is free of Qt, so that another thread can list them."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple, Self

from bal_desktop.spelling import folded
from bal_desktop.study import OwnCase
from bal_desktop.text import desk


class Entry(NamedTuple):
    """One case, with what it is found by."""

    case: OwnCase
    days: frozenset[date]
    """Those on which it was answered or corrected."""
    words: str

    @classmethod
    def of(cls, case: OwnCase, classes: Sequence[str]) -> Self:
        """Make the entry of a case."""
        days = frozenset(desk.local_time(time).date() for time in case.times)
        answers = [f"{answer.value} {desk.answer_in_full(answer, classes)}" for answer in case.answers]
        return cls(case, days, folded(" ".join([*answers, case.note])))


class Filter(NamedTuple):
    """Which cases to show. None, or an empty text, lets all pass."""

    search: str = ""
    answer: str | None = None
    day: date | None = None
    flagged: bool = False
    noted: bool = False

    def places_in(self, entries: Sequence[Entry]) -> list[int]:
        """Return the places of the entries that pass. A number in the search also finds the case of that number."""
        terms = folded(self.search).split()
        return [place for place, entry in enumerate(entries) if self._passes(entry, terms)]

    def _passes(self, entry: Entry, terms: Sequence[str]) -> bool:
        case = entry.case
        if (self.flagged and not case.flagged) or (self.noted and not case.note):
            return False
        if self.day and self.day not in entry.days:
            return False
        if self.answer and all(answer.value != self.answer for answer in case.answers):
            return False
        return all(term in entry.words or term == str(case.number) for term in terms)
