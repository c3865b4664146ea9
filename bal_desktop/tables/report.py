"""The account of a table's rows: each is used, left out for a reason, or matches no image."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from bal_desktop.tables.choices import Use

MAX_EXAMPLES = 3
MAX_QUOTED = 60
"""A message quotes no more than this many characters of a cell."""


class Fate(StrEnum):
    """Why a row was not used, as the end of a sentence about such rows."""

    UNMATCHED = "they match no image"
    NO_NAME = "they name no image"
    AMBIGUOUS = "they could be about more than one picture"
    OTHER_CONTENT = "the file of that name holds something else"
    TWO_VALUES = "their image is given two values"
    NO_VALUE = "they give no value"
    BY_CHOICE = "their value was chosen to be left out"
    NOT_SETTLED = "their label is not settled"
    WITHDRAWN = "their answer was withdrawn, or was probably a lapse"
    DOUBTFUL_ID = "their id may not be a lesion's"


class Rows(NamedTuple):
    """A number of rows, with the first few."""

    total: int = 0
    examples: tuple[str, ...] = ()


class TableReport(NamedTuple):
    """What became of a table in one of its uses. `rows` is the sum of the matched, the unmatched and those left out."""

    table: str
    """The file's name, with the sheet's if it has any."""
    use: Use
    columns: Mapping[str, str]
    """The columns that were used, by what they hold."""
    rows: int
    matched: int
    images: int
    """The number of files that the matched rows cover."""
    unmatched: Rows
    left_out: Mapping[Fate, Rows]
    absent_views: Rows
    """The matched rows that also name a file that is not there."""


class Tally:
    """Counts the rows that are not used."""

    def __init__(self) -> None:
        self._counts: Counter[Fate] = Counter()
        self._examples: dict[Fate, list[str]] = defaultdict(list)

    def add(self, fate: Fate, line: int, cell: str) -> None:
        """Count a row, which may become an example with that cell."""
        self._counts[fate] += 1
        if self._counts[fate] <= MAX_EXAMPLES:
            self._examples[fate].append(f"row {line} ({quoted(cell)})" if cell else f"row {line}")

    def copy(self) -> "Tally":
        """Return a copy that counts on by itself."""
        duplicate = Tally()
        duplicate._counts = self._counts.copy()
        duplicate._examples.update({fate: examples.copy() for fate, examples in self._examples.items()})
        return duplicate

    def rows(self) -> dict[Fate, Rows]:
        """Return the rows of each fate that any have."""
        return {fate: Rows(count, tuple(self._examples[fate])) for fate, count in self._counts.items()}


def quoted(cell: str) -> str:
    """Return a cell on one line and in quotation marks. Of a long one, only the two ends are kept."""
    # A cell can hold codes that a terminal would act on.
    text = "".join(character if character.isprintable() else "�" for character in " ".join(cell.split()))
    if len(text) > MAX_QUOTED:
        text = f"{text[: MAX_QUOTED // 2]}…{text[-MAX_QUOTED // 2 :]}"
    return f"“{text}”"
