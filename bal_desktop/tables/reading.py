"""From a file as people save it to the rows that name images of the pool."""

import csv
import io
import zipfile
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bal_desktop.errors import InputError
from bal_desktop.tables.names import FileNames, folded, plain

MAX_BYTES = 200_000_000
_IMAGE_HEADERS = {"image", "imageid", "imagename", "isicid", "file", "filename", "path"}
_NO_VALUE = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "none", "null", "unknown", "missing"}


class Row(NamedTuple):
    line: int
    path: str
    cells: list[str]


@dataclass(frozen=True)
class Table:
    name: str
    above: list[list[str]]
    """Rows before the first that names an image: titles, the header and rows for absent images."""
    rows: list[Row]
    other_columns: list[int]
    """Columns with any value, beside the one that names the images."""

    def header(self, recognises: Callable[[str], bool]) -> list[str] | None:
        """The row above the data with the most recognised names; of equals, the nearest."""
        best = max(reversed(self.above), key=lambda row: sum(map(recognises, row)), default=None)
        return best if best and any(map(recognises, best)) else None

    def column_names(self) -> list[str] | None:
        """The first of the fullest rows above the data: titles have fewer cells, and rows for absent images follow."""
        return max(self.above, key=lambda row: sum(map(bool, row)), default=None)

    def by_image(self, value_of: Callable[[Row], str | None], what: str) -> dict[str, str]:
        first: dict[str, tuple[str, int]] = {}
        for row in self.rows:
            if (value := value_of(row)) is None:
                continue
            earlier, line = first.setdefault(row.path, (value, row.line))
            if earlier != value:
                raise InputError(
                    f"{self.name} gives {row.path} two {what}: “{earlier}” in row {line} and “{value}” in row "
                    f"{row.line}. Keep the right one."
                )
        return {path: value for path, (value, _) in first.items()}


def is_blank(cell: str) -> bool:
    return folded(cell) in _NO_VALUE


def read_table(file: Path, paths: Collection[str]) -> Table:
    grid = _read_grid(file)
    width = max(map(len, grid), default=0)
    if not any(map(any, grid)):
        raise InputError(f"{file.name} is empty. Choose a table with a row for each image.")
    grid = [row + [""] * (width - len(row)) for row in grid]
    names = FileNames(paths)
    found = {cell: names.find(cell) for cell in {cell for row in grid for cell in row}}
    named = [{tuple(found[row[column]]) for row in grid} - {()} for column in range(width)]
    if not any(named):
        example = next(cell for row in reversed(grid) for cell in row if cell)
        raise InputError(
            f"No row of {file.name} matches an image in the folder. The table has “{example[:60]}”; the folder has "
            f"“{min(paths)}”. Check that it is the table for this folder, with a column of file names."
        )
    column = _image_column(grid, named)
    rows = []
    for line, cells in enumerate(grid, start=1):
        matches = found[cells[column]]
        if len(matches) > 1:
            raise InputError(
                f"Row {line} of {file.name} names “{cells[column]}”, which could be {matches[0]} or {matches[1]}. "
                "Write its subfolder and extension too."
            )
        if matches:
            rows.append(Row(line, matches[0], cells))
    others = [other for other in range(width) if other != column and any(row.cells[other] for row in rows)]
    return Table(file.name, grid[: rows[0].line - 1], rows, others)


def _image_column(grid: list[list[str]], named: list[set[tuple[str, ...]]]) -> int:
    # With files called 1.jpg, 2.jpg and so on, a column of row numbers matches too, so the header decides first.
    def claim(column: int) -> tuple[bool, int]:
        headed = any(plain(row[column]) in _IMAGE_HEADERS for row in grid[:20])
        return headed and bool(named[column]), len(named[column])

    return max(range(len(named)), key=claim)


def _read_grid(file: Path) -> list[list[str]]:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"{file.name} is over {MAX_BYTES // 10**6} MB. Keep only the columns that are needed.")
        content = file.read_bytes()
        rows = _sheet_rows(content) if content.startswith(b"PK\x03\x04") else _text_rows(content)
    except OSError as error:
        raise InputError(f"The table {file} cannot be read: {error.strerror or error}. Check its path.") from error
    except (csv.Error, zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"{file.name} is not a readable table ({error}). Save it as CSV or xlsx.") from error
    return [[cell.strip("\0").strip() for cell in row] for row in rows]


def _sheet_rows(content: bytes) -> list[list[str]]:
    import openpyxl  # Slow to import, and most tables are text.

    sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).active
    return [["" if cell is None else str(cell) for cell in row] for row in sheet.iter_rows(values_only=True)]


def _text_rows(content: bytes) -> list[list[str]]:
    import chardet  # Slow to import, and most commands read no table.

    encoding = chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
    if encoding is None:
        raise csv.Error("it is not text")
    text = content.decode(encoding, errors="replace")
    # The separator is the one in most rows: a title or a note with commas in it must not decide.
    lines = text.splitlines()
    delimiter = max("\t;,|", key=lambda mark: sum(mark in line for line in lines))
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True))
