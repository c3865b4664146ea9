"""Writing CSV files and workbooks that are safe to open in a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bal_desktop.atomic import write_whole
from bal_desktop.errors import InputError

Cell = str | int | float | bool | None
_FORMULA_STARTS = ("=", "+", "-", "@")
_LATER_COLUMNS = ("entropy_unit", "expected_share_wrong", "unfamiliar", "class_mix", "label_rule", "trained_on")


def write_csv(file: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]], *, overwrite: bool = False) -> None:
    """Write a table whole or not at all. None and NaN become empty cells.

    `check_target` says which files may be replaced.
    """
    check_target(file, header, overwrite)
    write_whole(file, as_csv(header, rows))


def as_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """Return the content of the file that `write_csv` writes."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in [header, *rows]:
        writer.writerow([_format(cell) for cell in row])
    text = buffer.getvalue()
    # Excel needs the byte-order mark to read anything but ASCII; plain files are kinder to scripts without it.
    encoding = "ascii" if text.isascii() else "utf-8-sig"
    return text.encode(encoding, errors="replace")


def write_workbook(file: Path, sheets: Mapping[str, tuple[Sequence[str], Iterable[Sequence[Cell]]]]) -> None:
    """Write an xlsx file whole or not at all, from a header and rows for each sheet. Text always stays text."""
    import xlsxwriter  # Only a package needs it.

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for name, (header, rows) in sheets.items():
            sheet = workbook.add_worksheet(name)
            sheet.add_write_handler(str, _write_text)
            sheet.write_row(0, 0, header, bold)
            for number, row in enumerate(rows, start=1):
                sheet.write_row(number, 0, [_for_workbook(cell) for cell in row])
            sheet.freeze_panes(1, 0)
            sheet.autofit()
    write_whole(file, content.getvalue())


def check_target(file: Path, header: Sequence[str], overwrite: bool) -> None:
    """Raise `InputError` unless a table with this header may be written to `file`.

    It may if the file is new, empty, or an earlier export with the same columns. With `overwrite`, it may also replace
    any other text file.
    """
    if file.is_dir():
        raise InputError(f"{file} is a folder. Give the name of a CSV file.")
    if not file.is_file():
        return
    with file.open("rb") as existing:
        start = existing.read(100_000)
    # Images and a study's own database are never replaced, whatever the caller says.
    if b"\0" in start:
        raise InputError(f"{file} exists and is not a table, so it is left as it is. Choose another name.")
    lines = start.decode("utf-8-sig", errors="replace").splitlines()
    earlier_header = next(csv.reader(lines[:1]), [])
    is_earlier_export = _fixed_columns(earlier_header) == _fixed_columns(header)
    if start and not is_earlier_export and not overwrite:
        raise InputError(f"{file} exists and is not an earlier export of this kind. Choose another name.")


def _fixed_columns(header: Sequence[str]) -> list[str]:
    """Leave out the columns of probabilities and of subgroups, which vary, and those that 0.1.0 lacked."""
    return [name for name in header if not name.startswith(("p_", "by_")) and name not in _LATER_COLUMNS]


def _write_text(sheet: Any, row: int, column: int, text: str, *style: object) -> object:
    """Write text as such, where XlsxWriter would make a formula or a link of some."""
    return sheet.write_string(row, column, text, *style)


def _for_workbook(cell: Cell) -> Cell:
    """Return what a CSV file's cell would read as: nothing for NaN or an empty text, and a rounded number."""
    if isinstance(cell, float):
        return None if math.isnan(cell) else float(f"{cell:.6g}")
    return (str(cell) or None) if isinstance(cell, str) else cell


def _format(cell: Cell) -> str | int | None:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float):
        return None if math.isnan(cell) else f"{cell:.6g}"
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        # The apostrophe keeps a spreadsheet from running the text as a formula.
        return "'" + cell
    return cell
