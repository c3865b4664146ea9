"""Reading what the user's tables say about the images of an outside folder."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bal_desktop.errors import InputError
from bal_desktop.lesion_ids import Lesion
from bal_desktop.paths import PathLike
from bal_desktop.progress import Progress
from bal_desktop.spelling import plain
from bal_desktop.store.catalogue import FileRecord
from bal_desktop.tables.choices import TableFile, Use, used_for
from bal_desktop.tables.ids import id_columns
from bal_desktop.tables.image_files import ImageFiles
from bal_desktop.tables.reading import Reading, TableReader, read_table, read_tables, reports_of, with_ids
from bal_desktop.tables.report import TableReport

Columns = dict[str, dict[str, str]]
"""The cells of each column, by path."""


class FolderTables(NamedTuple):
    """What is known of each file, by its path."""

    diagnoses: Mapping[str, set[str]]
    """There are several where tables disagree."""
    lesions: Mapping[str, Lesion]
    groups: Mapping[str, str]
    columns: Columns
    reports: list[TableReport]


def image_files(root: Path, files: Sequence[FileRecord], progress: Progress) -> ImageFiles:
    """Return identified files as a table can name them."""
    number_of = {picture: number for number, picture in enumerate({file.picture for file in files})}
    return ImageFiles(
        root=root,
        paths=[file.path for file in files],
        image_by_path={file.path: number_of[file.picture] for file in files},
        image_by_hash={file.sha256: number_of[file.picture] for file in files if file.sha256},
        progress=progress,
    )


def read_folder_tables(
    files: ImageFiles, classes: Sequence[str], truth: PathLike, others: Sequence[TableFile], by: Sequence[str] | None
) -> FolderTables:
    """Read the diagnoses, the ids, and from any of the tables the columns named in `by`, or with None all columns.

    Ids in the table of `truth` count too, unless another table has ids or its own uses say otherwise.
    """
    source = used_for(truth)
    if source.class_use is None:
        ids_are_given = any(Use.IDS in other.uses for other in others)
        has_ids = not ids_are_given and any(id_columns(TableReader(source, files, classes).table))
        source = used_for(source, Use.IDS, Use.REFERENCES) if has_ids else used_for(source, Use.REFERENCES)
    readings = read_tables([source, *others], files, classes)
    files = with_ids(files, readings)

    diagnoses: dict[str, set[str]] = {path: set() for path in files.paths}
    for reading in readings:
        for path, name in reading.classes.items():
            diagnoses[path].add(name)
    return FolderTables(diagnoses, files.lesions, files.groups, _columns(readings, files, by), reports_of(readings))


def find_column(name: str, columns: Mapping[str, object]) -> str:
    """Return the title of the column that the user means, or raise `InputError`."""
    fitting = [name] if name in columns else [title for title in columns if plain(title) == plain(name)]
    if len(fitting) != 1:
        known = f"Choose from: {', '.join(columns)}." if columns else "Give a table that has it."
        raise InputError(f"No table has a column “{name}” to divide the cases by. {known}", hint="--columns")
    return fitting[0]


def _columns(readings: Sequence[Reading], files: ImageFiles, by: Sequence[str] | None) -> Columns:
    """Return the columns named in `by`, or with None all that were not read as ids or diagnoses."""
    found: Columns = {}
    for reading in readings if by is None or by else ():
        # An image with two notes or dates is no reason to refuse its diagnosis. It just has no value there.
        lenient = replace(reading.source, skip_ambiguous=True)
        with suppress(InputError):  # The table has no header, or no other column.
            found |= (reading if Use.COLUMNS in lenient.uses else read_table(lenient, files, (), Use.COLUMNS)).columns
    if by is not None:
        return {title: found[title] for title in (find_column(name, found) for name in by)}
    reports = [report for report in reports_of(readings) if report.use != Use.COLUMNS]
    used = {title for report in reports for titles in report.columns.values() for title in titles.split(", ")}
    return {title: cells for title, cells in found.items() if title not in used}
