"""Loading torch's large libraries so that the window does not notice."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path


def preload_torch() -> None:
    """An import holds the interpreter while they load, but a call into C does not. A failure is left to the import."""
    if sys.platform == "linux" and (spec := find_spec("torch")) and spec.origin:
        for name, scope in (("libtorch_global_deps.so", os.RTLD_GLOBAL), ("libtorch.so", os.RTLD_LOCAL)):
            ctypes.CDLL(None).dlopen(bytes(Path(spec.origin).parent / "lib" / name), os.RTLD_NOW | scope)
