"""The files that a table can name, and what is known of their content and their ids."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bal_desktop.lesion_ids import Lesion
from bal_desktop.progress import Progress, Stage, silent

SAMPLE_BYTES = 4096


@dataclass(frozen=True)
class ImageFiles:
    """The files of a study or of a folder. One that no scan has identified is read only if a table needs that."""

    root: Path
    paths: Collection[str]
    """Each is relative to `root`, or absolute if it lies in one of `more_roots`."""
    more_roots: Sequence[Path] = ()
    image_by_path: Mapping[str, int] = field(default_factory=dict)
    """The image of each file that has been identified."""
    image_by_hash: Mapping[str, int] = field(default_factory=dict)
    lesions: Mapping[str, Lesion] = field(default_factory=dict)
    groups: Mapping[str, str] = field(default_factory=dict)
    """Each file's patient or other group."""
    progress: Progress = silent
    _hashes: dict[str, str] = field(default_factory=dict)

    def place_of(self, path: str) -> tuple[Path, str]:
        """Return the image folder that holds a file, and the file's path within it."""
        for root in self.more_roots:
            prefix = root.as_posix() + "/"
            if path.startswith(prefix):
                return root, path.removeprefix(prefix)
        return self.root, path

    def path_of(self, file: Path) -> str | None:
        """Return the path by which a file goes, or None if it lies in none of the image folders."""
        if file.is_relative_to(self.root):
            return file.relative_to(self.root).as_posix()
        return file.as_posix() if any(file.is_relative_to(root) for root in self.more_roots) else None

    def hash_of(self, path: str) -> str:
        """Read a file once, and return its SHA-256, or "" if it cannot be read."""
        if path not in self._hashes:
            self.progress(Stage.IDENTIFYING, len(self._hashes), len(self.paths))
            self._hashes[path] = file_hash(self.root / path)
        return self._hashes[path]

    def copies_among(self, paths: Collection[str]) -> list[list[str]]:
        """Return the sets of two or more of these files that hold one image."""
        if all(path in self.image_by_path for path in paths):
            return _alike([paths], self.image_by_path.get)
        # Each test costs more than the one before, and leaves few files for the next.
        same_size = _alike([paths], self._size_of)
        same_middle = _alike(same_size, self._middle_of)
        return _alike(same_middle, self.hash_of)

    def are_copies(self, paths: Sequence[str]) -> bool:
        """Return whether two or more files all hold one image."""
        return bool(self.copies_among(paths[:2])) and self.copies_among(paths) == [list(paths)]

    def _size_of(self, path: str) -> int | None:
        try:
            return (self.root / path).stat().st_size
        except OSError:
            return None

    def _middle_of(self, path: str) -> int | None:
        self.progress(Stage.IDENTIFYING, 0, 0)
        try:
            with (self.root / path).open("rb") as file:
                file.seek(file.seek(0, os.SEEK_END) // 2)
                return hash(file.read(SAMPLE_BYTES))
        except OSError:
            return None


class FilesByContent:
    """Finds files by their SHA-256, among some of the `files`."""

    def __init__(self, files: ImageFiles, paths: Collection[str]) -> None:
        self._files = files
        self._by_image: dict[int | None, list[str]] = defaultdict(list)
        for path in paths:
            self._by_image[files.image_by_path.get(path)].append(path)
        self._unread = self._by_image.pop(None, [])
        self._by_hash: dict[str, list[str]] = defaultdict(list)

    def find(self, sha256: str, likely: Sequence[str]) -> list[str]:
        """Return the files with that content. All others are read only if none of the `likely` ones has it."""
        files = self._files
        if sha256 in files.image_by_hash:
            return self._by_image.get(files.image_by_hash[sha256], [])
        if self._unread:
            fitting = [path for path in likely if files.hash_of(path) == sha256]
            if fitting:
                return fitting
            while self._unread:
                path = self._unread.pop()
                self._by_hash[files.hash_of(path)].append(path)
        return self._by_hash.get(sha256, [])


def file_hash(file: Path) -> str:
    """Return a file's SHA-256, or "" if it cannot be read."""
    try:
        if not file.is_file():
            return ""
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError:
        return ""


def _alike(sets: Iterable[Iterable[str]], key: Callable[[str], Hashable]) -> list[list[str]]:
    """Split each set of paths by a key, and keep the parts of two or more. None and "" are like nothing."""
    parts = []
    for paths in sets:
        by_key = defaultdict(list)
        for path in paths:
            by_key[key(path)].append(path)
        parts += [part for value, part in by_key.items() if value not in (None, "") and len(part) > 1]
    return parts
