"""A table's path, together with what the user said about reading it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bal_desktop.paths import PathLike, absolute


@dataclass(frozen=True)
class TableFile:
    """The path of a table, with the choices that settle how it is read. It can stand wherever a path can.

    Only an ambiguous table needs more than its path. A column is given by its name or by its number from 1, and None
    leaves it to be recognised.
    """

    path: PathLike
    image_column: str | None = None
    label_column: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    """Leads from a value in the table to a class, or to "" to leave its rows out."""
    lesion_column: str | None = None
    """The column of lesion ids, or "" if there is none."""
    group_column: str | None = None
    """The column of any other ids, such as the patient's, or "" if there is none."""
    skip_ambiguous: bool = False
    """Whether to leave out images with two values, and names that fit two files."""

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @property
    def file(self) -> Path:
        """The table's absolute path."""
        return absolute(self.path)


def as_table_file(source: PathLike) -> TableFile:
    """Return `source` as a `TableFile`, keeping its choices if it is one already."""
    return source if isinstance(source, TableFile) else TableFile(source)
