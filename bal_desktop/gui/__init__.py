"""The window: the only package that imports Qt."""

import importlib
import os
import subprocess
import sys
from pathlib import Path


def launch(path: Path | None = None, *, demo: bool = False) -> int:
    if sys.platform == "win32":
        # A windowed program has no streams there, and libraries write to them regardless.
        for name in ("stdout", "stderr"):
            setattr(sys, name, getattr(sys, name) or Path(os.devnull).open("w"))  # noqa: SIM115
        # Torch's libraries are reported to fail when they load after Qt's.
        with subprocess.Popen([sys.executable, "-I", "-m", f"{__name__}.splash"], stdin=subprocess.PIPE):
            importlib.import_module("torch")
    from bal_desktop.gui.app.startup import run

    return run(path, demo)
