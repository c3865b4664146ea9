"""CSV files that are safe to open in a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from bal_desktop.atomic import write_whole
from bal_desktop.errors import InputError

Cell = str | int | float | bool | None


def write_csv(file: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]], *, overwrite: bool = False) -> None:
    """Without `overwrite`, the only file that is replaced is an earlier export with the same columns."""
    check_target(file, header, overwrite)
    text = _as_text([header, *rows])
    # Excel needs the byte-order mark to read anything but ASCII; plain files are kinder to scripts without it.
    write_whole(file, text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace"))


def check_target(file: Path, header: Sequence[str], overwrite: bool) -> None:
    if file.is_dir():
        raise InputError(f"{file} is a folder. Give the name of a CSV file.")
    if not file.is_file():
        return
    with file.open("rb") as existing:
        start = existing.read(100_000)
    # Images and a study's own database are never replaced, whatever the caller says.
    if b"\0" in start:
        raise InputError(f"{file} exists and is not a table, so it is left as it is. Choose another name.")
    earlier = next(csv.reader(start.decode("utf-8-sig", errors="replace").splitlines()[:1]), [])
    # The columns of classes change with the classes.
    is_earlier_export = _own_columns(earlier) == _own_columns(header)
    if start and not is_earlier_export and not overwrite:
        raise InputError(f"{file} exists and is not an earlier export of this kind. Choose another name.")


def _own_columns(header: Sequence[str]) -> list[str]:
    return [name for name in header if not name.startswith("p_")]


def _as_text(rows: Iterable[Sequence[Cell]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_spelled(cell) for cell in row] for row in rows)
    return text.getvalue()


def _spelled(cell: Cell) -> str | int | None:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float):
        return None if math.isnan(cell) else f"{cell:.6g}"
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + cell
    return cell
