"""Writing files and folders so that they appear whole or not at all."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bal_desktop.errors import InputError, StorageError

MANIFEST = ".bal-desktop-export"
"""The file that lists what an exported folder held, so that a later export replaces nothing else."""
ANONYMOUS_KINDS = ("package", "sent")


def write_whole(path: Path, content: bytes) -> None:
    """Write `content` to a file, replacing any earlier one in a single step. Raise `StorageError` on failure."""
    with whole_file(path) as file:
        file.write(content)


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Open a draft for writing, which is synced to disk and takes the place of `path` if the block ends normally.

    Any `OSError`, also from within the block, becomes a `StorageError`.
    """
    with _draft_of(path) as draft:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


@contextmanager
def whole_folder(path: Path, kind: str) -> Iterator[Path]:
    """Provide a draft folder to fill, which takes the place of `path` if the block ends normally.

    `kind` names the export, and `check_folder` says what it may replace. Any `OSError` becomes a `StorageError`.
    """
    check_folder(path, kind)
    with _draft_of(path) as draft, _draft_of(path) as earlier:
        draft.mkdir()
        yield draft
        manifest = json.dumps([kind, _files_in(draft)])
        (draft / MANIFEST).write_text(manifest, "utf-8")
        # Something may have been put in the folder while the draft was written.
        check_folder(path, kind)
        if path.exists():
            path.rename(earlier)  # As a draft, it is deleted afterwards.
        draft.rename(path)


def check_folder(path: Path, kind: str) -> None:
    """Raise `InputError` unless `path` is new, empty, or an earlier export of this kind to which nothing was added."""
    if not path.exists():
        return
    if path.is_dir() and not any(path.iterdir()):
        return
    with suppress(OSError, ValueError, TypeError):
        earlier_kind, files = json.loads((path / MANIFEST).read_bytes())
        if earlier_kind == kind and set(_files_in(path)) <= {*files, MANIFEST}:
            return
    raise InputError(f"{path} already holds other things. Choose a new or empty folder.")


def check_not_in_anonymous_folder(path: Path) -> None:
    """Raise `InputError` if `path` lies in a package or a sent folder, which leave the clinic as naming nobody."""
    for folder in path.parents:
        with suppress(OSError, json.JSONDecodeError, LookupError):
            if json.loads((folder / MANIFEST).read_bytes())[0] in ANONYMOUS_KINDS:
                raise InputError(
                    f"{folder} is meant to leave the clinic, so nothing is saved in it. Choose another place."
                )


def _files_in(folder: Path) -> list[str]:
    return [file.relative_to(folder).as_posix() for file in folder.rglob("*") if not file.is_dir()]


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """Provide an unused hidden path beside `path`, and delete whatever is left there afterwards."""
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
    except OSError as error:
        raise StorageError(
            f"Could not write {path}: {error.strerror}. Close it in other programs, free some space or choose "
            "another place."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()
