"""Run BAL Desktop from a clone, with nothing installed but Python.

python3 packaging/run.py [ARGS]    set up .venv/ on first use, then run bal-desktop ARGS
python3 packaging/run.py test      the same set-up, then lint, type-check and test
"""

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = str(PROGRAMS / "python")
# With any of these arguments, the program opens no window and so needs none of Qt's libraries.
WITHOUT_WINDOW = {
    "new",
    "add",
    "share",
    "doctor",
    "repair",
    "status",
    "export",
    "predict",
    "simulate",
    "-h",
    "--help",
    "--version",
}

# What Qt's wheel expects of a Linux system, with the Debian and Ubuntu package of each.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
TEST_PROGRAMS = {"Xvfb": "xvfb", "xdotool": "xdotool"}


def main(arguments: list[str]) -> int:
    """Set up whatever is missing, run the program or the checks, and return the exit status."""
    if sys.version_info < (3, 11):  # noqa: UP036  This file runs before anything has checked the version.
        sys.exit("BAL Desktop needs Python 3.11 or newer.")
    testing = arguments[:1] == ["test"]
    set_up_python("[test]" if testing else "")
    if sys.platform == "linux" and WITHOUT_WINDOW.isdisjoint(arguments):
        set_up_system(testing)
    if testing:
        return run_checks(arguments[1:])
    command = [str(PROGRAMS / "bal-desktop"), *arguments]
    if sys.platform != "win32":
        os.execv(command[0], command)
    return subprocess.call(command)


def set_up_python(extras: str) -> None:
    """Install the project with `extras` into .venv/, unless it is there for this folder and pyproject.toml."""
    stamp = ENVIRONMENT / "installed.txt"
    recipe = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() in (recipe + extras, recipe + "[test]"):
        return
    print("Setting up .venv/. The first time, this downloads PyTorch and Qt and takes some minutes.", file=sys.stderr)
    has_pip = shutil.which("pip", path=PROGRAMS)
    if not has_pip and not succeeds(sys.executable, "-m", "venv", str(ENVIRONMENT)):
        sys.exit("Could not create .venv/. On Debian and Ubuntu, first run: sudo apt-get install python3-venv")
    if not succeeds(PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"):
        sys.exit("Could not install the dependencies. Check the network and the free disk space, then run this again.")
    stamp.write_text(recipe + extras)


def set_up_system(testing: bool) -> None:
    """Install the missing Linux packages if we are root, or else say how to. Exit if Qt still lacks one."""
    missing = [package for library, package in QT_LIBRARIES.items() if not loads(library)]
    tools = []
    if testing:
        tools = [package for program, package in TEST_PROGRAMS.items() if not shutil.which(program)]
    if not missing and not tools:
        return
    install = ["apt-get", "install", "-y", "-qq", *missing, *tools]
    if os.geteuid() == 0 and shutil.which("apt-get"):
        succeeds("apt-get", "update", "-qq")
        if succeeds(*install):
            return
    print(f"Some system packages are missing. Install them with:\n  sudo {' '.join(install)}", file=sys.stderr)
    if missing:
        sys.exit(1)


def run_checks(pytest_arguments: list[str]) -> int:
    """Run every check, even after one has failed, and return the exit status."""
    checks = [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["mypy"],
        ["lint-imports"],
        ["pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", *pytest_arguments],
    ]
    failed = []
    for program, *arguments in checks:
        if subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT) != 0:
            failed.append(program)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


def loads(library: str) -> bool:
    """Tell whether a shared library can be loaded."""
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def succeeds(*command: str) -> bool:
    """Run a step of the set-up, and tell whether it succeeded."""
    # Standard output is left to the program, whose JSON a script may be reading.
    return subprocess.call(command, cwd=ROOT, stdout=sys.stderr) == 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
