"""The window: the only package that imports Qt."""

import importlib
import sys
from pathlib import Path


def launch(path: Path | None = None, *, demo: bool = False) -> int:
    if sys.platform == "win32":
        # There, torch's libraries are reported to fail when they load after Qt's.
        importlib.import_module("torch")
    from bal_desktop.gui.app import run

    return run(path, demo)
