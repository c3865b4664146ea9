"""Matching what people and programs write in a cell to the names of files."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from bal_desktop.images import IMAGE_EXTENSIONS
from bal_desktop.spelling import folded, without_decimals
from bal_desktop.tables.image_files import ImageFiles

_EXTENSIONS = {extension.removeprefix(".") for extension in IMAGE_EXTENSIONS}
_ADDRESS = re.compile(r"\w{2,}://|/data/(upload/|local-files/)")
_UPLOAD_PREFIX = re.compile(r"(?<=/)[0-9a-f]{8}-(?=[^/]+$)")
"""What Label Studio puts before the name of a file that was uploaded to it."""
_LEADING_ID = re.compile(r"[^\W\d_]*\d{2,}(?=[ _,]+[^\W\d])")


class Name(NamedTuple):
    """A path taken apart, and `folded`."""

    folders: list[str]
    stem: str
    """The file's name without its image extension, or the suffix of ISIC's smaller copies."""
    extension: str


class Found(NamedTuple):
    """The files that a cell fits equally well."""

    paths: list[str]
    outer_folder: str = ""
    """The folder in which, by the cell, the whole image folder lies. It is "" if the cell names none that far out."""


def split_name(text: str) -> Name:
    """Take a path apart, whichever slashes it has."""
    # The apostrophe is the one that exports put before a name that a spreadsheet would run.
    *folders, file = folded(text).removeprefix("'").replace("\\", "/").split("/")
    stem, dot, extension = file.rpartition(".")
    if not (dot and extension in _EXTENSIONS):
        stem = file
        extension = ""
    return Name([folder for folder in folders if folder not in ("", ".")], stem.removesuffix("_downsampled"), extension)


def has_extension(cell: str) -> bool:
    """Tell whether a cell ends like the name of an image file."""
    return "." in cell and bool(split_name(_decoded(cell)).extension)


def names_a_folder(cell: str) -> bool:
    """Tell whether a cell is a path, and not just the name of a file."""
    return "/" in cell or "\\" in cell


def is_number(cell: str) -> bool:
    """Tell whether a cell is just a whole number, which could as well count rows or years as name a file."""
    return cell[:1].isdecimal() and without_decimals(cell).isdecimal()


class FileNames:
    """An index of files, in which a cell can name one by any end of its path, with or without extension."""

    def __init__(self, files: ImageFiles, paths: Collection[str]) -> None:
        self._files = files
        self._paths = set(paths)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_number: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            stem = split_name(path).stem
            self._by_stem[stem].append(path)
            if stem.isdecimal():
                self._by_number[stem.lstrip("0")].append(path)
        self._by_folder: dict[str, dict[str, list[str]]] = {}

    def knows(self, cell: str) -> bool:
        """Tell whether any file has the name that a cell ends with."""
        return bool(self._namesakes(cell)[1])

    def find(self, cell: str) -> Found:
        """Return the files that match a cell best. More than one means that the cell is ambiguous."""
        name, candidates = self._namesakes(cell)
        if not name.folders and len(candidates) <= 1:
            return Found(candidates)
        if name.folders and len(candidates) > 1:
            by_folder = self._folder_index(name.stem, candidates)
            candidates = by_folder.get(name.folders[-1], []) + by_folder.get("", [])

        scores = {path: self._score(cell, name, path) for path in candidates}
        best = max((score for score in scores.values() if score), default=None)
        if best is None:
            return Found([])
        paths = [path for path, score in scores.items() if score == best]
        outer_folders = name.folders[: max(0, len(name.folders) - len(self.folders_of(paths[0])))]
        return Found(paths, outer_folders[-1] if outer_folders else "")

    def in_folder(self, cell: str, folder: str) -> list[str]:
        """Return the files of the name in a cell that lie in a folder of that name, or somewhere below it."""
        name, candidates = self._namesakes(cell)
        if len(candidates) == 1:
            root, _ = self._files.place_of(candidates[0])
            return (
                candidates if _folder_key(folder) in _folder_keys([*self.folders_of(candidates[0]), root.name]) else []
            )
        return self._folder_index(name.stem, candidates).get("/" + _folder_key(folder), [])

    def folders_of(self, path: str) -> list[str]:
        """Return the folders between a file and the image folder that holds it."""
        return split_name(self._files.place_of(path)[1]).folders

    def roots_with_whole_paths(self, cells: Iterable[str]) -> set[Path]:
        """Return the image folders of which some cell gives a subfolder's file by exactly its path."""
        return {self._files.place_of(cell)[0] for cell in cells if "/" in cell and cell in self._paths}

    def _namesakes(self, cell: str) -> tuple[Name, list[str]]:
        """Take a cell apart, and return the files of its stem."""
        if is_number(cell):
            # A spreadsheet drops leading zeros, so only a cell that still has them tells 007 from 7.
            number = without_decimals(cell)
            as_written = self._by_stem.get(number) if number.startswith("0") else None
            return Name([], number, ""), as_written or self._by_number.get(number.lstrip("0"), [])
        name = split_name(cell)
        if name.stem not in self._by_stem and ("%" in cell or "/" in cell):
            name = split_name(_decoded(cell))
        return name, self._by_stem.get(name.stem, []) if name.stem else []

    def _folder_index(self, stem: str, candidates: list[str]) -> dict[str, list[str]]:
        """Index namesakes by their own folder, and after a slash by each that they lie in.

        Cameras give thousands of patients' files one name, so comparing each row with all of those would be slow.
        """
        key = f"{stem}/{len(candidates)}"  # A number has more namesakes than the same stem with an extension.
        if key not in self._by_folder:
            index = defaultdict(list)
            for path in candidates:
                folders = self.folders_of(path)
                index[folders[-1] if folders else ""].append(path)
                for folder in _folder_keys([*folders, self._files.place_of(path)[0].name]):
                    index["/" + folder].append(path)
            self._by_folder[key] = index
        return self._by_folder[key]

    def _score(self, cell: str, name: Name, path: str) -> tuple[int, bool, bool] | None:
        """Compare a cell with a path from the end. Return None if a folder within the image folder differs."""
        root, inner_path = self._files.place_of(path)
        own = split_name(inner_path)
        shared = 0
        for in_cell, in_path in zip(reversed(name.folders), reversed(_parts_of(root) + own.folders), strict=False):
            if in_cell != in_path:
                break
            shared += 1
        if shared < min(len(name.folders), len(own.folders)):
            return None
        same_letters = bool(name.extension) and cell.endswith(path.rpartition("/")[2])
        return shared, name.extension == own.extension, same_letters


@cache
def _parts_of(root: Path) -> list[str]:
    return [folded(part) for part in root.parts]


def _folder_key(name: str) -> str:
    key = without_decimals(folded(name))
    return key.lstrip("0") if key.isdecimal() else key


def _folder_keys(names: Iterable[str]) -> set[str]:
    """Return the keys by which some folders go. "1001 Smith" also goes by its number."""
    keys: set[str] = set()
    for name in names:
        number = _LEADING_ID.match(name)
        keys.update(map(_folder_key, [name, number[0]] if number else [name]))
    return keys


def _decoded(cell: str) -> str:
    """Return the path that a web address or an encoded name stands for."""
    if _ADDRESS.match(cell):
        address, _, query = cell.partition("?")
        cell = query.removeprefix("d=") if query.startswith("d=") else address
        if "/data/upload/" in address:
            cell = _UPLOAD_PREFIX.sub("", cell).rpartition("/")[2]
    return unquote(cell)
