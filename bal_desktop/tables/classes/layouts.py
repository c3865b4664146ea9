"""Where in a table the classes are: in one column, one-hot, or in levels, as of the ISIC Archive or of folders."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.spelling import folded, is_blank, plain
from bal_desktop.tables import headers
from bal_desktop.tables.classes import own_exports
from bal_desktop.tables.classes.meanings import REDCAP_CHOICE, Meanings
from bal_desktop.tables.classes.rivals import possible_diagnoses
from bal_desktop.tables.grids import FOLDER_COLUMNS
from bal_desktop.tables.matched import MatchedTable, Row
from bal_desktop.tables.report import quoted

ONE_HOT = "one-hot"
LEVELS = "diagnosis levels"
NO_MARK = "no mark"
"""The value of a one-hot row in which no column is marked."""
MAX_VALUES = 5000
"""A column with more different values is taken for one of classes only if its name says so."""
_MARKS = {"true": 1, "yes": 1, "x": 1, "checked": 1, "false": 0, "no": 0, "": 0, "unchecked": 0}
_LEVEL_HEADER = re.compile(r"diagnosis[1-5]")
_HINT = "--label-column"


class Layout(NamedTuple):
    """One way to take the value that stands for a class from each row."""

    title: str
    """ONE_HOT, LEVELS, or the title of a column or of a field of check boxes. The user chooses a layout by it."""
    columns: list[int]
    value_of: Callable[[Row], str]


def layouts_of(table: MatchedTable, meanings: Meanings) -> list[Layout]:
    """List every way in which the table could be read."""
    return _of_several_columns(table, meanings) + [_single_column(table, column) for column in _usable_columns(table)]


def likely_layouts(table: MatchedTable, meanings: Meanings) -> list[Layout]:
    """List the layouts that hold classes, or whose names say that they should."""
    answers = own_exports.answer_column(table.sheet)
    if answers is not None:
        return [_single_column(table, answers)]
    levels = _levels(table, meanings)
    likely = [levels] if levels else []
    if len(_columns_named_for_classes(table, meanings)) >= 2:
        likely += _one_hots(table, meanings)
    taken = {column for layout in likely for column in layout.columns}

    named = table.sheet.named(headers.LABEL)
    counts = {column: _counts(table, column) for column in _usable_columns(table) if column not in taken}
    has_named = any(column in counts for column in named)
    for column, cells in counts.items():
        are_marks = all(_as_mark(cell) is not None for cell in cells)
        known = sum(count for cell, count in cells.items() if meanings.of(cell)) if len(cells) <= MAX_VALUES else 0
        if column in named:
            is_likely = bool(cells) and (known > 0 or not are_marks)
        else:
            # Codes such as 0 and 1 mean classes where the name of the column agrees, and anything elsewhere.
            is_likely = 0 < known >= cells.total() / 2 and not (are_marks and (has_named or likely))
        if is_likely:
            likely.append(_single_column(table, column))
    return likely


def find_layout(table: MatchedTable, meanings: Meanings) -> Layout:
    """Return the layout that the user chose, or else the one that holds the classes.

    Raises `AmbiguousTableError` if there is none, or if two give some image different classes.
    """
    if table.source.label_column:
        return _chosen_layout(table, meanings, table.source.label_column)
    first, *others = likely_layouts(table, meanings) or [_only_possible_layout(table, meanings)]
    for other in others:
        _check_agreement(table, meanings, first, other, table.rows)
    for column, cells in rival_columns(table, meanings, [first, *others]).items():
        rows = [row for row in table.rows if row.cells[column] in cells]
        _check_agreement(table, meanings, first, _single_column(table, column), rows)
    _check_whole_cells(table, first)
    return first


def rival_columns(table: MatchedTable, meanings: Meanings, likely: list[Layout]) -> dict[int, set[str]]:
    """Return the columns beside those of the likely layouts that may hold diagnoses too, each with those cells."""
    taken = {column for layout in likely for column in layout.columns}
    others = [column for column in _usable_columns(table) if column not in taken]
    possible = {column: possible_diagnoses(table, column, meanings) for column in others}
    return {column: cells for column, cells in possible.items() if cells}


def _check_agreement(table: MatchedTable, meanings: Meanings, first: Layout, other: Layout, rows: list[Row]) -> None:
    for row in rows:
        values = (first.value_of(row), other.value_of(row))
        if meanings.of(values[0]) != meanings.of(values[1]):
            both = f"In {table.source.name}, {quoted(first.title)} and {quoted(other.title)} both hold diagnoses"
            error = AmbiguousTableError(
                f"{both}, and they differ: row {row.line} has {quoted(values[0])} and {quoted(values[1])}. "
                "Say which column counts.",
                hint=_HINT,
            )
            error.without_rows = f"{both}, and they differ. Say which column counts."
            raise error


def _check_whole_cells(table: MatchedTable, layout: Layout) -> None:
    """Ask where a diagnosis goes on in a column without a name, as one does that has a comma and no quotes."""
    header = table.sheet.header
    after = layout.columns[-1] + 1
    if table.sheet.grid.sheet or header is None or after not in table.other_columns or any(header[after:]):
        return
    row = next(row for row in table.rows if row.cells[after])
    raise AmbiguousTableError(
        f"Row {row.line} of {table.source.name} goes on with {quoted(row.cells[after])} after its last column, "
        "which may be a part of its diagnosis. Put such cells in quotation marks, "
        f"or say that {quoted(layout.title)} alone counts.",
        hint=_HINT,
    )


def _of_several_columns(table: MatchedTable, meanings: Meanings) -> list[Layout]:
    levels = _levels(table, meanings)
    return _one_hots(table, meanings) + ([levels] if levels else [])


def _chosen_layout(table: MatchedTable, meanings: Meanings, title: str) -> Layout:
    for layout in _of_several_columns(table, meanings):
        if plain(title) == plain(layout.title):
            return layout
    if plain(title) in (plain(ONE_HOT), plain(LEVELS)):
        raise InputError(f"{table.source.name} has no one set of columns that could be {title}. Name a column.")
    column = table.sheet.column(title)
    if column in own_exports.predicted_columns(table.sheet):
        raise _predictions_error(table)
    return _single_column(table, column)


def _only_possible_layout(table: MatchedTable, meanings: Meanings) -> Layout:
    """Return the layout of a table in which no value is known to be a class, if it can have but one."""
    if own_exports.predicted_columns(table.sheet):
        raise _predictions_error(table)
    named = [column for column in table.sheet.named(headers.LABEL) if column in table.other_columns]
    columns = named or table.other_columns
    if len(columns) == 1:
        return _single_column(table, columns[0])
    for one_hot in _one_hots(table, meanings):
        if one_hot.columns == table.other_columns or _columns_named_for_classes(table, meanings):
            return one_hot
    raise AmbiguousTableError(
        f"No column of {table.source.name} plainly holds the classes. Say which does.",
        hint=_HINT,
    )


def _predictions_error(table: MatchedTable) -> InputError:
    return InputError(
        f"{table.source.name} holds a model's predictions, which are no labels. "
        "If you have judged the images yourself, put your diagnoses in a column of their own."
    )


def _usable_columns(table: MatchedTable) -> list[int]:
    predicted = own_exports.predicted_columns(table.sheet)
    return [column for column in table.other_columns if column not in predicted]


def _counts(table: MatchedTable, column: int) -> Counter[str]:
    counts = Counter(row.cells[column] for row in table.rows)
    return Counter({cell: count for cell, count in counts.items() if not is_blank(cell)})


def _single_column(table: MatchedTable, column: int) -> Layout:
    return Layout(table.sheet.titles[column], [column], lambda row: row.cells[column])


def _levels(table: MatchedTable, meanings: Meanings) -> Layout | None:
    """Return the layout that takes each row's finest level, if the table has levels."""
    sheet = table.sheet
    finest = cache(meanings.deciding_level)
    if table.source.file.is_dir():
        columns = [sheet.column(name) for name in FOLDER_COLUMNS if sheet.has_column(name)]
        return Layout(LEVELS, columns, lambda row: finest(tuple(row.cells[columns[-1]].split("/"))))
    # A clinic's "diagnosis 1" and "diagnosis 2" are a first and a second choice, and the Archive's are not.
    columns = sorted(sheet.named(_LEVEL_HEADER), key=lambda column: sheet.titles[column])
    kinds = {plain(row.cells[columns[0]]) for row in table.rows} if len(columns) >= 2 else set()
    if kinds.isdisjoint({"benign", "indeterminate", "malignant"}):
        return None
    return Layout(LEVELS, columns, lambda row: finest(tuple(row.cells[column] for column in columns)))


def _one_hots(table: MatchedTable, meanings: Meanings) -> list[Layout]:
    """Return the layout of a table's columns of marks, or one for each field of check boxes that names classes."""
    header = table.sheet.header
    class_columns = _columns_named_for_classes(table, meanings)
    other_columns = [column for column in _columns_of_marks(table) if column not in class_columns]
    if header is None or len(class_columns) + len(other_columns) < 2:
        return []
    fields = dict.fromkeys(_field_of(header[column]) for column in class_columns)
    if not any(fields):
        return [_one_hot(table, header, ONE_HOT, class_columns, other_columns)]

    def within(field: str, columns: list[int]) -> list[int]:
        return [column for column in columns if _field_of(header[column]) == field]

    titles = {field: field if field and len(fields) > 1 else ONE_HOT for field in fields}
    return [
        _one_hot(table, header, title, within(field, class_columns), within(field, other_columns))
        for field, title in titles.items()
    ]


def _field_of(name: str) -> str:
    """Return the REDCap field of a check box's column, or "" for any other column."""
    redcap = REDCAP_CHOICE.fullmatch(name)
    return (redcap["title"] or redcap["name"] or "") if redcap else ""


def _one_hot(
    table: MatchedTable, header: list[str], title: str, class_columns: list[int], other_columns: list[int]
) -> Layout:
    """Return the layout that takes the names of a row's marked columns."""

    def marked_names(row: Row, columns: list[int]) -> list[str]:
        return [header[column] for column in columns if _as_mark(row.cells[column])]

    def value_of(row: Row) -> str:
        for column in class_columns:
            cell = row.cells[column]
            if _as_mark(cell) not in (0, 1):
                raise InputError(
                    f"Row {row.line} of {table.source.name} has {quoted(cell)} under {header[column]}. Write 0 or 1."
                )
        # Other columns of marks may be about anything, so they count only where no class is marked.
        names = marked_names(row, class_columns) or marked_names(row, other_columns)
        return " + ".join(names) or NO_MARK

    return Layout(title, sorted(class_columns + other_columns), value_of)


def _columns_named_for_classes(table: MatchedTable, meanings: Meanings) -> list[int]:
    """Return the columns that are named for a class, if any of them holds only marks."""
    header = table.sheet.header
    if header is None:
        return []
    columns = [column for column in _usable_columns(table) if _as_mark(header[column]) is None]
    columns = [column for column in columns if meanings.of(header[column])]
    return columns if any(_holds_marks(table, column) for column in columns) else []


@lru_cache(maxsize=1024)
def _as_mark(cell: str) -> float | None:
    """Read a number or a word such as "yes" as a number. Return None for any other text."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return _MARKS.get(folded(cell))


def _holds_marks(table: MatchedTable, column: int) -> bool:
    return all(_as_mark(row.cells[column]) in (0, 1) for row in table.rows)


def _columns_of_marks(table: MatchedTable) -> list[int]:
    """Return the columns in which every cell means 0 or 1."""
    return [column for column in _usable_columns(table) if _holds_marks(table, column)]
