"""A table's path, together with what the user said about reading it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from bal_desktop.errors import InputError
from bal_desktop.paths import PathLike, absolute


class Use(StrEnum):
    """What is taken from a table."""

    IDS = "ids"
    REFERENCES = "references"
    LABELS = "labels"
    COLUMNS = "columns"


class DoubtfulIds(StrEnum):
    """What to do with ids that may not be lesions."""

    APART = "apart"
    JOIN = "join"


@dataclass(frozen=True)
class TableFile:
    """The path of a table, with the choices that settle how it is read. It can stand wherever a path can.

    Only an ambiguous table needs more than its path. A column is given by its name or by its number from 1, and None
    leaves it to be recognised.
    """

    path: PathLike
    image_column: str | Sequence[str] | None = None
    """The column that says which images a row is about, by file or by lesion. Several hold views of one case."""
    label_column: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    """Leads from a value in the table to a class, or to "" to leave its rows out."""
    lesion_column: str | None = None
    """The column of lesion ids, or "" if there is none."""
    group_column: str | None = None
    """The column of any other ids, such as the patient's, or "" if there is none."""
    skip_ambiguous: bool = False
    """Whether to leave out images with two values, and rows that may be about another picture."""
    uses: Sequence[str] = ()
    """Each `Use` of the table, for the methods whose names do not say."""
    sheet: str | None = None
    encoding: str | None = None
    within: PathLike | None = None
    """The folder of images that the table is about, where others have files of the same names."""
    folder_column: str | None = None
    """The column that names the folder of each row's files, or "" if there is none."""
    match_names: bool = False
    """Whether names count even where the content of the files is known to differ, as with smaller copies."""
    doubtful_ids: str | None = None
    """One of `DoubtfulIds`."""
    corrects: bool = False
    """Whether its diagnoses replace those of earlier tables. Otherwise a disagreement is a dispute."""
    shown_columns: Sequence[str] | None = None
    """The columns to take and to show beside each question.

    None shows age, sex and site. For the use "columns" it also takes all others, in place of any before.
    """
    revealed: Sequence[str] = ()
    """The images that the reader has seen beside their diagnoses, which therefore cannot be controls."""

    def __post_init__(self) -> None:
        if isinstance(self.uses, str) or not set(self.uses) <= set(Use):
            raise InputError(f"The uses of a table are a list of some of these: {', '.join(Use)}.")
        if Use.REFERENCES in self.uses and Use.LABELS in self.uses:
            raise InputError("A table's diagnoses are either references or labels. Choose one of the two.")
        if self.doubtful_ids not in (None, *DoubtfulIds):
            raise InputError(f"Say of doubtful ids one of these: {', '.join(DoubtfulIds)}.")

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @property
    def file(self) -> Path:
        """The table's absolute path."""
        return absolute(self.path)

    @property
    def name(self) -> str:
        """The file's name, for messages."""
        return self.file.name

    @property
    def image_columns(self) -> list[str]:
        """The chosen columns of images, as a list."""
        chosen = self.image_column
        return [chosen] if chosen and isinstance(chosen, str) else list(chosen or ())

    @property
    def class_use(self) -> Use | None:
        """What the table's classes are taken as, if they are."""
        return next((use for use in (Use.REFERENCES, Use.LABELS) if use in self.uses), None)


def used_for(source: PathLike, *uses: Use) -> TableFile:
    """Return `source` as a `TableFile` with these uses, or else with its own. It keeps any other choices."""
    table = source if isinstance(source, TableFile) else TableFile(source)
    return replace(table, uses=uses or table.uses)


def tables_for(*, groups: PathLike | None, reference: PathLike | None, labels: PathLike | None) -> list[TableFile]:
    """Return those of the three usual tables that are given, each with its use."""
    given = [(groups, Use.IDS), (reference, Use.REFERENCES), (labels, Use.LABELS)]
    return [used_for(source, use) for source, use in given if source]
