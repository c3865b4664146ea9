"""Where in a table the classes are: in one column, one-hot, or in levels, as of the ISIC Archive or of folders."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.tables.names import folded, plain
from bal_desktop.tables.reading import Row, Table, is_blank

ONE_HOT, LEVELS, NO_MARK = "one-hot", "diagnosis levels", "no mark"
_LABEL_HEADERS = {"label", "class", "dx", "diagnosis", "truth", "groundtruth", "reference", "histopathology"}
_MARKS = {"true": 1, "yes": 1, "x": 1, "false": 0, "no": 0, "": 0}
_LEVEL = re.compile(r"diagnosis_\d|(top )?folder")

Meaning = Callable[[str], str | None]
"""The class of a value; "" if it is to be left out, None if it is unknown."""


class Layout(NamedTuple):
    title: str
    value_of: Callable[[Row], str]


def layouts_of(table: Table, meaning: Meaning) -> list[Layout]:
    """Every way in which the table could be read."""
    special = _one_hot(table, meaning), _levels(table, meaning)
    return [*filter(None, special), *(_single(table, column) for column in table.other_columns)]


def find_layout(table: Table, meaning: Meaning) -> Layout:
    one_hot, levels = _one_hot(table, meaning), _levels(table, meaning)
    if name := table.source.label_column:
        named = [layout for layout in (one_hot, levels) if layout and plain(layout.title) == plain(name)]
        return named[0] if named else _single(table, table.column(name))
    header = table.header(lambda cell: plain(cell) in _LABEL_HEADERS)
    headed = [column for column in table.other_columns if header and plain(header[column]) in _LABEL_HEADERS]
    if one_hot and len(_class_columns(table, meaning)[1]) >= 2:
        return one_hot
    if levels and not headed:
        return levels
    classes = {column: [meaning(row.cells[column]) for row in table.rows] for column in table.other_columns}
    candidates = [column for column, found in classes.items() if any(found)]
    candidates = [column for column in candidates if column in headed] or candidates or headed
    if not candidates and len(table.other_columns) == 1:
        return _single(table, table.other_columns[0])
    if not candidates and one_hot:
        return one_hot
    if not candidates:
        raise AmbiguousTableError(
            f"No column of {table.name} plainly holds the classes. Say which does (--label-column)."
        )
    if differing := [column for column in candidates if classes[column] != classes[candidates[0]]]:
        raise AmbiguousTableError(
            f"Columns {candidates[0] + 1} and {differing[0] + 1} of {table.name} both hold classes, and they differ. "
            "Say which one counts (--label-column)."
        )
    return _single(table, candidates[0])


def one_hot_names(table: Table) -> list[str]:
    header, marked = table.column_names, _marked_columns(table)
    return [header[column] for column in marked] if header and len(marked) >= 2 else []


def _single(table: Table, column: int) -> Layout:
    return Layout(table.title(column), lambda row: row.cells[column])


def _levels(table: Table, meaning: Meaning) -> Layout | None:
    """The finest level that is a class, or else the finest that is given."""
    columns = [column for column in reversed(table.other_columns) if _LEVEL.fullmatch(folded(table.title(column)))]

    def value_of(row: Row) -> str:
        given = [row.cells[column] for column in columns if not is_blank(row.cells[column])]
        return next((cell for cell in given if meaning(cell) is not None), given[0] if given else "")

    return Layout(LEVELS, value_of) if len(columns) >= 2 else None


def _one_hot(table: Table, meaning: Meaning) -> Layout | None:
    (header, columns), marked = _class_columns(table, meaning), _marked_columns(table)
    if not set(columns) & set(marked):
        header, columns = table.column_names, []
    others = [column for column in marked if column not in columns]
    if header is None or len(columns + others) < 2:
        return None
    return Layout(ONE_HOT, partial(_marked_names, table, header, columns, others))


def _class_columns(table: Table, meaning: Meaning) -> tuple[list[str] | None, list[int]]:
    def is_class(cell: str) -> bool:
        return _mark(cell) is None and bool(meaning(cell))

    header = table.header(is_class)
    return header, [column for column in table.other_columns if header and is_class(header[column])]


def _marked_names(table: Table, header: list[str], columns: list[int], others: list[int], row: Row) -> str:
    """Other columns of marks, which may be about anything, count only where no class is marked."""
    for column in columns:
        if _mark(row.cells[column]) not in (0, 1):
            place = f"Row {row.line} of {table.name}"
            raise InputError(f"{place} has “{row.cells[column][:60]}” under {header[column]}. Write 0 or 1.")
    classes, rest = ([header[column] for column in some if _mark(row.cells[column])] for some in (columns, others))
    return " + ".join(classes or rest) or NO_MARK


def _mark(cell: str) -> float | None:
    try:
        return _MARKS[folded(cell)] if folded(cell) in _MARKS else float(folded(cell).replace(",", "."))
    except ValueError:
        return None


def _marked_columns(table: Table) -> list[int]:
    cells = {column: {row.cells[column] for row in table.rows} for column in table.other_columns}
    return [column for column, found in cells.items() if all(_mark(cell) in (0, 1) for cell in found)]
