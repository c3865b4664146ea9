"""One writer a study. The operating system holds the lock, so it ends with its process.

A network share may not pass locks on, so a note beside the lock names the computer that has the study open.
"""

import getpass
import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from bal_desktop.atomic import write_whole
from bal_desktop.errors import OpenElsewhereError, StorageError, StudyInUseError
from bal_desktop.store.access import inherit_permissions


@contextmanager
def lock_study(folder: Path, *, take_over: bool = False) -> Iterator[None]:
    """Hold the study's lock, or raise `StudyInUseError`. `take_over` takes it from another computer."""
    lock_file = folder / "study.lock"
    note = folder / "study.holder"
    computer, login = _holder(note)
    lock = filelock.FileLock(lock_file, thread_local=False)
    try:
        if computer not in ("", socket.gethostname()):
            if not take_over:
                raise OpenElsewhereError(
                    f"The study {folder.name} was opened by {login} on the computer {computer}, and has not been "
                    "closed there. If nobody is working in it, take it over.",
                    hint="bal-desktop repair --take-over",
                )
            lock_file.unlink(missing_ok=True)
        lock.acquire(blocking=False)
    except filelock.Timeout:
        whose = f" of {login}" if login else ""
        raise StudyInUseError(
            f"The study {folder.name} is already open in another window or program{whose}. "
            "Close it there, then try again."
        ) from None
    except OSError as error:
        raise StorageError(
            f"The study's folder cannot be written to: {error.strerror}. Check its permissions, or copy it elsewhere."
        ) from error
    try:
        with suppress(StorageError, OSError, KeyError):
            write_whole(note, json.dumps([socket.gethostname(), getpass.getuser()]).encode())
        for file in (lock_file, note):
            inherit_permissions(file)
        yield
    finally:
        with suppress(OSError):
            if _holder(note)[0] == socket.gethostname():
                note.unlink()
        lock.release()


def _holder(note: Path) -> tuple[str, str]:
    try:
        computer, login = json.loads(note.read_bytes())
    except (OSError, ValueError, TypeError):
        return "", ""
    return str(computer), str(login)
