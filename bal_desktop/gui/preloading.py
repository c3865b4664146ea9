"""Loading large libraries so that the window does not notice."""

import ctypes
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path


def preload_study_libraries() -> None:
    """Import what an open study needs on the window's thread, and the welcome page does not. Call it on another."""
    import_module("bal_desktop.gui.app.workspace")  # It brings the plotting library.
    import_module("scipy.sparse.csgraph")  # The pool's groups are worked out with it.


def preload_torch() -> None:
    """On Linux, load torch's libraries before it is imported. A failure is left for the import to report.

    An import holds the interpreter, and so the window, while they load. A call into C does not.
    """
    if sys.platform == "linux":
        spec = find_spec("torch")
        if spec and spec.origin:
            libraries = Path(spec.origin).parent / "lib"
            dlopen = ctypes.CDLL(None).dlopen
            dlopen(bytes(libraries / "libtorch_global_deps.so"), os.RTLD_NOW | os.RTLD_GLOBAL)
            dlopen(bytes(libraries / "libtorch.so"), os.RTLD_NOW | os.RTLD_LOCAL)
