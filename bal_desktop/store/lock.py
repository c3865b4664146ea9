"""One writer a study. The operating system holds the lock, so it ends with its process."""

import socket
from contextlib import suppress
from pathlib import Path

import filelock

from bal_desktop.errors import StorageError, StudyInUseError


def lock_study(folder: Path) -> filelock.BaseFileLock:
    lock = filelock.FileLock(folder / "study.lock", thread_local=False)
    holder_file = folder / "study.holder"
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        place = ""
        with suppress(OSError, ValueError):
            place = f" on the computer {holder_file.read_text('utf-8')}"
        raise StudyInUseError(
            f"The study {folder.name} is already open in another window or program{place}. "
            "Close it there, then try again."
        ) from None
    except OSError as error:
        raise StorageError(
            f"The study's folder cannot be written to: {error.strerror}. Check its permissions, or copy it elsewhere."
        ) from error
    with suppress(OSError):
        holder_file.write_text(socket.gethostname(), "utf-8")
    return lock
