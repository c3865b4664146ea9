"""Finding the columns that name a folder of each row's files, as a patient's or a visit's often does."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from bal_desktop.diagnoses import are_lesions
from bal_desktop.tables import headers
from bal_desktop.tables.headers import Sheet
from bal_desktop.tables.names import FileNames, Found, names_a_folder

SAMPLE_ROWS = 2000
TELLING_LENGTH = 3
"""A value this long does not fit a folder's name by chance."""
_FOLDER_HEADER = re.compile(r"(sub)?(folder|directory)(name)?|dir")


class FolderColumns(NamedTuple):
    """The columns whose values are the names of folders."""

    sure: list[int]
    """A row is about no file outside its folders."""
    possible: list[int]
    """A row that disagrees with its file's folders is asked about."""


def find_folder_columns(sheet: Sheet, keys: list[int], names: FileNames, find: Callable[[str], Found]) -> FolderColumns:
    """Return the column that the user chose, or else those whose values fit the folders of their rows' files."""
    chosen = sheet.source.folder_column
    if chosen is not None:
        return FolderColumns(sure=[sheet.column(chosen)] if chosen else [], possible=[])
    key = keys[0]
    rows = [row for row in sheet.body if not names_a_folder(row[key]) and find(row[key]).paths]
    sample = rows[:: 1 + len(rows) // SAMPLE_ROWS]
    names_repeat = any(len(find(row[key]).paths) > 1 for row in sample)
    named = sheet.named(headers.PATIENT) + sheet.named(_FOLDER_HEADER)
    # Images may lie in the folder of a class that the table corrects, and a sorted copy has its own folders.
    passed_over = range(sheet.width) if sheet.source.file.is_dir() else keys + sheet.named(headers.LABEL)
    is_class = cache(lambda value: are_lesions([value]))

    found = FolderColumns(sure=[], possible=[])
    for column in (column for column in range(sheet.width) if column not in passed_over):
        fitting = [row[column] for row in sample if row[column] and names.in_folder(row[key], row[column])]
        mostly_fits = len(fitting) > len(sample) / 2
        # The table may cover far more patients than the folder does.
        if (fitting and column in named) or (mostly_fits and names_repeat):
            found.sure.append(column)
        elif any((mostly_fits or len(value) >= TELLING_LENGTH) and not is_class(value) for value in fitting):
            found.possible.append(column)
    return found
