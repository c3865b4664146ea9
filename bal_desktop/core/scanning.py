"""Finding and identifying the files of the pool, or of any other folder."""

import os
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from bal_desktop.core.state import State
from bal_desktop.errors import ImagesMissingError, InputError
from bal_desktop.images import ScanStep, identify, list_files, scan
from bal_desktop.progress import Progress, Stage, silent
from bal_desktop.store.catalogue import FactKind, FileRecord


class PoolScan:
    """One pass over a study's image folders, a step at a time. It touches no open study, so any thread can run it."""

    def __init__(self, state: State) -> None:
        self.image_folder = state.image_folder
        """After the first step, where the folder was found."""
        self._study_folder = state.folder
        self._settings = state.settings
        self._known = dict(state.catalogue.files)
        self._references = frozenset(state.catalogue.waiting_references)
        self._lesions = {
            path: value
            for path, facts in state.catalogue.waiting_facts.items()
            for kind, value in facts
            if kind == FactKind.LESION
        }
        """The lesion of each file that has yet to be identified."""
        self._steps: Iterator[ScanStep] | None = None

    def next_step(self, progress: Progress) -> ScanStep | None:
        """Return the next findings, or None at the end. Raise `ImagesMissingError` if the folder is gone."""
        if self._steps is None:
            if not self.image_folder.is_dir():
                self.image_folder = self._settings.image_folder(self._study_folder)
            paths = self._in_fair_order(self._list(progress))
            self._steps = self._in_whole_cases(scan(self.image_folder, paths, self._known))
        step = next(self._steps, None)
        if step:
            progress(Stage.IDENTIFYING, step.done, step.total)
        return step

    def _list(self, progress: Progress) -> list[str]:
        paths = list_pool(self.image_folder, self._settings.more_folders(self.image_folder), progress)
        if not paths:
            raise folder_missing(self.image_folder)
        return paths

    def _in_fair_order(self, paths: list[str]) -> list[str]:
        """Order files so that the first ones, which the first batch comes from, are a fair sample with references.

        The views of a lesion follow each other.
        """
        random.Random(self._settings.seed).shuffle(paths)
        cases: dict[tuple[str, str], list[str]] = defaultdict(list)
        for path in paths:
            cases[("lesion", self._lesions[path]) if path in self._lesions else ("file", path)].append(path)
        references = [views for views in cases.values() if not self._references.isdisjoint(views)]
        others = [views for views in cases.values() if self._references.isdisjoint(views)]
        in_turn = chain.from_iterable(zip_longest(others, references, fillvalue=[]))
        return [path for views in in_turn for path in views]

    def _in_whole_cases(self, steps: Iterator[ScanStep]) -> Iterator[ScanStep]:
        """Keep a step from ending within a lesion, which would then be asked without some of its views."""
        unfound = Counter(self._lesions.values())
        held: list[FileRecord] = []
        for step in steps:
            unfound.subtract(self._lesions.get(record.path, "") for record in step.found)
            found = [*held, *step.found]
            last = self._lesions.get(found[-1].path) if found and step.done < step.total else None
            held = [record for record in found if last and unfound[last] > 0 and self._lesions.get(record.path) == last]
            yield step._replace(found=tuple(found[: len(found) - len(held)]))


def list_pool(first_folder: Path, more_folders: Sequence[Path], progress: Progress) -> list[str]:
    """List the files of a study's folders, or none if the first has none.

    Those of further folders go by absolute paths, which stay so when joined to the first.
    """
    paths = list_files(first_folder, progress)
    for folder in more_folders if paths else ():
        files = (folder / path for path in list_files(folder, progress))
        paths += [file.as_posix() for file in files if not file.is_relative_to(first_folder)]
    return paths


class Skipped(NamedTuple):
    """A file that holds no usable image."""

    path: str
    reason: str


class Folder(NamedTuple):
    """Identified images, in the pool or not."""

    root: Path
    hashes: dict[str, str]
    """Each file's hash, by path."""
    skipped: list[Skipped]


def identify_folder(root: Path, progress: Progress = silent) -> Folder:
    """Identify every file of a folder that is not a study's pool."""
    files, skipped = identify_files(root, progress)
    return Folder(root, {file.path: file.sha256 for file in files if file.sha256}, skipped)


def identify_files(root: Path, progress: Progress) -> tuple[list[FileRecord], list[Skipped]]:
    """Return the records of a folder's images, and its other files."""
    files: list[FileRecord] = []
    skipped: list[Skipped] = []
    for step in scan(root, list_images(root, progress), known={}):
        progress(Stage.IDENTIFYING, step.done, step.total)
        files += [file for file in step.found if file.sha256]
        skipped += [Skipped(file.path, file.reason) for file in step.found if file.reason]
    return files, skipped


def pool_folder(state: State) -> Folder:
    """Return the pool's files as the catalogue knows them."""
    return Folder(state.image_folder, state.catalogue.hash_by_path(), skipped=[])


def list_images(root: Path, progress: Progress = silent) -> list[str]:
    """List a folder's files, or raise `InputError` unless at least one is a readable image."""
    if not root.is_dir():
        raise InputError(f"There is no folder {root}. Check the path, and that its drive is connected.")
    paths = list_files(root, progress)
    if not paths:
        raise InputError(f"{root} is empty or cannot be read. Choose a folder with images in it or in its subfolders.")
    for path in paths:
        progress(Stage.IDENTIFYING, 0, 0)
        record = identify(root, path)
        if record.sha256:
            return paths
    raise InputError(f"{root} holds no readable image ({record.path}: {record.reason}). Choose a folder of images.")


def has_files(folder: Path) -> bool:
    """Return whether a folder is there and not empty. A share that is not connected often leaves an empty one."""
    with suppress(OSError), os.scandir(folder) as entries:
        return any(entries)
    return False


def folder_missing(root: Path) -> ImagesMissingError:
    """Return the error for an image folder that is gone."""
    return ImagesMissingError(
        f"The image folder {root} is missing or empty. Reconnect its drive, or say where it is now. "
        "Every answer is safe."
    )
