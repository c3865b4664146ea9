"""One order for the events of all copies of a study, whichever was merged first.

Each event has a moment: its time, or just after the latest event that its study then held, if a clock was behind. So no
event comes before one that it is about. A merged event keeps the moment that it had where it happened.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from bal_desktop.caching import cached_property
from bal_desktop.store.events import Answered, Decided, Event, Merged, MergeDiscarded


class Merge(NamedTuple):
    """Work that was done in another folder, and brought in at one time."""

    number: int
    """The first is 1."""
    id: str
    """The id of its event."""
    time: str
    source: str
    """The name of that folder."""
    answers: dict[str, int]
    """How many answers and decisions it brought, by reader."""
    is_discarded: bool


class Timeline:
    """The events of one log, with where and when each happened."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._events = events
        self.merges: list[Merge] = []
        self.merge_of: dict[str, Merge] = {}
        """The merge that brought each event, by its id. Events that happened here have none."""
        self._origins: dict[str, str] = {}
        self._merged_moments: dict[str, int] = {}

        discarded = {event.target: event.body.discarded for event in events if isinstance(event.body, MergeDiscarded)}
        for event in events:
            if isinstance(event.body, Merged):
                self._add_merge(event, event.body, is_discarded=discarded.get(event.id, False))
            elif event.id in self.merge_of and isinstance(event.body, Answered | Decided):
                self.merge_of[event.id].answers[event.author] += 1

    def origin(self, event_id: str) -> str:
        """Return the id that an event had where it happened. That is the same in every copy."""
        return self._origins.get(event_id, event_id)

    def is_discarded(self, event_id: str) -> bool:
        """Return whether an event came with a merge that is discarded."""
        return event_id in self.merge_of and self.merge_of[event_id].is_discarded

    def merges_of(self, event_ids: Iterable[str]) -> list[Merge]:
        """Return the merges that brought any of these events, oldest first."""
        numbers = {self.merge_of[event_id].number for event_id in event_ids if event_id in self.merge_of}
        return [merge for merge in self.merges if merge.number in numbers]

    @cached_property
    def moments(self) -> dict[str, int]:
        """The moment of each event in microseconds, by its id."""
        moments = {}
        latest = 0
        for event in self._events:
            if event.id in self._merged_moments:
                moments[event.id] = self._merged_moments[event.id]
            else:
                moments[event.id] = max(_microseconds(event.time), latest + 1)
            latest = max(latest, moments[event.id])
        return moments

    def in_order(self) -> Sequence[Event]:
        """Return the events by their moments. Without a merge, that is the order of the log."""
        if not self.merges:
            return self._events
        moments = self.moments
        return sorted(self._events, key=lambda event: (moments[event.id], self.origin(event.id)))

    def _add_merge(self, event: Event, body: Merged, *, is_discarded: bool) -> None:
        merge = Merge(len(self.merges) + 1, event.id, event.time, body.source, Counter(), is_discarded)
        self.merges.append(merge)
        for event_id, (origin, moment) in body.events.items():
            self.merge_of[event_id] = merge
            self._origins[event_id] = origin
            self._merged_moments[event_id] = int(moment)


def _microseconds(time: str) -> int:
    return round(datetime.fromisoformat(time).timestamp() * 1e6)
