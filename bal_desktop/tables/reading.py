"""Finding the rows of a table that name images of the pool, and its header."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.paths import PathLike
from bal_desktop.tables.choices import TableFile, as_table_file
from bal_desktop.tables.grids import Grid, read_grid
from bal_desktop.tables.names import FileNames, folded, plain

HEADER_WITHIN = 50
"""A column's name is looked for in this many rows from the top."""
MAX_QUOTED = 60
"""A message quotes no more than this many characters of a cell."""
_IMAGE_HEADERS = {"image", "imageid", "imagename", "isicid", "file", "filename", "path"}
_NO_VALUE = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "none", "null", "unknown", "missing"}
_OR_SKIP = "or have such images left out (--skip-ambiguous)"


class Row(NamedTuple):
    """A row that names one image of the pool."""

    line: int
    """Its number in the file, from 1."""
    path: str
    cells: list[str]


class AmbiguousRow(NamedTuple):
    """A row whose name fits several files."""

    line: int
    name: str
    paths: list[str]


@dataclass(frozen=True)
class MatchedTable:
    """A table whose rows have been matched to the pool's images. Columns are numbered from 0."""

    source: TableFile
    above: Grid
    """The rows before the first that names an image: titles, the header and rows for absent images."""
    rows: list[Row]
    image_column: int
    unmatched: int
    """The number of rows that seem to name a file, but none of the pool."""
    ambiguous: list[AmbiguousRow]

    @property
    def name(self) -> str:
        """The file's name, for messages."""
        return self.source.file.name

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.rows[0].cells)

    @cached_property
    def other_columns(self) -> list[int]:
        """The columns with any value, beside the one that names the images."""
        filled = [column for column in range(self.width) if any(row.cells[column] for row in self.rows)]
        return [column for column in filled if column != self.image_column]

    @cached_property
    def column_names(self) -> list[str] | None:
        """The fullest row above the data, passing over rows for absent images, or None if there is none."""
        candidates = [row for row in self.above if any(row) and not _looks_like_file_name(row[self.image_column])]
        return max(candidates, key=lambda row: sum(1 for cell in row if cell), default=None)

    def title(self, column: int) -> str:
        """Return a column's name, or its number in words if it has none."""
        if self.column_names and self.column_names[column]:
            return self.column_names[column]
        return f"column {column + 1}"

    def column(self, name: str) -> int:
        """Return the column with that name, or with that number from 1. Raise `InputError` if there is none."""
        return _column_called(name, self.above, self.width, self.name)

    def header(self, recognises: Callable[[str], bool]) -> list[str] | None:
        """Return the row above the data with the most recognised cells, or None if no row has any.

        Of rows with equally many, the one nearest to the data wins.
        """
        best = max(reversed(self.above), key=lambda row: sum(map(recognises, row)), default=None)
        if best and any(map(recognises, best)):
            return best
        return None

    def by_image(self, value_of: Callable[[Row], str | None], what: str) -> dict[str, str]:
        """Collect each image's value, passing over the rows whose value is None.

        Raises `AmbiguousTableError` for a name that fits several files or an image with two values, unless the user
        chose to leave those out. `what` names the values in that message, in the plural.
        """
        self.check_names()
        values: dict[str, str] = {}
        first_lines: dict[str, int] = {}
        conflicting = set()
        for row in self.rows:
            value = value_of(row)
            if value is None:
                continue
            earlier = values.setdefault(row.path, value)
            earlier_line = first_lines.setdefault(row.path, row.line)
            if earlier == value:
                continue
            if not self.source.skip_ambiguous:
                raise AmbiguousTableError(
                    f"{self.name} gives {row.path} two {what}: “{earlier}” in row {earlier_line} and “{value}” in row "
                    f"{row.line}. Keep the right one, {_OR_SKIP}."
                )
            conflicting.add(row.path)
        return {path: value for path, value in values.items() if path not in conflicting}

    def check_names(self) -> None:
        """Raise `AmbiguousTableError` if a name fits several files, unless the user chose to leave those out."""
        if self.ambiguous and not self.source.skip_ambiguous:
            row = self.ambiguous[0]
            raise AmbiguousTableError(
                f"Row {row.line} of {self.name} names “{row.name}”, which could be {row.paths[0]} or {row.paths[1]}. "
                f"Write its subfolder and extension too, {_OR_SKIP}."
            )


def is_blank(cell: str) -> bool:
    """Tell whether a cell is empty or a placeholder such as "N/A"."""
    return folded(cell) in _NO_VALUE


def read_table(source: PathLike, paths: Collection[str]) -> MatchedTable:
    """Read a table, find the column that names the images, and match its rows to `paths`.

    Raises `InputError` if no row names exactly one of them.
    """
    source = as_table_file(source)
    grid = read_grid(source.file)
    if not any(any(row) for row in grid):
        raise InputError(f"{source.file.name} is empty. Choose a table with a row for each image.")
    column, files_by_cell = _find_image_column(source, grid, paths)

    rows = []
    ambiguous = []
    unmatched = 0
    for line, cells in enumerate(grid, start=1):
        cell = cells[column]
        files = files_by_cell[cell]
        if len(files) == 1:
            rows.append(Row(line, files[0], cells))
        elif files:
            ambiguous.append(AmbiguousRow(line, cell, files))
        elif _looks_like_file_name(cell):
            unmatched += 1

    first_match = next(index for index, cells in enumerate(grid) if files_by_cell[cells[column]])
    table = MatchedTable(
        source=source,
        above=grid[:first_match],
        rows=rows,
        image_column=column,
        unmatched=unmatched,
        ambiguous=ambiguous,
    )
    if not rows:
        table.check_names()
        raise InputError(f"Every name in {table.name} fits several files. Write their subfolders too.")
    return table


def _find_image_column(source: TableFile, grid: Grid, paths: Collection[str]) -> tuple[int, dict[str, list[str]]]:
    """Return the column that names the most different images, and the files that each of its cells fits."""
    names = FileNames(paths)
    is_folder = source.file.is_dir()
    columns = _possible_image_columns(source, grid, names)

    files_by_cell = {}
    for cell in {row[column] for row in grid for column in columns}:
        files = names.find(cell)
        if not files and is_folder:
            # A folder of copies is sorted in another way than the pool, so there the name alone may have to do.
            files = names.find(cell.rpartition("/")[2])
        files_by_cell[cell] = files

    images_named = {}
    for column in columns:
        matches = (files_by_cell[row[column]] for row in grid)
        images_named[column] = len({tuple(files) for files in matches if files})
    if not any(images_named.values()):
        example = next((row[column] for row in reversed(grid) for column in columns if row[column]), "")
        raise InputError(
            f"No row of {source.file.name} matches an image in the folder. The table has “{example[:MAX_QUOTED]}”; "
            f"the folder has “{min(paths, default='')}”. "
            "Check that it is the table for this folder, with a column of file names."
        )
    return max(columns, key=lambda column: images_named[column]), files_by_cell


def _possible_image_columns(source: TableFile, grid: Grid, names: FileNames) -> list[int]:
    """Return the column that the user chose, or else those whose header says images and that name one, or else all."""
    width = len(grid[0])
    if source.image_column:
        return [_column_called(source.image_column, grid, width, source.file.name)]
    # With files called 1.jpg, 2.jpg and so on, a column of row numbers matches too, so the header decides first.
    by_header = []
    for column in range(width):
        has_header = any(plain(row[column]) in _IMAGE_HEADERS for row in grid[:HEADER_WITHIN])
        if has_header and (source.file.is_dir() or any(names.find(row[column]) for row in grid)):
            by_header.append(column)
    return by_header or list(range(width))


def _looks_like_file_name(cell: str) -> bool:
    """Tell the name of an image, which nearly always has a digit, from a title or a header."""
    return any(character.isdigit() for character in cell)


def _column_called(name: str, rows: Grid, width: int, table_name: str) -> int:
    wanted = plain(name)
    number = wanted.removeprefix("column")
    if number.isdecimal() and 1 <= int(number) <= width:
        return int(number) - 1
    for row in rows[:HEADER_WITHIN]:
        names = [plain(cell) for cell in row]
        if wanted in names:
            return names.index(wanted)
    raise InputError(
        f"{table_name} has no column “{name}”. Give a name from its header, or a number from 1 to {width}."
    )
