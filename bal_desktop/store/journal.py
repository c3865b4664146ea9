"""A second copy of the log, as lines of JSON. It brings a backup, or an older database, up to date.

Lines are only ever added. Each holds one event, and for an event about a question also that question and its image. It
ends with a checksum, as one wrong letter could put an answer on another class.
"""

import json
import re
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from bal_desktop.store.access import inherit_permissions, make_folder
from bal_desktop.store.events import KINDS, Event, parse_body
from bal_desktop.store.schema import BACKUPS

FILE = "journal.jsonl"
_LINE = re.compile(rb'(?P<content>\{"id": "(?P<id>\w+)".*), "crc32": (?P<checksum>\d+)\}\s*')
_ID = re.compile(rb'\{"id": "(\w+)"')
_FORMAT_1_LINE = re.compile(rb'\{"id": \d')


class JournalQuestion(NamedTuple):
    """A question as the journal holds it, with enough to find its image in any copy of the study."""

    key: str
    batch: int
    position: int
    role: str
    expected: str | None
    reason: str | None
    strategy: str | None
    rank: int | None
    turn: int
    prediction: str
    """In hexadecimal; empty where there was none."""
    image: str
    """The image's key."""
    picture: str | None
    path: str


class Entry(NamedTuple):
    """One line of the journal."""

    event: Event
    question: JournalQuestion | None = None


class Journal:
    """The journal of one study."""

    def __init__(self, study: Path) -> None:
        self.file = study / BACKUPS / FILE

    def append(self, entries: Iterable[Entry]) -> None:
        """Add entries. Their events are already safe in the database, so a failure here stops nothing."""
        with suppress(OSError):
            make_folder(self.file.parent, parents=False)
            with self.file.open("a", encoding="ascii") as file:
                if file.tell() == 0:
                    inherit_permissions(self.file)
                for entry in entries:
                    # Starting on a new line keeps an entry apart from one that a kill cut short.
                    file.write("\n" + _to_line(entry))

    def ids(self) -> set[str]:
        """Return every id that a line starts with, even a damaged one. That is much quicker than reading them."""
        return {match[1].decode() for match in map(_ID.match, self._lines()) if match}

    def sound_ids(self) -> set[str]:
        """Return the id of every event that can be read."""
        return {line["id"].decode() for line in self._sound_lines()}

    def entries(self) -> list[Entry]:
        """Return the entries in the order they were written. Damaged lines, and those of format 1, are passed over."""
        return [_from_record(json.loads(line[0])) for line in self._sound_lines()]

    def ends_in_format_1(self) -> bool:
        """Return whether the last line was written by a version that saves format 1."""
        return any(map(_FORMAT_1_LINE.match, deque(self._lines(), maxlen=1)))

    def records(self) -> Iterator[dict[str, Any]]:
        """Yield every line that is a JSON object, whatever its format."""
        for line in self._lines():
            with suppress(ValueError, TypeError):
                yield dict(json.loads(line))

    def _sound_lines(self) -> Iterator[re.Match[bytes]]:
        for line in map(_LINE.fullmatch, self._lines()):
            if line and zlib.crc32(line["content"]) == int(line["checksum"]):
                yield line

    def _lines(self) -> Iterator[bytes]:
        with suppress(OSError), self.file.open("rb") as lines:
            yield from lines


def _to_line(entry: Entry) -> str:
    event = entry.event
    # `_LINE` relies on the id coming first.
    record = {
        "id": event.id,
        "parent": event.parent,
        "position": event.position,
        "time": event.time,
        "author": event.author,
        "kind": KINDS[type(event.body)],
        "target": event.target,
        "payload": vars(event.body),
        "question": entry.question._asdict() if entry.question else None,
    }
    content = json.dumps(record).removesuffix("}")
    return f'{content}, "crc32": {zlib.crc32(content.encode())}}}'


def _from_record(record: dict[str, Any]) -> Entry:
    event = Event(
        position=record["position"],
        id=record["id"],
        parent=record["parent"],
        time=record["time"],
        author=record["author"],
        target=record["target"],
        body=parse_body(record["kind"], record["payload"]),
    )
    question = JournalQuestion(**record["question"]) if record["question"] else None
    return Entry(event, question)
