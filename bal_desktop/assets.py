"""The files of the top-level resources folder, wherever the program is installed."""

from importlib.resources import files
from pathlib import Path


def asset(name: str) -> Path:
    """Return the path of a file in the resources folder."""
    return Path(str(files("bal_desktop.resources") / name))
