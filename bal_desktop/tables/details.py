"""Tables with any columns about the images, such as age and site."""

from collections.abc import Collection
from functools import partial

from bal_desktop.errors import InputError
from bal_desktop.tables.choices import TableLike
from bal_desktop.tables.names import without_decimals
from bal_desktop.tables.reading import Row, is_blank, read_table

MAX_CELL = 80


def read_details(file: TableLike, paths: Collection[str]) -> dict[str, dict[str, str]]:
    """By column and image."""
    table = read_table(file, paths)
    header = table.column_names
    if header is None or not table.other_columns:
        raise InputError(f"{table.name} needs a row of column names, and a column beside that of the images.")
    return {
        header[column]: table.by_image(partial(_cell, column), f"values of {header[column]}")
        for column in table.other_columns
        if header[column]
    }


def _cell(column: int, row: Row) -> str | None:
    cell = " ".join(row.cells[column].split())
    return None if is_blank(cell) else without_decimals(cell)[:MAX_CELL]
