"""Files that appear whole or not at all."""

import os
import uuid
from pathlib import Path

from bal_desktop.errors import StorageError


def write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(
            f"Could not write {path}: {error.strerror}. Close it in other programs, free some space or choose "
            "another place."
        ) from error
