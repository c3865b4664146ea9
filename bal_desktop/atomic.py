"""Files and folders that appear whole or not at all."""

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
"""Lists what an exported folder held, so that a later export replaces nothing else."""


def write_whole(path: Path, content: bytes) -> None:
    with whole_file(path) as file:
        file.write(content)


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    with _draft_of(path) as draft:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


@contextmanager
def whole_folder(path: Path, kind: str) -> Iterator[Path]:
    check_folder(path, kind)
    with _draft_of(path) as draft, _draft_of(path) as earlier:
        draft.mkdir()
        yield draft
        (draft / MANIFEST).write_text(json.dumps([kind, _files_in(draft)]), "utf-8")
        check_folder(path, kind)
        if path.exists():
            path.rename(earlier)
        draft.rename(path)


def check_folder(path: Path, kind: str) -> None:
    """It must be new, empty, or an earlier export of this kind to which nothing was added."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    with suppress(OSError, ValueError, TypeError):
        earlier_kind, files = json.loads((path / MANIFEST).read_bytes())
        if earlier_kind == kind and set(_files_in(path)) <= {*files, MANIFEST}:
            return
    raise InputError(f"{path} already holds other things. Choose a new or empty folder.")


def _files_in(folder: Path) -> list[str]:
    return [file.relative_to(folder).as_posix() for file in folder.rglob("*") if not file.is_dir()]


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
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
