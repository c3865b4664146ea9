"""Finding a table's header, and what the names of its columns say."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from bal_desktop.diagnoses import are_lesions
from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.spelling import plain
from bal_desktop.tables.choices import TableFile
from bal_desktop.tables.grids import Grid
from bal_desktop.tables.names import has_extension, is_number

Pattern = re.Pattern[str]

HEADER_WITHIN = 50
"""The header is looked for in this many rows from the top."""

# Each of these matches the `plain` form of a whole name.
IMAGE = re.compile(
    r"(dermoscop[a-z]*|clinical|closeup)?(image|img|photo|foto|picture|file|path|isic)s?"
    r"(id|name|filename|file|path|url|no|number)?\d*"
)
LABEL = re.compile(
    r"(clinical|final|confirmed|histo[a-z]*|patholog[a-z]*)?(label|class|dx|diagnos(is|e|tic)|result)\d?"
    r"|(ground)?truth|reference|histo|histology|(histo)?pathology|choice"
)
LESION = re.compile(r"lesionid")
PATIENT = re.compile(
    r"(pat|patient(en)?|subject|participant)[.-]*(id|no|nr|number|nummer)?\.?|(hospital|nhs)(id|no|number)|mrn|recordid"
)
GROUP = re.compile(r"group(id)?")
CASE = re.compile(r"(case|lesion)(id|no|num|number)?")
SEX = re.compile(r"sex|gender")
HASH = re.compile(r"sha256")
_KNOWN = (IMAGE, LABEL, LESION, PATIENT, GROUP, CASE, SEX, HASH)


@dataclass(frozen=True)
class Sheet:
    """A grid with its header. Columns are numbered from 0."""

    source: TableFile
    grid: Grid
    header_row: int | None

    @property
    def header(self) -> list[str] | None:
        """The names of the columns, or None if they have none."""
        return None if self.header_row is None else self.grid.rows[self.header_row]

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.grid.rows[0])

    @cached_property
    def body(self) -> list[list[str]]:
        """The rows below the header, the empty ones too."""
        return self.grid.rows[self._first_row :]

    @cached_property
    def titles(self) -> list[str]:
        """A name for each column that no other has."""
        names = self.header or [""] * self.width
        counts = Counter(map(plain, names))
        titles = []
        for number, name in enumerate(names, start=1):
            is_own = name and counts[plain(name)] == 1
            titles.append(name if is_own else f"{name} column {number}".strip())
        return titles

    @property
    def patient_column(self) -> int | None:
        """The column that the user chose for the patients, or else the first that is named for them."""
        chosen = self.source.group_column
        if chosen and self.has_column(chosen):
            return self.column(chosen)
        return next(iter(self.named(PATIENT)), None)

    def repeats_columns(self, but: Collection[int]) -> bool:
        """Tell whether other columns come in a numbered series, as "dx 1" and "dx 2" do."""
        shapes = [_shape(name) for column, name in enumerate(self.header or ()) if column not in but]
        return any("0" in shape and count > 1 for shape, count in Counter(shapes).items())

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the rows below the header that hold anything, each with its number in the file, from 1."""
        for line, cells in enumerate(self.body, start=self._first_row + 1):
            if any(cells):
                yield line, cells

    def named(self, pattern: Pattern) -> list[int]:
        """Return the columns whose names match a pattern."""
        return [column for column, name in enumerate(self.header or ()) if pattern.fullmatch(plain(name))]

    def has_column(self, name: str) -> bool:
        """Tell whether a column has that name."""
        return plain(name) in map(plain, self.header or ())

    def column(self, name: str) -> int:
        """Return the column with that title, or with that number from 1. Raise `InputError` if there is none."""
        wanted = plain(name)
        titles = [plain(title) for title in self.titles]
        if wanted in titles:
            return titles.index(wanted)
        number = wanted.removeprefix("column")
        if number.isdecimal() and 1 <= int(number) <= self.width:
            return int(number) - 1
        if self.has_column(name):
            raise AmbiguousTableError(f"{self.source.name} has several columns “{name}”. Give the number of one.")
        raise InputError(
            f"{self.source.name} has no column “{name}”. "
            f"Give a name from its header, or a number from 1 to {self.width}."
        )

    @property
    def _first_row(self) -> int:
        return 0 if self.header_row is None else self.header_row + 1


def find_header(source: TableFile, grid: Grid, is_key: Callable[[str], bool]) -> Sheet:
    """Find the row of column names, below any titles. `is_key` tells whether a cell names an image or a lesion."""
    rows = grid.rows[:HEADER_WITHIN]
    names = _known_names(rows)
    first_data = next((index for index, row in enumerate(rows) if _is_data(row, names[index], is_key)), None)
    sample = rows[-1] if first_data is None else rows[first_data]

    scores = {}
    for index, row in enumerate(rows[:first_data]):
        known = len(names[index])
        filled = sum(map(bool, row))
        is_title = filled < min(2, sum(map(bool, sample)))
        if filled and not is_title and (known or not _resembles(row, sample)):
            scores[index] = (known, filled)
    return Sheet(source, grid, header_row=max(scores, key=scores.__getitem__, default=None))


def _known_names(rows: list[list[str]]) -> list[list[str]]:
    """Return each row's cells that are usual names of columns. "IMG_4" is none where it stands among other IMGs."""
    shapes = Counter((column, _shape(cell)) for row in rows for column, cell in enumerate(row))

    def is_name(column: int, cell: str) -> bool:
        is_in_a_series = cell[-1:].isdigit() and shapes[column, _shape(cell)] > 1
        return not is_in_a_series and any(pattern.fullmatch(plain(cell)) for pattern in _KNOWN)

    return [[cell for column, cell in enumerate(row) if is_name(column, cell)] for row in rows]


def _is_data(row: list[str], names: list[str], is_key: Callable[[str], bool]) -> bool:
    if any(map(has_extension, row)):
        return True
    keys = [cell for cell in row if cell and is_key(cell)]
    if names:
        # A header may fit a file by chance: "image" does image.jpg, and a class "1" does 1.jpg.
        return any(not is_number(cell) and not cell.isalpha() and cell not in names for cell in keys)
    return bool(keys)


def _resembles(row: list[str], sample: list[str]) -> bool:
    """Tell whether a row looks like one of data, as that of an absent image in a table without a header does."""
    pairs = [(cell, other) for cell, other in zip(row, sample, strict=True) if cell]
    return any(_shape(cell) == _shape(other) or (are_lesions([cell]) and are_lesions([other])) for cell, other in pairs)


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)
