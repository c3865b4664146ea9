"""Tables that give images a class: in one column, or one-hot as ISIC publishes them."""

from collections.abc import Collection, Mapping
from pathlib import Path

from bal_desktop.errors import InputError
from bal_desktop.tables.names import plain
from bal_desktop.tables.reading import Row, Table, is_blank, read_table

_LABEL_HEADERS = {"label", "class", "dx", "diagnosis", "truth", "groundtruth", "reference", "histopathology"}
_ONES = {"1", "1.0", "1,0", "true", "yes", "x"}
_ZEROS = {"0", "0.0", "0,0", "false", "no", ""}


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
    header = table.above[0] if table.above else []
    if len(marked := _marked_columns(table)) > 1 and header:
        return [header[column] for column in marked]
    column = _label_column(table, {})
    names = {
        plain(row.cells[column]): row.cells[column] for row in reversed(table.rows) if not is_blank(row.cells[column])
    }
    return sorted(names.values())


def _marked_columns(table: Table) -> list[int]:
    marks = _ONES | _ZEROS
    return [column for column in table.other_columns if all(row.cells[column].lower() in marks for row in table.rows)]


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
        raise InputError(
            f"No column of {table.name} holds this study's classes ({_listed(spellings)}). Add a column named "
            "“label” with those names."
        )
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
    class_columns = [column for column in _marked_columns(table) if header and plain(header[column]) in spellings]
    if header is None or len(class_columns) < 2:
        return None

    def marked_class(row: Row) -> str:
        marked = [header[column] for column in class_columns if row.cells[column].lower() in _ONES]
        if len(marked) != 1:
            raise InputError(
                f"Row {row.line} of {table.name} marks {len(marked)} of this study's classes "
                f"({_listed(spellings)}), not one. Correct the row or remove it, or add its class."
            )
        return spellings[plain(marked[0])]

    return table.by_image(marked_class, "diagnoses")


def _listed(spellings: Mapping[str, str]) -> str:
    return ", ".join(dict.fromkeys(spellings.values()))
