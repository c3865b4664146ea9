"""Deciding which columns say what a row is about: files by name, or lesions by id."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.lesion_ids import paths_by_lesion
from bal_desktop.paths import absolute
from bal_desktop.spelling import folded, plain, without_decimals
from bal_desktop.tables import headers
from bal_desktop.tables.choices import TableFile
from bal_desktop.tables.headers import Sheet
from bal_desktop.tables.image_files import ImageFiles
from bal_desktop.tables.names import FileNames, has_extension, is_number
from bal_desktop.tables.report import quoted

_NOT_A_VIEW = re.compile(r".*(mask|segment|thumb|superpixel).*")
_ANOTHER_CASE = re.compile(r".*(compar|similar|nearest|example).*")
_ANY_KEY = re.compile(r"id|name")
_HINT = "--image-column"


class Targets:
    """What a table's rows can name: the files and the lesions in the folder that it is about."""

    def __init__(self, source: TableFile, files: ImageFiles) -> None:
        self.files = files
        self.within = _folder(source, files)
        self.paths: Collection[str] = files.paths
        if self.within:
            self.paths = [path for path in files.paths if (files.root / path).is_relative_to(self.within)]
            if not self.paths:
                raise InputError(f"{self.within} holds none of the images. Name one of their folders.")
        self.names = FileNames(files, self.paths)
        self.lesions: dict[str, list[list[str]]] = defaultdict(list)
        """The files of each lesion, by the `id_key` of its id. Several patients may have a lesion of one id."""
        lesions = {path: files.lesions[path] for path in self.paths if path in files.lesions}
        for lesion, paths in paths_by_lesion(lesions).items():
            self.lesions[id_key(lesion.id)].append(paths)

    def knows(self, cell: str) -> bool:
        """Tell whether a cell could name a file or a lesion."""
        return self.names.knows(cell) or id_key(cell) in self.lesions


class Keys(NamedTuple):
    """The columns that say what each row is about."""

    columns: list[int]
    by_lesion: bool = False


class _Column(NamedTuple):
    """How far a column looks like one of file names."""

    number: int
    cells: set[str]
    fitting: list[str]
    """Its different cells that could name a file."""
    is_named: bool
    has_extensions: bool

    @property
    def is_numeric(self) -> bool:
        return all(map(is_number, self.fitting))


def id_key(cell: str) -> str:
    """Return what an id has in common with itself after a spreadsheet has saved it."""
    key = without_decimals(folded(cell))
    return key.lstrip("0") or "0" if key.isdecimal() else key


def find_keys(sheet: Sheet, targets: Targets) -> Keys:
    """Return the columns that the user chose, or else those that plainly name the images.

    Raises `AmbiguousTableError` where there are two readings, and `InputError` where there is none.
    """
    chosen = [sheet.column(name) for name in sheet.source.image_columns]
    numbers = chosen or range(sheet.width)
    named = sheet.named(headers.IMAGE)
    columns = [_describe(sheet, number, targets.names, is_named=number in named) for number in numbers]
    if chosen:
        names_files = any(column.fitting for column in columns)
        by_lesion = _lesion_columns(sheet, columns, targets, any_name=not names_files)
        return Keys(chosen, by_lesion=len(chosen) == 1 and bool(by_lesion))
    if named and sheet.named(headers.HASH):
        return Keys(named[:1])  # The content decides, even if no file has kept its name.

    no_views = sheet.named(_NOT_A_VIEW) + sheet.named(headers.LESION) + sheet.named(headers.PATIENT)
    evident = [column for column in columns if (column.is_named or column.has_extensions) and column.cells]
    evident = [column for column in evident if column.number not in no_views] or evident
    with_names = [column for column in evident if not column.is_numeric]
    if with_names:
        return _as_views(sheet, with_names, targets.names)

    by_lesion = _lesion_columns(sheet, columns, targets, any_name=False)
    numbered = [column for column in evident if column.fitting]
    if by_lesion and not numbered:
        if len(by_lesion) > 1:
            raise _several(sheet, by_lesion, "lesions")
        return Keys([by_lesion[0].number], by_lesion=True)
    return _one_of(sheet, numbered or _unnamed(sheet, columns, numbers_too=not evident), evident or columns, targets)


def no_match_error(sheet: Sheet, columns: Sequence[int], targets: Targets) -> InputError:
    """Return the error for a table of which no row fits, with an example from the likeliest of some columns."""
    if not any(map(any, sheet.body)):
        return InputError(
            f"{sheet.source.name} has no rows below its header. Choose a table with a row for each image."
        )
    cells = [row[column] for row in reversed(sheet.body[-headers.HEADER_WITHIN :]) for column in columns if row[column]]
    example = next(filter(has_extension, cells), cells[0] if cells else "")
    advice = "Check that it is the table for this folder, with a column of file names."
    hint = ""
    if not has_extension(example):
        advice += (
            " If its rows are lesions, cases or specimens, first add the table or the folders that give the images"
        )
        advice += " those ids, as lesion ids."
        hint = "--groups, --lesion-column, --image-column"
    return InputError(
        f"No row of {sheet.source.name} matches an image in the folder. The table has {quoted(example)}; "
        f"the folder has {quoted(min(targets.paths, default=''))}. {advice}",
        hint,
    )


def _folder(source: TableFile, files: ImageFiles) -> Path | None:
    """Return the folder that the table is about. It is given as any path is, or else within the first image folder."""
    if source.within is None:
        return None
    given = absolute(source.within)
    return given if files.path_of(given) is not None else absolute(files.root / source.within)


def _describe(sheet: Sheet, number: int, names: FileNames, *, is_named: bool) -> _Column:
    cells = {row[number] for row in sheet.body} - {""}
    return _Column(
        number=number,
        cells=cells,
        fitting=[cell for cell in cells if names.knows(cell)],
        is_named=is_named,
        has_extensions=2 * sum(map(has_extension, cells)) >= len(cells) > 0,
    )


def _as_views(sheet: Sheet, columns: list[_Column], names: FileNames) -> Keys:
    """Take several columns of files for the views of one case, unless they may show different lesions."""
    numbers = [column.number for column in columns]
    if len(columns) > 1 and (sheet.repeats_columns(but=numbers) or set(numbers) & set(sheet.named(_ANOTHER_CASE))):
        titles = " and ".join(quoted(sheet.titles[number]) for number in numbers[:3])
        raise AmbiguousTableError(
            f"The columns {titles} of {sheet.source.name} may show different lesions. Say which columns show one, "
            "and add the table again for the next.",
            hint=_HINT,
        )
    case_of: dict[str, set[str]] = {}
    for row in sheet.body if len(columns) > 1 else ():
        found = [names.find(row[number]).paths for number in numbers if row[number]]
        case = {paths[0] for paths in found if len(paths) == 1}
        if any(case_of.setdefault(path, case) != case for path in case):
            raise _several(sheet, columns, "images")
    return Keys(numbers)


def _lesion_columns(sheet: Sheet, columns: list[_Column], targets: Targets, *, any_name: bool) -> list[_Column]:
    """Return the columns that hold known lesion ids. Mere numbers count only under a name that says so."""
    if not targets.lesions:
        return []
    named = sheet.named(headers.LESION) or sheet.named(headers.CASE)
    patients = sheet.named(headers.PATIENT)
    found = []
    for column in columns:
        ids = [cell for cell in column.cells if id_key(cell) in targets.lesions]
        is_plain = column.number not in patients and not all(is_number(cell) or len(cell) == 1 for cell in ids)
        if ids and (any_name or is_plain or column.number in named):
            found.append(column)
    return [column for column in found if column.number in named] or found


def _unnamed(sheet: Sheet, columns: list[_Column], *, numbers_too: bool) -> list[_Column]:
    """Return the columns that fit files though nothing says that they should."""
    labels = sheet.named(headers.LABEL)
    fitting = [column for column in columns if column.fitting and column.number not in labels]
    fitting = [column for column in fitting if numbers_too or not column.is_numeric]
    # Numbers that mostly repeat are marks or codes.
    rows = sum(map(any, sheet.body))
    return [column for column in fitting if 2 * len(column.cells) > rows or not column.is_numeric] or fitting


def _one_of(sheet: Sheet, columns: list[_Column], likeliest: list[_Column], targets: Targets) -> Keys:
    if not columns:
        raise no_match_error(sheet, [column.number for column in likeliest], targets)
    first = columns[0]
    for other in columns[1:]:
        if any(row[first.number] != row[other.number] for row in sheet.body):
            raise _several(sheet, columns, "images")
    name = plain(sheet.header[first.number]) if sheet.header else "id"
    if first.is_numeric and not first.is_named and not _ANY_KEY.fullmatch(name):
        raise AmbiguousTableError(
            f"The numbers under {quoted(sheet.titles[first.number])} in {sheet.source.name} fit files, "
            "but they may count something else. Say which column names the images.",
            hint=_HINT,
        )
    return Keys([first.number])


def _several(sheet: Sheet, columns: list[_Column], what: str) -> AmbiguousTableError:
    titles = " and ".join(quoted(sheet.titles[column.number]) for column in columns[:3])
    return AmbiguousTableError(
        f"The columns {titles} of {sheet.source.name} name different {what}. Say which one its rows are about.",
        hint=_HINT,
    )
