"""The files of the top-level resources folder, wherever the program is installed."""

from importlib.resources import files
from pathlib import Path


def asset(name: str) -> Path:
    return Path(str(files("bal_desktop.resources") / name))
