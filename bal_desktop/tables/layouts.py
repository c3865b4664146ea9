"""Where in a table the classes are: in one column, one-hot, or in levels, as of the ISIC Archive or of folders."""

import re
from collections.abc import Callable
from typing import NamedTuple

from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.tables.names import folded, plain
from bal_desktop.tables.reading import MAX_QUOTED, MatchedTable, Row, is_blank

ONE_HOT = "one-hot"
LEVELS = "diagnosis levels"
NO_MARK = "no mark"
"""The value of a one-hot row in which no column is marked."""
_LABEL_HEADERS = {"label", "class", "dx", "diagnosis", "truth", "groundtruth", "reference", "histopathology"}
_MARKS = {"true": 1, "yes": 1, "x": 1, "false": 0, "no": 0, "": 0}
_LEVEL_HEADER = re.compile(r"diagnosis_\d|(top )?folder")

Meaning = Callable[[str], str | None]
"""Gives the class of a value, or "" if it is to be left out, or None if it is unknown."""


class Layout(NamedTuple):
    """One way to take the value that stands for a class from each row."""

    title: str
    """ONE_HOT, LEVELS or the title of a column. The user chooses a layout by it."""
    value_of: Callable[[Row], str]


def layouts_of(table: MatchedTable, meaning: Meaning) -> list[Layout]:
    """List every way in which the table could be read."""
    of_several_columns = [layout for layout in (_one_hot(table, meaning), _levels(table, meaning)) if layout]
    return of_several_columns + [_single_column(table, column) for column in table.other_columns]


def find_layout(table: MatchedTable, meaning: Meaning) -> Layout:
    """Return the layout that the user chose, or else the one that plainly holds the classes.

    Raises `AmbiguousTableError` if there is none, or if two columns hold classes that differ.
    """
    one_hot = _one_hot(table, meaning)
    levels = _levels(table, meaning)
    chosen = table.source.label_column
    if chosen:
        for layout in (one_hot, levels):
            if layout and plain(layout.title) == plain(chosen):
                return layout
        return _single_column(table, table.column(chosen))

    _, class_columns = _columns_named_for_classes(table, meaning)
    if one_hot and len(class_columns) >= 2:
        return one_hot
    label_columns = _columns_named_like_labels(table)
    if levels and not label_columns:
        return levels
    column = _column_with_classes(table, meaning, label_columns)
    if column is not None:
        return _single_column(table, column)
    if len(table.other_columns) == 1:
        return _single_column(table, table.other_columns[0])
    if one_hot:
        return one_hot
    raise AmbiguousTableError(f"No column of {table.name} plainly holds the classes. Say which does (--label-column).")


def one_hot_names(table: MatchedTable) -> list[str]:
    """Return the names of the columns that hold only marks, if there are at least two."""
    header = table.column_names
    marked = _columns_of_marks(table)
    if not header or len(marked) < 2:
        return []
    return [header[column] for column in marked]


def _columns_named_like_labels(table: MatchedTable) -> list[int]:
    header = table.header(lambda cell: plain(cell) in _LABEL_HEADERS)
    if not header:
        return []
    return [column for column in table.other_columns if plain(header[column]) in _LABEL_HEADERS]


def _column_with_classes(table: MatchedTable, meaning: Meaning, label_columns: list[int]) -> int | None:
    """Return the column that holds classes, preferring `label_columns`. Equally likely columns must agree."""
    classes = {column: [meaning(row.cells[column]) for row in table.rows] for column in table.other_columns}
    with_classes = [column for column in table.other_columns if any(classes[column])]
    with_both = [column for column in with_classes if column in label_columns]
    candidates = with_both or with_classes or label_columns
    if not candidates:
        return None
    first = candidates[0]
    for other in candidates[1:]:
        if classes[other] != classes[first]:
            raise AmbiguousTableError(
                f"Columns {first + 1} and {other + 1} of {table.name} both hold classes, and they differ. "
                "Say which one counts (--label-column)."
            )
    return first


def _single_column(table: MatchedTable, column: int) -> Layout:
    return Layout(table.title(column), lambda row: row.cells[column])


def _levels(table: MatchedTable, meaning: Meaning) -> Layout | None:
    """Return the layout that takes a row's finest level that is known, or else its finest that is given."""
    columns = [column for column in table.other_columns if _LEVEL_HEADER.fullmatch(folded(table.title(column)))]
    if len(columns) < 2:
        return None

    def value_of(row: Row) -> str:
        finest_first = [row.cells[column] for column in reversed(columns) if not is_blank(row.cells[column])]
        for cell in finest_first:
            if meaning(cell) is not None:
                return cell
        return finest_first[0] if finest_first else ""

    return Layout(LEVELS, value_of)


def _one_hot(table: MatchedTable, meaning: Meaning) -> Layout | None:
    """Return the layout that takes the names of a row's marked columns, if the table has two such columns."""
    header, class_columns = _columns_named_for_classes(table, meaning)
    marked = _columns_of_marks(table)
    if set(class_columns).isdisjoint(marked):
        header = table.column_names
        class_columns = []
    other_columns = [column for column in marked if column not in class_columns]
    if header is None or len(class_columns) + len(other_columns) < 2:
        return None

    def marked_names(row: Row, columns: list[int]) -> list[str]:
        return [header[column] for column in columns if _as_mark(row.cells[column])]

    def value_of(row: Row) -> str:
        for column in class_columns:
            cell = row.cells[column]
            if _as_mark(cell) not in (0, 1):
                raise InputError(
                    f"Row {row.line} of {table.name} has “{cell[:MAX_QUOTED]}” under {header[column]}. Write 0 or 1."
                )
        # Other columns of marks may be about anything, so they count only where no class is marked.
        names = marked_names(row, class_columns) or marked_names(row, other_columns)
        return " + ".join(names) or NO_MARK

    return Layout(ONE_HOT, value_of)


def _columns_named_for_classes(table: MatchedTable, meaning: Meaning) -> tuple[list[str] | None, list[int]]:
    """Return the header that names the most classes, if any does, and the columns that it names for them."""

    def is_class(cell: str) -> bool:
        return _as_mark(cell) is None and bool(meaning(cell))

    header = table.header(is_class)
    if not header:
        return None, []
    return header, [column for column in table.other_columns if is_class(header[column])]


def _as_mark(cell: str) -> float | None:
    """Read a number or a word such as "yes" as a number. Return None for any other text."""
    text = folded(cell)
    if text in _MARKS:
        return _MARKS[text]
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def _columns_of_marks(table: MatchedTable) -> list[int]:
    """Return the columns in which every cell means 0 or 1."""
    columns = []
    for column in table.other_columns:
        different_cells = {row.cells[column] for row in table.rows}
        if all(_as_mark(cell) in (0, 1) for cell in different_cells):
            columns.append(column)
    return columns
