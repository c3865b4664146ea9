"""A table whose columns are described once, for the data dictionary and for Croissant alike."""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from bal_desktop.tables.writing import Cell

LIST_SEPARATOR = "; "


class Kind(StrEnum):
    """What a column's cells are."""

    TEXT = "text"
    INTEGER = "integer"
    NUMBER = "number"
    BOOLEAN = "boolean"


class Column(NamedTuple):
    """One entry of the data dictionary."""

    name: str
    kind: Kind
    description: str
    values: Sequence[str] = ()
    """All that a cell can hold, where that is a short list."""


class Table(NamedTuple):
    """One of the package's tables. Its file is its name with ".csv"."""

    name: str
    description: str
    columns: Sequence[Column]
    rows: Sequence[Mapping[str, Cell]]

    @property
    def file_name(self) -> str:
        """The name of its CSV file."""
        return f"{self.name}.csv"

    @property
    def header(self) -> list[str]:
        """The names of its columns."""
        return [column.name for column in self.columns]

    def cells(self) -> Iterator[list[Cell]]:
        """Yield each row's cells in the order of the columns."""
        return ([row[column.name] for column in self.columns] for row in self.rows)


def dictionary_of(tables: Sequence[Table]) -> Table:
    """Make the data dictionary, with a row for each column of those tables."""
    columns = [
        Column("table", Kind.TEXT, "The table's file."),
        Column("column", Kind.TEXT, "The column's name."),
        Column("type", Kind.TEXT, "What its cells are.", list(Kind)),
        Column("description", Kind.TEXT, "What they mean."),
        Column("values", Kind.TEXT, "All that they can hold, where that is a short list."),
    ]
    rows = [
        {
            "table": table.file_name,
            "column": column.name,
            "type": column.kind,
            "description": column.description,
            "values": LIST_SEPARATOR.join(column.values),
        }
        for table in tables
        for column in table.columns
    ]
    return Table("dictionary", "What each column of the other tables means.", columns, rows)
