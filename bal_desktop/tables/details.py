"""Tables with any columns about the images, such as age and site."""

from collections.abc import Collection
from functools import partial

from bal_desktop.errors import InputError
from bal_desktop.paths import PathLike
from bal_desktop.tables.names import without_decimals
from bal_desktop.tables.reading import Row, is_blank, read_table

MAX_VALUE_LENGTH = 80


def read_details(source: PathLike, paths: Collection[str]) -> dict[str, dict[str, str]]:
    """Read every named column, and return its values by column name and then by image.

    Raises `InputError` if the table has no header, or no column beside that of the images.
    """
    table = read_table(source, paths)
    header = table.column_names
    if header is None or not table.other_columns:
        raise InputError(f"{table.name} needs a row of column names, and a column beside that of the images.")
    details = {}
    for column in table.other_columns:
        name = header[column]
        if name:
            details[name] = table.by_image(partial(_value_in, column), f"values of {name}")
    return details


def _value_in(column: int, row: Row) -> str | None:
    cell = " ".join(row.cells[column].split())
    if is_blank(cell):
        return None
    return without_decimals(cell)[:MAX_VALUE_LENGTH]
