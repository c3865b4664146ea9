"""Paths as users give them."""

import os
from pathlib import Path

PathLike = str | os.PathLike[str]


def absolute(path: PathLike) -> Path:
    """Expand `~` and resolve links, so that the path holds wherever the program later runs."""
    return Path(path).expanduser().resolve()
