"""Keeping the catalogue true to the image folder."""

import os
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple, Self

from bal_desktop.core.near_duplicates import twin_job
from bal_desktop.core.state import State
from bal_desktop.errors import ImagesMissingError, InputError
from bal_desktop.images import ScanStep, identify, list_files, scan, signature
from bal_desktop.progress import Progress, Stage, silent
from bal_desktop.store.catalogue import FileRecord


@dataclass(frozen=True)
class ScanJob:
    """Touches no open study, so it can run on any thread."""

    root: Path
    more_roots: Sequence[str]
    known: Mapping[str, FileRecord]
    references: frozenset[str]
    seed: int

    @classmethod
    def of(cls, state: State) -> Self:
        if not state.image_folder.is_dir():
            state.image_folder = state.settings.image_folder(state.folder)
        references = frozenset(state.catalogue.waiting_references)
        return cls(
            state.image_folder, state.settings.more_images, dict(state.catalogue.files), references, state.settings.seed
        )

    def steps(self, progress: Progress = silent) -> Iterator[ScanStep]:
        paths = list_pool(self.root, self.more_roots, progress)
        # The first batch comes from the first files, so they are a fair sample, with references for its controls.
        random.Random(self.seed).shuffle(paths)
        references = [path for path in paths if path in self.references]
        others = [path for path in paths if path not in self.references]
        mixed = [path for path in chain.from_iterable(zip_longest(others, references)) if path]
        for step in scan(self.root, mixed, self.known):
            progress(Stage.IDENTIFYING, step.done, step.total)
            yield step


class Skipped(NamedTuple):
    path: str
    reason: str


class Folder(NamedTuple):
    """Identified images, in the pool or not."""

    root: Path
    hashes: dict[str, str]
    """By path."""
    skipped: list[Skipped]


def identify_folder(root: Path, progress: Progress = silent) -> Folder:
    folder = Folder(root, {}, [])
    for step in scan(root, list_images(root, progress), {}):
        progress(Stage.IDENTIFYING, step.done, step.total)
        folder.hashes.update({file.path: file.sha256 for file in step.found if file.sha256})
        folder.skipped.extend(Skipped(file.path, file.reason) for file in step.found if file.reason)
    return folder


def pool_folder(state: State) -> Folder:
    return Folder(state.image_folder, state.catalogue.hash_by_path(), [])


def list_pool(root: Path, more_roots: Sequence[str], progress: Progress = silent) -> list[str]:
    """Files in further folders go by their absolute paths, which stay as they are when joined to `root`."""
    if not (paths := list_files(root, progress)):
        raise folder_missing(root)
    others = (Path(folder, path) for folder in more_roots for path in list_files(Path(folder), progress))
    return paths + [file.as_posix() for file in others if not file.is_relative_to(root)]


def list_images(root: Path, progress: Progress) -> list[str]:
    """The folder's files, of which at least one is a readable image."""
    if not root.is_dir():
        raise InputError(f"There is no folder {root}. Check the path, and that its drive is connected.")
    paths = list_files(root, progress)
    if not paths:
        raise InputError(f"{root} is empty or cannot be read. Choose a folder with images in it or in its subfolders.")
    for path in paths:
        progress(Stage.IDENTIFYING, 0, 0)
        if (record := identify(root, path)).sha256:
            return paths
    raise InputError(f"{root} holds no readable image ({record.path}: {record.reason}). Choose a folder of images.")


def has_files(folder: Path) -> bool:
    """A share that is not connected often leaves an empty folder."""
    with suppress(OSError), os.scandir(folder) as entries:
        return any(entries)
    return False


def folder_missing(root: Path) -> ImagesMissingError:
    return ImagesMissingError(
        f"The image folder {root} is missing or empty. Reconnect its drive, or say where it is now. "
        "Every answer is safe."
    )


def rescan(state: State, progress: Progress = silent) -> None:
    # The answers can be read and exported without the images.
    with suppress(ImagesMissingError):
        for step in ScanJob.of(state).steps(progress):
            state.catalogue.update(step.found, step.gone)
    if job := twin_job(state.catalogue):
        state.catalogue.link_twins(*job.run())


def verify(state: State, image: int) -> bool:
    """Whether the image's file is as it was. If not, the catalogue is put right, and the caller should look again."""
    path = state.catalogue.path[image]
    current = signature(state.image_folder / path)
    if current == state.catalogue.files[path].signature:
        return True
    if current:
        state.catalogue.update([identify(state.image_folder, path)], [])
    else:
        paths = list_pool(state.image_folder, state.settings.more_images)
        # Files seldom go alone. Dropping them all at once saves meeting them one by one.
        state.catalogue.update([], [path, *state.catalogue.files.keys() - set(paths)])
        state.request_scan()
    return False
