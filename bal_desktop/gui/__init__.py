"""The window. This is the only package that imports Qt."""

import importlib
import os
import subprocess
import sys
from pathlib import Path


def launch(path: Path | None = None, *, demo: bool = False) -> int:
    """Show the window until it is closed, and return the exit status.

    Args:
        path: A study to open, or a folder of images to start one from.
        demo: Start a practice study instead.
    """
    if sys.platform == "win32":
        _provide_streams()
        _load_torch_behind_splash()
    from bal_desktop.gui.app.startup import run

    return run(path, demo=demo)


def _provide_streams() -> None:
    """Give the program somewhere to write. On Windows it has no streams, and libraries write to them regardless."""
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115


def _load_torch_behind_splash() -> None:
    """Load torch before Qt, as on Windows its libraries are reported to fail when they load after Qt's."""
    with subprocess.Popen([sys.executable, "-I", "-m", f"{__name__}.splash"], stdin=subprocess.PIPE):
        importlib.import_module("torch")
