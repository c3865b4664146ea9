"""Matching what people type in a cell to files and words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection

_EXTENSIONS = {"jpg", "jpeg", "jfif", "png", "tif", "tiff", "bmp", "webp", "mpo", "heic", "heif", "dcm"}
_DECIMAL = re.compile(r"-?[0-9]{1,9}([.,]00?|([.,][0-9]+)?e[+-][0-9]{1,2})")


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()


def plain(text: str) -> str:
    """A word without its case, spacing and punctuation. Signs that tell classes apart, as in HER2+, stay."""
    return re.sub(r"[\s_'’]|(?<=\w)-(?=\w)|\.$", "", folded(text))


def without_decimals(text: str) -> str:
    """1.0, 1,00 and 1.00E+00 are all 1. Anything else stays as it is, 1,000 too."""
    if _DECIMAL.fullmatch(number := folded(text)) and (value := float(number.replace(",", "."))).is_integer():
        return str(int(value))
    return text


class FileNames:
    """Finds the files that a cell names: by a path from any level, with or without the extension."""

    def __init__(self, paths: Collection[str]) -> None:
        self._exact = set(paths)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_stem[_stem(path)].append(path)

    def find(self, cell: str) -> list[str]:
        """The best matches: more than one means that the cell is ambiguous."""
        if cell in self._exact:
            return [cell]
        if not (candidates := self._by_stem.get(_stem(cell) or "/")):
            return []
        if len(candidates) == 1 and "/" not in cell and "\\" not in cell:
            return candidates
        parts = _parts(cell)
        fits = {path: _fit(cell, parts, path) for path in candidates}
        best = max((fit for fit in fits.values() if fit), default=None)
        return [path for path, fit in fits.items() if fit and fit == best]


def _stem(name: str) -> str:
    # The apostrophe is the one that exports put before a name that a spreadsheet would run.
    file = folded(name).removeprefix("'").rpartition("/")[2].rpartition("\\")[2]
    stem, dot, extension = file.rpartition(".")
    return (stem if dot and extension in _EXTENSIONS else file).removesuffix("_downsampled")


def _parts(name: str) -> list[str]:
    folders = folded(name).removeprefix("'").replace("\\", "/").split("/")[:-1]
    return [*(folder for folder in folders if folder not in ("", ".")), _stem(name)]


def _fit(cell: str, parts: list[str], path: str) -> tuple[int, bool] | None:
    own = _parts(path)
    shared = min(len(own), len(parts))
    if own[-shared:] != parts[-shared:]:
        return None
    return shared, folded(cell).replace("\\", "/").rpartition("/")[2] == folded(path).rpartition("/")[2]
