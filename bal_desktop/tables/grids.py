"""Turning a text file, a workbook or a folder of class folders into rows of cells."""

import csv
import io
import os
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from bal_desktop.errors import InputError

MAX_BYTES = 200_000_000
MAX_CELLS = 30_000_000
MAX_COLUMNS = 1000
_ZIP_SIGNATURE = b"PK\x03\x04"
_DELIMITERS = "\t;,|"

Grid = list[list[str]]


def read_grid(file: Path) -> Grid:
    """Read the cells of a table as text, in rows that all have the same length.

    Raises `InputError` if the file cannot be read, is no table, or is past the limits.
    """
    try:
        return _padded(file, _rows(file))
    except OSError as error:
        raise InputError(f"The table {file} cannot be read: {error.strerror or error}. Check its path.") from error
    except (csv.Error, zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"{file.name} is not a readable table ({error}). Save it as CSV or xlsx.") from error


def _rows(file: Path) -> Iterator[list[str]]:
    if file.is_dir():
        return _folder_rows(file)
    if file.stat().st_size > MAX_BYTES:
        raise _too_large(file)
    content = file.read_bytes()
    if content.startswith(_ZIP_SIGNATURE):
        return _sheet_rows(file, content)
    return _text_rows(content)


def _too_large(file: Path) -> InputError:
    return InputError(
        f"{file.name} is past the limits of {MAX_BYTES // 10**6} MB, {MAX_COLUMNS:,} columns and "
        f"{MAX_CELLS // 10**6} million cells. Keep only the columns that are needed."
    )


def _padded(file: Path, rows: Iterable[list[str]]) -> Grid:
    """Trim the cells, and pad every row to the last column that holds anything."""
    grid = []
    width = 1
    for row in rows:
        while row and not row[-1].strip():
            row.pop()
        grid.append([cell.strip("\0").strip() for cell in row])
        width = max(width, len(row))
        if width > MAX_COLUMNS or width * len(grid) > MAX_CELLS:
            raise _too_large(file)
    return [row + [""] * (width - len(row)) for row in grid]


def _folder_rows(root: Path) -> Iterator[list[str]]:
    """List each file in a subfolder with its outermost and innermost folder, either of which may be its class."""
    yield ["image", "top folder", "folder"]
    for folder, _, names in os.walk(root):
        parts = Path(folder).relative_to(root).parts
        if not parts:
            continue
        for name in sorted(names):
            yield ["/".join([*parts, name]), parts[0], parts[-1]]


def _sheet_rows(file: Path, content: bytes) -> Iterator[list[str]]:
    import openpyxl  # Slow to import, and most tables are text.

    members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    if sum(member.file_size for member in members) > MAX_BYTES:
        raise _too_large(file)
    sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).active
    sheet.reset_dimensions()  # Programs often state the size of a sheet wrongly.
    for row in sheet.iter_rows(values_only=True):
        yield ["" if cell is None else str(cell) for cell in row]


def _text_rows(content: bytes) -> Iterator[list[str]]:
    import chardet  # Slow to import, and most commands read no table.

    encoding = chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
    if encoding is None:
        raise csv.Error("it is not text")
    text = content.decode(encoding, errors="replace")
    # The separator is the one in most rows: a title or a note with commas in it must not decide.
    lines = text[:1_000_000].splitlines()
    delimiter = max(_DELIMITERS, key=lambda mark: sum(mark in line for line in lines))
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
