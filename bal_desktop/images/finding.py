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

    Hidden files, system litter and studies are passed over. A subfolder that cannot be listed is returned like a file,
    so that it is reported as skipped. Raises `InputError` past MAX_FILES.
    """
    paths: list[str] = []
    visited: set[str] = set()
    waiting = [""]  # Relative folders that end in a slash, with "" for the root.
    while waiting:
        folder = waiting.pop()
        progress(Stage.IDENTIFYING, 0, 0)
        # Links are followed, but never round in a circle.
        real = os.path.realpath(root / folder)
        if real in visited:
            continue
        visited.add(real)
        try:
            with os.scandir(root / folder) as listing:
                entries = sorted((entry.name, entry.is_dir()) for entry in listing)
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
            if is_folder:
                waiting.append(f"{folder}{name}/")
            else:
                paths.append(folder + name)
        if len(paths) > MAX_FILES:
            raise InputError(f"{root} holds more than {MAX_FILES:,} files. Choose a smaller folder.")
    return sorted(paths)
