"""From a file as people save it, or a folder a class, to rows of cells."""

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


def read_grid(file: Path) -> list[list[str]]:
    """All rows have the same length."""
    try:
        if file.is_dir():
            return _padded(file, _folder_rows(file))
        if file.stat().st_size > MAX_BYTES:
            raise _too_large(file)
        content = file.read_bytes()
        return _padded(file, _sheet_rows(file, content) if content.startswith(b"PK\x03\x04") else _text_rows(content))
    except OSError as error:
        raise InputError(f"The table {file} cannot be read: {error.strerror or error}. Check its path.") from error
    except (csv.Error, zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"{file.name} is not a readable table ({error}). Save it as CSV or xlsx.") from error


def _too_large(file: Path) -> InputError:
    return InputError(
        f"{file.name} is past the limits of {MAX_BYTES // 10**6} MB, {MAX_COLUMNS:,} columns and "
        f"{MAX_CELLS // 10**6} million cells. Keep only the columns that are needed."
    )


def _padded(file: Path, rows: Iterable[list[str]]) -> list[list[str]]:
    grid, width = [], 1
    for row in rows:
        while row and not row[-1].strip():
            row.pop()
        grid.append([cell.strip("\0").strip() for cell in row])
        width = max(width, len(row))
        if width > MAX_COLUMNS or width * len(grid) > MAX_CELLS:
            raise _too_large(file)
    return [row + [""] * (width - len(row)) for row in grid]


def _folder_rows(root: Path) -> Iterator[list[str]]:
    yield ["image", "top folder", "folder"]
    for folder, _, names in os.walk(root):
        if parts := Path(folder).relative_to(root).parts:
            yield from (["/".join([*parts, name]), parts[0], parts[-1]] for name in sorted(names))


def _sheet_rows(file: Path, content: bytes) -> Iterator[list[str]]:
    import openpyxl  # Slow to import, and most tables are text.

    if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_BYTES:
        raise _too_large(file)
    sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).active
    sheet.reset_dimensions()  # Programs often state the size of a sheet wrongly.
    return (["" if cell is None else str(cell) for cell in row] for row in sheet.iter_rows(values_only=True))


def _text_rows(content: bytes) -> Iterator[list[str]]:
    import chardet  # Slow to import, and most commands read no table.

    encoding = chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
    if encoding is None:
        raise csv.Error("it is not text")
    text = content.decode(encoding, errors="replace")
    # The separator is the one in most rows: a title or a note with commas in it must not decide.
    lines = text[:1_000_000].splitlines()
    delimiter = max("\t;,|", key=lambda mark: sum(mark in line for line in lines))
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
