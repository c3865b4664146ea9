"""A table together with what the user said about reading it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class TableFile:
    """Only an ambiguous table needs more than its path. A column goes by its name, or its number from 1."""

    path: str | os.PathLike[str]
    image_column: str | None = None
    label_column: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    """From a value in the table to a class, or to "" to leave its rows out."""
    lesion_column: str | None = None
    group_column: str | None = None
    """For these two, "" means that there is none."""
    skip_ambiguous: bool = False
    """Leave out images with two values, and names that fit two files."""

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @property
    def file(self) -> Path:
        return Path(self.path).expanduser().resolve()


TableLike = str | os.PathLike[str]


def as_table(table: TableLike) -> TableFile:
    return table if isinstance(table, TableFile) else TableFile(table)
