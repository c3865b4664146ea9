"""Turning a text file, a workbook or a folder of class folders into rows of cells."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from bal_desktop.errors import InputError
from bal_desktop.images import list_files
from bal_desktop.progress import Stage
from bal_desktop.spelling import plain
from bal_desktop.tables.choices import TableFile
from bal_desktop.tables.image_files import ImageFiles, file_hash

MAX_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 30_000_000
MAX_COLUMNS = 1000
DELIMITERS = "\t;,|"
FOLDER_COLUMNS = ("top folder", "folder", "folder path")
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
ENCODINGS = [*UNICODE, "cp1252", "cp1251", "cp1253", "cp932", "cp949", "gb18030"]
"""The ones that are recognised. A few names cannot tell other Latin code pages from the Western one: see tables.md."""

_ZIP_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MARKUP = re.compile(r"""\s*(?:(?P<JSON>\{\s*"|\[\s*[\[{])|(?P<HTML>(?i:<!doctype|<html|<table))|(?P<XML><[?\w]))""")
_OTHER_FORMATS = {
    ".accdb": "an Access database",
    ".db": "a database",
    ".doc": "a Word document",
    ".docx": "a Word document",
    ".dta": "a Stata file",
    ".gz": "a compressed file",
    ".mdb": "an Access database",
    ".numbers": "a Numbers document",
    ".odt": "a text document",
    ".parquet": "a Parquet file",
    ".pdf": "a PDF document",
    ".rds": "an R file",
    ".rtf": "a text document",
    ".sas7bdat": "a SAS file",
    ".sav": "an SPSS file",
    ".sqlite": "a database",
    ".yaml": "YAML",
    ".zip": "a zip archive",
}


class Grid(NamedTuple):
    """Cells as text, in rows that all have the same length."""

    rows: list[list[str]]
    sheet: str = ""
    encoding: str = ""


class Grids(NamedTuple):
    """The grids that could be meant: the one of a text file, or the chosen or else the visible sheets of a workbook."""

    grids: list[Grid]
    sheets: list[str]
    """The names of all sheets."""


def read_grids(source: TableFile, files: ImageFiles) -> Grids:
    """Read a table's cells. Raise `InputError` if the file cannot be read, is no table, or is past the limits."""
    file = source.file
    try:
        if file.is_dir():
            return Grids([Grid(_padded(file, _folder_rows(file, files)))], sheets=[])
        if file.suffix.lower() in _OTHER_FORMATS:
            raise _other_format(file, _OTHER_FORMATS[file.suffix.lower()])
        if file.stat().st_size > MAX_BYTES:
            raise _too_large(file)
        content = file.read_bytes()
    except OSError as error:
        raise InputError(f"The table {file} cannot be read: {error.strerror or error}. Check its path.") from error
    if content.startswith((_ZIP_SIGNATURE, _XLS_SIGNATURE)):
        return _read_workbook(source, content)
    return Grids([_read_text(source, content)], sheets=[])


def folder_cells(path: str) -> list[str]:
    """Return what `FOLDER_COLUMNS` hold for a file: its outermost folder, its innermost, and the path of that."""
    folder = path.rpartition("/")[0]
    return [folder.partition("/")[0], folder.rpartition("/")[2], folder]


def _folder_rows(root: Path, files: ImageFiles) -> Iterator[list[str]]:
    """List each file with its folders. A copy that was sorted outside the pool is known by its content."""
    yield ["image", *FOLDER_COLUMNS, "sha256"]
    paths = list_files(root, files.progress)
    for index, path in enumerate(paths):
        files.progress(Stage.IDENTIFYING, index, len(paths))
        file = root / path
        if files.path_of(file) is None:
            yield [file.name, *folder_cells(path), file_hash(file)]
        else:
            yield [file.as_posix(), *folder_cells(path)]


def _read_workbook(source: TableFile, content: bytes) -> Grids:
    from python_calamine import CalamineError, PasswordError  # Most commands read no table.

    from bal_desktop.tables.workbooks import Workbook

    file = source.file
    try:
        if content.startswith(_ZIP_SIGNATURE):
            members = zipfile.ZipFile(io.BytesIO(content)).infolist()
            if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                raise _too_large(file)
        book = Workbook(content)
        wanted = [name for name in book.sheets if plain(name) == plain(source.sheet)] if source.sheet else book.visible
        if not wanted:
            raise InputError(f"{file.name} has no sheet “{source.sheet}”. It has: {', '.join(book.sheets)}.")
        return Grids([Grid(_padded(file, book.rows(name)), sheet=name) for name in wanted], book.sheets)
    except PasswordError as error:
        raise InputError(f"{file.name} has a password. Save a copy without one.") from error
    except (CalamineError, zipfile.BadZipFile, SyntaxError) as error:
        if "limit" in str(error):
            raise _too_large(file) from error
        raise _unreadable(file, error) from error


def _read_text(source: TableFile, content: bytes) -> Grid:
    import chardet  # Slow to import, and most commands read no table.

    file = source.file
    encoding = source.encoding or chardet.detect(content, include_encodings=ENCODINGS, max_bytes=MAX_BYTES)["encoding"]
    if encoding is None:
        raise _unreadable(file, "it is not text")
    try:
        text = content.decode(encoding, errors="replace").removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f"There is no encoding “{encoding}”. Give one such as utf-8 or cp1250.") from error
    markup = _MARKUP.match(text)
    if markup:
        raise _other_format(file, str(markup.lastgroup))

    # The separator is the one in most rows: a title or a note with commas in it must not decide.
    lines = text[:1_000_000].splitlines()
    delimiter = max(DELIMITERS, key=lambda mark: sum(mark in line for line in lines))
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        return Grid(_padded(file, rows), encoding=encoding)
    except csv.Error as error:
        raise _unreadable(file, f"a quotation mark before line {rows.line_num:,} may not be closed") from error


def _padded(file: Path, rows: Iterable[list[str]]) -> list[list[str]]:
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
    for row in grid:
        row.extend([""] * (width - len(row)))
    return grid


def _too_large(file: Path) -> InputError:
    return InputError(
        f"{file.name} is past the limits of {MAX_BYTES // 10**6} MB, {MAX_UNPACKED_BYTES // 10**9} GB unpacked, "
        f"{MAX_COLUMNS:,} columns and {MAX_CELLS // 10**6} million cells. Keep only the columns that are needed."
    )


def _unreadable(file: Path, cause: object) -> InputError:
    return InputError(f"{file.name} is not a readable table ({cause}). Save it again as CSV or xlsx.")


def _other_format(file: Path, what: str) -> InputError:
    return InputError(f"{file.name} is {what}, which is not read. Save or export the table as CSV, xlsx, xls or ods.")
