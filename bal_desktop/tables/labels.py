"""Tables that give images a class: in one column, or one-hot as ISIC publishes them."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from bal_desktop.errors import InputError
from bal_desktop.tables.names import folded, plain
from bal_desktop.tables.reading import Row, Table, is_blank, read_table

_LABEL_HEADERS = {"label", "class", "dx", "diagnosis", "truth", "groundtruth", "reference", "histopathology"}
_MARKS = {"true": 1, "yes": 1, "x": 1, "false": 0, "no": 0, "": 0}


def read_labels(file: Path, paths: Collection[str], spellings: Mapping[str, str]) -> dict[str, str]:
    """The class of each image that has one. `spellings` leads from the plain form of a name to its class."""
    table = read_table(file, paths)
    labels = _one_hot(table, spellings)
    if labels is None:
        column = _label_column(table, spellings)
        labels = table.by_image(lambda row: _class_in(table, row, row.cells[column], spellings), "diagnoses")
    return labels


def read_classes(file: Path, paths: Collection[str]) -> list[str]:
    """The classes that a table of labels uses, where none are known beforehand."""
    table = read_table(file, paths)
    marked = _marked_columns(table)
    header = next((row for row in reversed(table.above) if all(_mark(row[column]) is None for column in marked)), None)
    if len(marked) > 1 and header:
        return [header[column] for column in marked]
    column = _label_column(table, {})
    cells = (unicodedata.normalize("NFKC", row.cells[column]) for row in table.rows if not is_blank(row.cells[column]))
    names: dict[str, str] = {}
    for name, _ in Counter(cells).most_common():
        names.setdefault(plain(name), name)
    return [names[key] for key in sorted(names)]


def _mark(cell: str) -> float | None:
    try:
        return _MARKS[folded(cell)] if folded(cell) in _MARKS else float(folded(cell).replace(",", "."))
    except ValueError:
        return None


def _marked_columns(table: Table) -> list[int]:
    cells = {column: {row.cells[column] for row in table.rows} for column in table.other_columns}
    return [column for column, found in cells.items() if all(_mark(cell) in (0, 1) for cell in found)]


def _label_column(table: Table, spellings: Mapping[str, str]) -> int:
    classes = {
        column: [spellings.get(plain(row.cells[column])) for row in table.rows] for column in table.other_columns
    }
    candidates = [column for column, found in classes.items() if any(found)]
    header = table.header(lambda cell: plain(cell) in _LABEL_HEADERS)
    headed = [column for column in table.other_columns if header and plain(header[column]) in _LABEL_HEADERS]
    candidates = [column for column in candidates if column in headed] or candidates or headed
    if not candidates and len(table.other_columns) == 1:
        return table.other_columns[0]
    if not candidates:
        wanted = f"this study's classes ({_listed(spellings)})" if spellings else "classes"
        raise InputError(f"No column of {table.name} holds {wanted}. Add a column named “label”.")
    if differing := [column for column in candidates if classes[column] != classes[candidates[0]]]:
        raise InputError(
            f"Columns {candidates[0] + 1} and {differing[0] + 1} of {table.name} both hold classes, and they differ. "
            "Name only the confirmed one “label”."
        )
    return candidates[0]


def _class_in(table: Table, row: Row, cell: str, spellings: Mapping[str, str]) -> str | None:
    if plain(cell) in spellings:
        return spellings[plain(cell)]
    if is_blank(cell):
        return None
    raise InputError(
        f"Row {row.line} of {table.name} has “{cell[:60]}”, which is not one of this study's classes "
        f"({_listed(spellings)}). Correct the row or remove it, or add that class."
    )


def _one_hot(table: Table, spellings: Mapping[str, str]) -> dict[str, str] | None:
    header = table.header(lambda cell: plain(cell) in spellings)
    columns = [column for column in table.other_columns if header and plain(header[column]) in spellings]
    if header is None or len(columns) < 2 or not set(columns) & set(_marked_columns(table)):
        return None

    def marked_class(row: Row) -> str:
        marks = {column: _mark(row.cells[column]) for column in columns}
        for column, mark in marks.items():
            if mark not in (0, 1):
                place = f"Row {row.line} of {table.name}"
                raise InputError(f"{place} has “{row.cells[column][:60]}” under {header[column]}. Write 0 or 1.")
        marked = [header[column] for column, mark in marks.items() if mark]
        if len(marked) != 1:
            raise InputError(
                f"Row {row.line} of {table.name} marks {len(marked)} of this study's classes "
                f"({_listed(spellings)}), not one. Correct the row or remove it, or add its class."
            )
        return spellings[plain(marked[0])]

    return table.by_image(marked_class, "diagnoses")


def _listed(spellings: Mapping[str, str]) -> str:
    return ", ".join(dict.fromkeys(spellings.values()))
