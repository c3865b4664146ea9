"""What was understood of a table, for the user to check and correct."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bal_desktop.diagnoses import is_diagnosis
from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.tables import headers
from bal_desktop.tables.choices import TableFile
from bal_desktop.tables.classes.layouts import find_layout, layouts_of, likely_layouts, rival_columns
from bal_desktop.tables.classes.meanings import Meanings
from bal_desktop.tables.classes.values import Value, values_in
from bal_desktop.tables.grids import FOLDER_COLUMNS
from bal_desktop.tables.ids import id_columns
from bal_desktop.tables.image_files import ImageFiles
from bal_desktop.tables.reading import Reading, TableReader

ROWS_SHOWN = 12


class PreviewRow(NamedTuple):
    """One of a table's first rows."""

    line: int
    cells: list[str]
    paths: Sequence[str] = ()
    """The files that it was matched to."""


@dataclass
class Preview:
    """How a table was read, as far as reading it got."""

    root: Path
    """The folder to which the paths of `rows` are relative."""
    sheets: list[str] = field(default_factory=list)
    sheet: str = ""
    encoding: str = ""
    titles: list[str] = field(default_factory=list)
    rows: list[PreviewRow] = field(default_factory=list)
    """The first rows. Once they are matched, it is the first that have files, and a few that have none."""
    is_matched: bool = False
    """Whether the rows have been matched to files."""
    image_columns: list[str] = field(default_factory=list)
    folder_column: str = ""
    id_options: list[str] = field(default_factory=list)
    lesion_column: str = ""
    group_column: str = ""
    other_columns: list[str] = field(default_factory=list)
    """Those that could be shown with a question."""
    has_classes: bool = False
    class_options: list[str] = field(default_factory=list)
    class_column: str | None = None
    telling_columns: set[int] = field(default_factory=set)
    """The columns that may give an image's diagnosis away."""
    values: list[Value] = field(default_factory=list)
    """The different values that stand for classes."""
    reading: Reading | None = None
    problem: InputError | None = None
    """Why there is no `reading`."""


def preview_table(source: TableFile, files: ImageFiles, classes: Sequence[str]) -> Preview:
    """Read a table as far as possible. An `InputError` becomes the preview's `problem`."""
    preview = Preview(files.root)
    reader = TableReader(source, files, classes)
    try:
        _add_cells(preview, reader)
        _add_matches(preview, reader)
        _add_ids(preview, reader)
        _add_classes(preview, reader)
        preview.reading = reader.read() if source.uses else None
    except InputError as error:
        preview.problem = error
    return preview


def _add_cells(preview: Preview, reader: TableReader) -> None:
    preview.sheets = reader.grids.sheets
    sheet = reader.sheets[0]
    with suppress(AmbiguousTableError):  # The next step raises it again, and the first sheet is shown meanwhile.
        sheet = reader.sheet
        preview.sheet = sheet.grid.sheet
    preview.encoding = sheet.grid.encoding
    preview.titles = sheet.titles
    preview.rows = [PreviewRow(line, cells) for line, cells in islice(sheet.lines(), ROWS_SHOWN)]


def _add_matches(preview: Preview, reader: TableReader) -> None:
    titles = reader.sheet.titles
    preview.image_columns = [titles[column] for column in reader.keys.columns]
    table = reader.table
    preview.is_matched = True
    preview.folder_column = next((titles[column] for column in table.matched_by.get("folders", ())), "")
    preview.other_columns = [titles[column] for column in table.other_columns]

    matched = {row.line: PreviewRow(row.line, row.cells, row.paths) for row in table.rows[:ROWS_SHOWN]}
    unmatched = [row for row in preview.rows if row.line not in matched][: ROWS_SHOWN // 4]
    preview.rows = sorted([*unmatched, *matched.values()])[:ROWS_SHOWN]
    # Until more is known, any column may hold a diagnosis.
    preview.telling_columns = set(table.other_columns)


def _add_ids(preview: Preview, reader: TableReader) -> None:
    in_subfolders = any("/" in reader.table.files.place_of(row.paths[0])[1] for row in reader.table.rows)
    folders = [name for name in FOLDER_COLUMNS if in_subfolders and not reader.sheet.has_column(name)]
    preview.id_options = preview.other_columns + folders
    preview.lesion_column, preview.group_column = id_columns(reader.table)


def _add_classes(preview: Preview, reader: TableReader) -> None:
    table = reader.table
    likely = likely_layouts(table, reader.meanings)
    rivals = rival_columns(table, reader.meanings, likely)
    preview.has_classes = bool(likely or rivals)
    preview.class_options = [layout.title for layout in layouts_of(table, reader.meanings)]
    with suppress(InputError):  # Reading raises it again if the classes are wanted, but after any earlier problem.
        layout = find_layout(table, reader.meanings)
        preview.class_column = layout.title
        likely.append(layout)
        preview.values = values_in(table, layout, reader.meanings)

    telling = {column for layout in likely for column in layout.columns}
    telling.update(reader.sheet.named(headers.LABEL), rivals)
    for row in preview.rows:
        telling.update(column for column, cell in enumerate(row.cells) if _names_a_class(cell, reader.meanings))
    preview.telling_columns = telling
    if table.source.file.is_dir():
        preview.has_classes = any(value.meaning for value in preview.values)


def _names_a_class(cell: str, meanings: Meanings) -> bool:
    """Tell whether a cell is a diagnosis, or a path through a folder that is named for one."""
    return any(meanings.of(part) or is_diagnosis(part) for part in re.split(r"[/\\]", cell))
