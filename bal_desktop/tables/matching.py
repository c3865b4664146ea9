"""Matching each row of a sheet to its files: by content where that is known, and otherwise by name or by lesion."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.spelling import folded, is_blank
from bal_desktop.tables import headers
from bal_desktop.tables.grids import DELIMITERS
from bal_desktop.tables.headers import Sheet
from bal_desktop.tables.image_files import FilesByContent
from bal_desktop.tables.keys import Keys, Targets, id_key, no_match_error
from bal_desktop.tables.matched import MatchedTable, Row
from bal_desktop.tables.names import Found
from bal_desktop.tables.report import Fate, Tally, quoted

FOLDER_SAMPLE = 2000
"""This many rows decide whether a column of an unknown name holds the folders."""
_SHA256 = re.compile(r"[0-9a-f]{64}")
_FOLDER_HEADER = re.compile(r"(sub)?(folder|directory)(name)?|dir")
_OR_SKIP = "or have such rows left out"


class _Doubt(NamedTuple):
    """Why a row is not used unless the user says more."""

    fate: Fate
    message: str
    hint: str


Match = list[str] | _Doubt
"""The files that one cell names, which are none if its image is absent."""


def match_rows(sheet: Sheet, keys: Keys, targets: Targets) -> MatchedTable:
    """Find the files of every row. Raise `InputError` if no row has any, or if a quotation mark hides rows."""
    _check_quotes(sheet, keys, targets)
    matcher = _LesionMatcher(sheet, keys, targets) if keys.by_lesion else _FileMatcher(sheet, keys, targets)
    rows = []
    unused = Tally()
    absent_views = Tally()
    question = None
    for line, cells in sheet.lines():
        names = [cells[column] for column in keys.columns if cells[column]]
        matches = [matcher.match(name, line, cells) for name in names]
        doubt = next((match for match in matches if isinstance(match, _Doubt)), None)
        views = [match for match in matches if isinstance(match, list) and match]
        if doubt:
            unused.add(doubt.fate, line, names[0])
            question = question or AmbiguousTableError(doubt.message, hint=doubt.hint)
        elif not views:
            unused.add(Fate.UNMATCHED if names else Fate.NO_NAME, line, names[0] if names else "")
        else:
            paths = views[0] if len(views) == 1 else list(dict.fromkeys(path for view in views for path in view))
            rows.append(Row(line, paths, cells, has_views=len(paths) > len(views[0])))
            if len(views) < len(names):
                absent_views.add(Fate.UNMATCHED, line, names[matches.index([])])

    if not rows and not question:
        raise no_match_error(sheet, keys.columns, targets)
    return MatchedTable(
        sheet=sheet,
        keys=keys,
        files=targets.files,
        rows=rows,
        unused=unused,
        absent_views=absent_views,
        matched_by=matcher.columns_used(),
        question=question,
    )


class _FileMatcher:
    """Matches cells that name files."""

    def __init__(self, sheet: Sheet, keys: Keys, targets: Targets) -> None:
        self._sheet = sheet
        self._keys = keys
        self._targets = targets
        self._files = targets.files
        self._find: Callable[[str], Found] = cache(targets.names.find)
        self._are_copies: dict[tuple[str, str], bool] = {}

        hashes = sheet.named(headers.HASH) if len(keys.columns) == 1 else []
        self._hash_column = hashes[0] if hashes else None
        self._by_content = FilesByContent(self._files, targets.paths if hashes else ())
        self._patient_column = _patient_column(sheet)
        self.folder_columns = self._find_folder_columns()

        cells = {row[column] for row in sheet.body for column in keys.columns}
        self._roots_with_whole_paths = targets.names.roots_with_whole_paths(cells)
        outer_folders = {self._find(cell).outer_folder for cell in cells}
        root_names = {folded(root.name) for root in (self._files.root, *self._files.more_roots)}
        self._names_the_root = bool(outer_folders & root_names)
        """Whether the table knows the image folder by name, so that a path through any other is of another file."""
        self._owners = self._find_owners() if self._patient_column is not None or len(outer_folders) > 2 else {}

    def columns_used(self) -> dict[str, list[int]]:
        """Return the columns that matching rests on, by what they hold."""
        hashes = [] if self._hash_column is None else [self._hash_column]
        return {"images": self._keys.columns, "folders": self.folder_columns, "content": hashes}

    def match(self, cell: str, line: int, cells: list[str]) -> Match:
        """Return the files that a cell of a row names. Several are then copies of one image."""
        paths = self._by_name(cell, cells)
        sha256 = "" if self._hash_column is None else cells[self._hash_column].lower()
        if _SHA256.fullmatch(sha256):
            same_content = self._by_content.find(sha256, likely=paths)
            if same_content or not paths:
                return same_content
            if not self._sheet.source.match_names:
                return self._doubt(
                    Fate.OTHER_CONTENT,
                    f"{line} of {self._sheet.source.name} is about a file {quoted(cell)} with other content than "
                    f"{paths[0]}. If they are copies of one picture, have them matched by name, {_OR_SKIP}.",
                    "--match-names",
                )
        if len(paths) > 1 and not self._all_copies(paths):
            return self._doubt(
                Fate.AMBIGUOUS,
                f"{line} of {self._sheet.source.name} names {quoted(cell)}, which could be {paths[0]} or {paths[1]}. "
                f"Say which folder the table is about or which column names the folders, {_OR_SKIP}.",
                "--within, --folder-column",
            )
        owners = sorted(self._owners.get(paths[0], ())) if paths else []
        if len(owners) > 1:
            return self._doubt(
                Fate.AMBIGUOUS,
                f"{line} of {self._sheet.source.name} names {paths[0]}, which the table has for both "
                f"{quoted(owners[0])} and {quoted(owners[1])}. Keep only the rows for these images, {_OR_SKIP}.",
                "",
            )
        return paths

    def _doubt(self, fate: Fate, about_the_row: str, hint: str) -> _Doubt:
        return _Doubt(fate, f"Row {about_the_row}", f"{hint} or --skip-ambiguous" if hint else "--skip-ambiguous")

    def _by_name(self, cell: str, cells: list[str]) -> list[str]:
        paths, outer_folder = self._find(cell)
        if outer_folder and self._names_the_root and outer_folder != folded(self._files.place_of(paths[0])[0].name):
            return []
        names_a_folder = "/" in cell or "\\" in cell
        for column in () if names_a_folder else self.folder_columns:
            if not is_blank(cells[column]):
                inside = self._targets.names.in_folder(cell, cells[column])
                paths = inside if paths is self._find(cell).paths else [path for path in paths if path in inside]
        if len(paths) > 1 and self.folder_columns:
            paths = [path for path in paths if folded(path).endswith(folded(cell))] or paths
        return self._exactly_named(cell, paths) if len(paths) > 1 else paths

    def _exactly_named(self, cell: str, paths: list[str]) -> list[str]:
        """Prefer the file whose whole path the cell is, where the table would have written the others' differently."""
        within = self._targets.within
        if within:
            return [path for path in paths if self._files.root / path == within / cell] or paths
        if cell not in paths:
            return paths
        rivals = {self._files.place_of(path)[0] for path in paths if path != cell}
        return [cell] if rivals <= self._roots_with_whole_paths else paths

    def _all_copies(self, paths: list[str]) -> bool:
        key = (paths[0], paths[-1])
        if key not in self._are_copies:
            self._are_copies[key] = self._files.are_copies(paths)
        return self._are_copies[key]

    def _find_folder_columns(self) -> list[int]:
        """Return the columns that name a folder of each row's files, as a patient's does where camera names repeat."""
        sheet = self._sheet
        chosen = sheet.source.folder_column
        if chosen is not None:
            return [sheet.column(chosen)] if chosen else []
        key = self._keys.columns[0]
        rows = [
            row for row in sheet.body if "/" not in row[key] and "\\" not in row[key] and self._find(row[key]).paths
        ]
        sample = rows[:: 1 + len(rows) // FOLDER_SAMPLE]
        names_repeat = any(len(self._find(row[key]).paths) > 1 for row in sample)
        named = sheet.named(headers.PATIENT) + sheet.named(_FOLDER_HEADER)
        if sheet.source.file.is_dir():
            named = []

        found = []
        for column in range(sheet.width):
            if column in self._keys.columns or not (column in named or names_repeat):
                continue
            agreeing = sum(bool(row[column] and self._targets.names.in_folder(row[key], row[column])) for row in sample)
            # The table may cover far more patients than the folder does.
            if agreeing > (0 if column in named else len(sample) / 2):
                found.append(column)
        return [column for column in found if column in named] or found

    def _find_owners(self) -> dict[str, set[str]]:
        """Return the patients, or else the outer folders, for which the table has each file."""
        owners = defaultdict(set)
        for cells in self._sheet.body:
            for cell in filter(None, (cells[column] for column in self._keys.columns)):
                paths = self._by_name(cell, cells)
                patient = "" if self._patient_column is None else cells[self._patient_column]
                owner = self._find(cell).outer_folder if is_blank(patient) else id_key(patient)
                if len(paths) == 1 and owner:
                    owners[paths[0]].add(owner)
        return {path: names for path, names in owners.items() if len(names) > 1}


class _LesionMatcher:
    """Matches cells that name lesions."""

    def __init__(self, sheet: Sheet, keys: Keys, targets: Targets) -> None:
        self._sheet = sheet
        self._keys = keys
        self._lesions = targets.lesions
        self._patient_column = _patient_column(sheet)
        self._by_patient: dict[tuple[str, str], list[list[str]]] = defaultdict(list)
        for lesion_id, lesions in targets.lesions.items():
            for paths in lesions:
                patient = next((targets.files.groups[path] for path in paths if path in targets.files.groups), "")
                self._by_patient[lesion_id, id_key(patient)].append(paths)

    def columns_used(self) -> dict[str, list[int]]:
        """Return the columns that matching rests on, by what they hold."""
        patients = [] if self._patient_column is None else [self._patient_column]
        return {"lesions": self._keys.columns, "patients": patients}

    def match(self, cell: str, line: int, cells: list[str]) -> Match:
        """Return the files of the lesion that a cell of a row names."""
        lesion_id = id_key(cell)
        patient = "" if self._patient_column is None else cells[self._patient_column]
        if is_blank(patient):
            lesions = self._lesions.get(lesion_id, [])
        else:
            lesions = self._by_patient.get((lesion_id, id_key(patient))) or self._by_patient.get((lesion_id, ""), [])
        if len(lesions) > 1:
            return _Doubt(
                Fate.AMBIGUOUS,
                f"Row {line} of {self._sheet.source.name} names the lesion {quoted(cell)}, which could be that of "
                f"{lesions[0][0]} or of {lesions[1][0]}. Say which column holds the patients, or which folder the "
                f"table is about, {_OR_SKIP}.",
                "--group-column, --within or --skip-ambiguous",
            )
        return lesions[0] if lesions else []


def _patient_column(sheet: Sheet) -> int | None:
    chosen = sheet.source.group_column
    if chosen and sheet.has_column(chosen):
        return sheet.column(chosen)
    return next(iter(sheet.named(headers.PATIENT)), None)


def _check_quotes(sheet: Sheet, keys: Keys, targets: Targets) -> None:
    """Raise `InputError` for a cell that holds whole rows, as one does whose quotation mark was never closed."""
    if sheet.grid.sheet:
        return
    for line, cells in enumerate(sheet.grid.rows, start=1):
        for cell in cells:
            if "\n" not in cell and "\r" not in cell:
                continue
            for inner_line in cell.splitlines()[1:]:
                pieces = [piece.strip(' "') for piece in re.split(f"[{DELIMITERS}]", inner_line)]
                if len(pieces) > max(1, *keys.columns) and any(targets.knows(pieces[key]) for key in keys.columns):
                    raise InputError(
                        f"Row {line} of {sheet.source.name} has a quotation mark that is not closed, at "
                        f"{quoted(cell.splitlines()[0])}, so the rows after it are lost. Close it or remove it."
                    )
