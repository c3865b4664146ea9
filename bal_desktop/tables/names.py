"""Matching what people type in a cell to files and words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

_EXTENSIONS = {"jpg", "jpeg", "jfif", "png", "tif", "tiff", "bmp", "webp", "mpo", "heic", "heif", "dcm"}
_DECIMAL = re.compile(r"-?[0-9]{1,9}([.,]00?|([.,][0-9]+)?e[+-][0-9]{1,2})")
# Spaces, underscores, apostrophes, a hyphen within a word, and a final full stop.
_PUNCTUATION = re.compile(r"[\s_'’]|(?<=\w)-(?=\w)|\.$")


def folded(text: str) -> str:
    """Return text without its case, its Unicode variants and the space around it."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def plain(text: str) -> str:
    """Return a word without its case, spacing and punctuation. Signs that tell classes apart, as in HER2+, stay."""
    return _PUNCTUATION.sub("", folded(text))


def without_decimals(text: str) -> str:
    """Write a whole number as such: 1.0, 1,00 and 1.00E+00 are all 1. Anything else stays as it is, 1,000 too."""
    number = folded(text)
    if not _DECIMAL.fullmatch(number):
        return text
    value = float(number.replace(",", "."))
    return str(int(value)) if value.is_integer() else text


class FileNames:
    """An index of the pool's files, in which a cell can name one by any end of its path, with or without extension."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = set(paths)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_stem[_stem(path)].append(path)

    def find(self, cell: str) -> list[str]:
        """Return the files that match a cell best. More than one means that the cell is ambiguous."""
        if cell in self._paths:
            return [cell]
        stem = _stem(cell)
        if not stem or stem not in self._by_stem:
            return []
        candidates = self._by_stem[stem]
        names_a_folder = "/" in cell or "\\" in cell
        if len(candidates) == 1 and not names_a_folder:
            return candidates

        parts = _parts(cell)
        matches = {path: _match(cell, parts, path) for path in candidates}
        best = max((match for match in matches.values() if match), default=None)
        if best is None:
            return []
        return [path for path, match in matches.items() if match == best]


class _Match(NamedTuple):
    """How well a cell names a path. Of two matches, the greater is the better."""

    shared_parts: int
    same_extension: bool


def _match(cell: str, cell_parts: list[str], path: str) -> _Match | None:
    """Compare a cell with a path from the end. Return None if any folder differs."""
    path_parts = _parts(path)
    shared = min(len(path_parts), len(cell_parts))
    if path_parts[-shared:] != cell_parts[-shared:]:
        return None
    name_in_cell = folded(cell).replace("\\", "/").rpartition("/")[2]
    name_in_path = folded(path).rpartition("/")[2]
    return _Match(shared, same_extension=name_in_cell == name_in_path)


def _normal_path(name: str) -> str:
    # The apostrophe is the one that exports put before a name that a spreadsheet would run.
    return folded(name).removeprefix("'").replace("\\", "/")


def _stem(name: str) -> str:
    """Return a file's name without its folders, its image extension, or the suffix of ISIC's smaller copies."""
    file = _normal_path(name).rpartition("/")[2]
    stem, dot, extension = file.rpartition(".")
    if dot and extension in _EXTENSIONS:
        file = stem
    return file.removesuffix("_downsampled")


def _parts(name: str) -> list[str]:
    """Split a path into its folders and its stem."""
    folders = _normal_path(name).split("/")[:-1]
    return [folder for folder in folders if folder not in ("", ".")] + [_stem(name)]
