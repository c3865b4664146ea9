"""Recognising this program's own exports, in which not everything that looks like a label is one."""

import math
from collections.abc import Callable

from bal_desktop.spelling import folded
from bal_desktop.tables.headers import Sheet
from bal_desktop.tables.matched import Row
from bal_desktop.tables.report import Fate

_NO_CLASS = ("other", "unsure", "unusable")
_TRUE = ("true", "1", "wahr", "vrai", "verdadero", "vero")
"""A spreadsheet saves a truth value in its own language."""


def predicted_columns(sheet: Sheet) -> list[int]:
    """Return the columns that a model filled, if the sheet is an export of scores or predictions."""
    named = [column for column, name in enumerate(sheet.header or ()) if name.startswith("p_")]
    probabilities = [column for column in named if all(_as_probability(row[column]) <= 1 for row in sheet.body)]
    if len(probabilities) < 2 or not sheet.has_column("label"):
        return []
    return [sheet.column("label"), *probabilities]


def answer_column(sheet: Sheet) -> int | None:
    """Return the column of answers, if the sheet is an export of answers."""
    return sheet.column("answer") if sheet.has_column("answer") and sheet.has_column("withdrawn") else None


def row_filter(sheet: Sheet, is_class: Callable[[str], bool]) -> Callable[[Row], Fate | None]:
    """Return the function that says why a row's label must not be taken up again, or None if it may be."""
    answer = answer_column(sheet)
    if answer is not None:
        withdrawn = sheet.column("withdrawn")
        lapse = sheet.column("lapse_probability") if sheet.has_column("lapse_probability") else None

        def of_answer(row: Row) -> Fate | None:
            if folded(row.cells[withdrawn]) in _TRUE or (
                lapse is not None and _as_probability(row.cells[lapse]) >= 0.5
            ):
                return Fate.WITHDRAWN
            return Fate.NO_VALUE if row.cells[answer] in _NO_CLASS and not is_class(row.cells[answer]) else None

        return of_answer

    if sheet.has_column("status") and sheet.has_column("label"):
        status = sheet.column("status")
        statuses = {folded(row[status]) for row in sheet.body}
        if sheet.has_column("sha256") or statuses & {"settled", "disputed", "predicted"}:
            return lambda row: None if folded(row.cells[status]) == "settled" else Fate.NOT_SETTLED
    return lambda row: None


def _as_probability(cell: str) -> float:
    """Read a number, with 0 for an empty cell and NaN for a word."""
    try:
        return float(cell.replace(",", ".") or 0)
    except ValueError:
        return math.nan
