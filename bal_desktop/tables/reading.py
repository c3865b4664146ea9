"""Finding the rows of a table that name images of the pool, and its header."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.tables.choices import TableFile, TableLike, as_table
from bal_desktop.tables.grids import read_grid
from bal_desktop.tables.names import FileNames, folded, plain

_IMAGE_HEADERS = {"image", "imageid", "imagename", "isicid", "file", "filename", "path"}
_NO_VALUE = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "none", "null", "unknown", "missing"}
HEADER_WITHIN = 50
OR_SKIP = "or have such images left out (--skip-ambiguous)"


class Row(NamedTuple):
    line: int
    path: str
    cells: list[str]


@dataclass(frozen=True)
class Table:
    source: TableFile
    above: list[list[str]]
    """Rows before the first that names an image: titles, the header and rows for absent images."""
    rows: list[Row]
    image_column: int
    unmatched: int
    """Rows that name no image of the pool."""
    twofold: list[tuple[int, str, list[str]]]
    """Rows whose name fits several files: the line, the name and the files."""

    @property
    def name(self) -> str:
        return self.source.file.name

    @cached_property
    def other_columns(self) -> list[int]:
        """Those with any value, beside the one that names the images."""
        columns = range(len(self.rows[0].cells))
        return [
            column for column in columns if column != self.image_column and any(row.cells[column] for row in self.rows)
        ]

    @cached_property
    def column_names(self) -> list[str] | None:
        """The fullest row above the data, passing over rows for absent images, whose names have digits."""
        rows = [row for row in self.above if any(row) and not any(map(str.isdigit, row[self.image_column]))]
        return max(rows, key=lambda row: sum(map(bool, row)), default=None)

    def title(self, column: int) -> str:
        return (self.column_names and self.column_names[column]) or f"column {column + 1}"

    def column(self, name: str) -> int:
        return _column_called(name, self.above, len(self.rows[0].cells), self.name)

    def header(self, recognises: Callable[[str], bool]) -> list[str] | None:
        """The row above the data with the most recognised names; of equals, the nearest."""
        best = max(reversed(self.above), key=lambda row: sum(map(recognises, row)), default=None)
        return best if best and any(map(recognises, best)) else None

    def by_image(self, value_of: Callable[[Row], str | None], what: str) -> dict[str, str]:
        if self.twofold and not self.source.skip_ambiguous:
            line, cell, files = self.twofold[0]
            raise AmbiguousTableError(
                f"Row {line} of {self.name} names “{cell}”, which could be {files[0]} or {files[1]}. "
                f"Write its subfolder and extension too, {OR_SKIP}."
            )
        first: dict[str, tuple[str, int]] = {}
        split = set()
        for row in self.rows:
            if (value := value_of(row)) is None:
                continue
            earlier, line = first.setdefault(row.path, (value, row.line))
            if earlier != value and not self.source.skip_ambiguous:
                raise AmbiguousTableError(
                    f"{self.name} gives {row.path} two {what}: “{earlier}” in row {line} and “{value}” in row "
                    f"{row.line}. Keep the right one, {OR_SKIP}."
                )
            if earlier != value:
                split.add(row.path)
        return {path: value for path, (value, _) in first.items() if path not in split}


def is_blank(cell: str) -> bool:
    return folded(cell) in _NO_VALUE


def read_table(given: TableLike, paths: Collection[str]) -> Table:
    source = as_table(given)
    grid, name = read_grid(source.file), source.file.name
    if not any(map(any, grid)):
        raise InputError(f"{name} is empty. Choose a table with a row for each image.")
    names, width, by_name_alone = FileNames(paths), len(grid[0]), source.file.is_dir()
    columns: Sequence[int] = (
        [_column_called(source.image_column, grid, width, name)] if source.image_column else range(width)
    )
    headed = [column for column in columns if any(plain(row[column]) in _IMAGE_HEADERS for row in grid[:HEADER_WITHIN])]
    # With files called 1.jpg, 2.jpg and so on, a column of row numbers matches too, so the header decides first.
    columns = [column for column in headed if by_name_alone or any(names.find(row[column]) for row in grid)] or columns
    # A folder of copies is sorted in another way than the pool, so there the name alone may have to do.
    found = {
        cell: names.find(cell) or (names.find(cell.rpartition("/")[2]) if by_name_alone else [])
        for cell in {row[column] for row in grid for column in columns}
    }
    named = {column: {tuple(found[row[column]]) for row in grid} - {()} for column in columns}
    if not any(named.values()):
        example = next((row[column] for row in reversed(grid) for column in columns if row[column]), "")
        raise InputError(
            f"No row of {name} matches an image in the folder. The table has “{example[:60]}”; the folder has "
            f"“{min(paths, default='')}”. Check that it is the table for this folder, with a column of file names."
        )

    column = max(named, key=lambda column: len(named[column]))
    matched = [(line, found[cells[column]], cells) for line, cells in enumerate(grid, start=1) if found[cells[column]]]
    rows = [Row(line, files[0], cells) for line, files, cells in matched if len(files) == 1]
    twofold = [(line, cells[column], files) for line, files, cells in matched if len(files) > 1]
    unmatched = sum(not found[cells[column]] and any(map(str.isdigit, cells[column])) for cells in grid)
    table = Table(source, grid[: matched[0][0] - 1], rows, column, unmatched, twofold)
    if not rows:
        table.by_image(lambda _: None, "")
        raise InputError(f"Every name in {name} fits several files. Write their subfolders too.")
    return table


def _column_called(name: str, rows: list[list[str]], width: int, table: str) -> int:
    if (number := plain(name).removeprefix("column")).isdecimal() and 1 <= int(number) <= width:
        return int(number) - 1
    for row in rows[:HEADER_WITHIN]:
        if plain(name) in (names := list(map(plain, row))):
            return names.index(plain(name))
    raise InputError(f"{table} has no column “{name}”. Give a name from its header, or a number from 1 to {width}.")
