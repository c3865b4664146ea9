"""Matching cells that name files."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from bal_desktop.lesion_ids import is_counter
from bal_desktop.spelling import folded, is_blank
from bal_desktop.tables import headers
from bal_desktop.tables.headers import Sheet
from bal_desktop.tables.image_files import FilesByContent
from bal_desktop.tables.keys import Keys, Targets, id_key
from bal_desktop.tables.matching.folders import find_folder_columns
from bal_desktop.tables.matching.match import Doubt, Match
from bal_desktop.tables.names import Found, names_a_folder, split_name
from bal_desktop.tables.report import Fate, quoted

_SHA256 = re.compile(r"[0-9a-f]{64}")
_DECIMAL = re.compile(r"\d+\.\d+")


class FileMatcher:
    """Finds the files that a row names, by their content if the table gives that."""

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
        self._patient_column = sheet.patient_column
        self._folder_columns = find_folder_columns(sheet, keys.columns, targets.names, self._find)

        self._cells = {row[column] for row in sheet.body for column in keys.columns}
        self._roots_with_whole_paths = targets.names.roots_with_whole_paths(self._cells)
        outer_folders = {self._find(cell).outer_folder for cell in self._cells}
        root_names = {folded(root.name) for root in (self._files.root, *self._files.more_roots)}
        self._names_the_root = bool(outer_folders & root_names)
        """Whether the table knows the image folder by name, so that a path through any other is of another file."""
        self._owners = self._find_owners() if self._patient_column is not None or len(outer_folders) > 2 else {}
        self._spans_roots = self._camera_names_span_roots()

    def columns_used(self) -> dict[str, list[int]]:
        """Return the columns that matching rests on, by what they hold."""
        hashes = [] if self._hash_column is None else [self._hash_column]
        return {"images": self._keys.columns, "folders": self._folder_columns.sure, "content": hashes}

    def match(self, cell: str, cells: list[str]) -> Match:
        """Return the files that a cell of a row names. Several are then copies of one image."""
        paths = self._by_name(cell, cells)
        sha256 = "" if self._hash_column is None else cells[self._hash_column].lower()
        if _SHA256.fullmatch(sha256):
            same_content = self._by_content.find(sha256, likely=paths)
            if same_content or not paths:
                return same_content
            if not self._sheet.source.match_names:
                return Doubt(
                    f"is about a file {quoted(cell)} with other content than {paths[0]}",
                    "If they are copies of one picture, have them matched by name",
                    "--match-names",
                    Fate.OTHER_CONTENT,
                )
        if not paths:
            return []
        return self._doubt_of_name(cell, paths) or self._doubt_of_row(cell, cells, paths[0]) or paths

    def _doubt_of_name(self, cell: str, paths: list[str]) -> Doubt | None:
        """Return why a name may stand for another picture than its files."""
        if len(paths) > 1 and not self._all_copies(paths):
            return Doubt(
                f"names {quoted(cell)}, which could be {paths[0]} or {paths[1]}",
                "Say which folder the table is about or which column names the folders",
                "--within, --folder-column",
            )
        if self._sheet.source.match_names:
            return None
        if self._spans_roots and self._is_camera_name(cell):
            return Doubt(
                f"names {quoted(cell)}. Cameras repeat such names, and the table's are found in several image folders",
                "Say which folder the table is about, or that names alone count",
                "--within, --match-names",
            )
        if _DECIMAL.fullmatch(cell) and cell + "0" not in self._cells and self._targets.names.knows(cell + "0"):
            return Doubt(
                f"names {quoted(cell)}, which a spreadsheet may have made of {quoted(cell + '0')}",
                "Write the names with their extensions, or say that names alone count",
                "--match-names",
            )
        return None

    def _doubt_of_row(self, cell: str, cells: list[str], path: str) -> Doubt | None:
        """Return why the rest of a row suggests that it is about somebody else's file of that name."""
        owners = sorted(self._owners.get(path, ()))
        if len(owners) > 1:
            return Doubt(
                f"names {path}, which the table has for both {quoted(owners[0])} and {quoted(owners[1])}",
                "Keep only the rows for these images",
            )
        for column in self._folder_columns.sure if self._is_camera_name(cell) else ():
            if is_blank(cells[column]) and not self._sheet.source.match_names:
                return Doubt(
                    f"has nothing under {quoted(self._sheet.titles[column])}, and {path} may be a namesake",
                    "Fill that in, or say that names alone count",
                    "--match-names",
                )
        for column in () if names_a_folder(cell) else self._folder_columns.possible:
            if not is_blank(cells[column]) and path not in self._targets.names.in_folder(cell, cells[column]):
                return Doubt(
                    f"has {quoted(cells[column])} under {quoted(self._sheet.titles[column])}, where other rows have "
                    f"their file's folder, but the file of its name is {path}",
                    "Say which column names the folders or that none does",
                    '--folder-column COLUMN, --folder-column ""',
                )
        return None

    def _by_name(self, cell: str, cells: list[str]) -> list[str]:
        paths, outer_folder = self._find(cell)
        if outer_folder and self._names_the_root and outer_folder != folded(self._files.place_of(paths[0])[0].name):
            return []
        folders = [cells[column] for column in self._folder_columns.sure if not is_blank(cells[column])]
        if folders and not names_a_folder(cell):
            first, *others = [self._targets.names.in_folder(cell, folder) for folder in folders]
            paths = sorted(set(first).intersection(*others))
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

    def _camera_names_span_roots(self) -> bool:
        """Tell whether names that cameras repeat are found in several image folders, with no more to go by."""
        if not self._files.more_roots or self._folder_columns.sure:
            return False
        found = [self._find(cell).paths for cell in self._cells if self._is_camera_name(cell)]
        return len({self._files.place_of(paths[0])[0] for paths in found if len(paths) == 1}) > 1

    def _is_camera_name(self, cell: str) -> bool:
        return not names_a_folder(cell) and is_counter(split_name(cell).stem)
