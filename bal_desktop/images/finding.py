"""Listing the files in a folder and its subfolders."""

import os
from pathlib import Path

from bal_desktop.errors import InputError
from bal_desktop.progress import Progress, Stage, silent
from bal_desktop.store.schema import FILE_NAME

MAX_FILES = 1_000_000
_LITTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "system volume information", "icon\r"}


def list_files(root: Path, progress: Progress = silent) -> list[str]:
    """List the files under `root` as sorted relative paths, with forward slashes.

    Hidden files, system litter and studies are passed over. A subfolder that cannot be listed, or a link that cannot
    be followed, is returned like a file, so that it is reported as skipped. Raises `InputError` past MAX_FILES.
    """
    paths: list[str] = []
    # A link to a folder above the root would lead round in a circle, and take in the root's neighbours on the way.
    visited = {str(parent) for parent in Path(os.path.realpath(root)).parents}
    waiting = [""]  # Relative folders that end in a slash, with "" for the root.
    links: list[str] = []  # They come last, so that a folder which is also linked to goes by its own name.
    while waiting or links:
        folder = (waiting or links).pop()
        progress(Stage.IDENTIFYING, 0, 0)
        real = os.path.realpath(root / folder)
        if real in visited:
            continue
        visited.add(real)
        try:
            with os.scandir(root / folder) as listing:
                entries = sorted((entry.name, _is_folder(entry)) for entry in listing)
        except OSError:
            if folder:
                paths.append(folder.rstrip("/"))
            continue
        holds_a_study = (FILE_NAME, False) in entries
        if folder and holds_a_study:
            continue
        for name, is_folder in entries:
            if name.startswith(".") or name.lower() in _LITTER:
                continue
            if not is_folder:
                paths.append(folder + name)
            elif Path(os.path.realpath(root / folder / name)) == Path(real, name):
                waiting.append(f"{folder}{name}/")
            else:
                links.append(f"{folder}{name}/")
        if len(paths) > MAX_FILES:
            raise InputError(f"{root} holds more than {MAX_FILES:,} files. Choose a smaller folder.")
    return sorted(paths)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link that loops, or leads into a private folder.
        return False
