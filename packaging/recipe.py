"""What goes into the installers. `python packaging/recipe.py` locks it again, after a change to the dependencies.

Python comes from conda-forge, whose builds can be moved to any folder. All else is wheels, except torch for the Linux
CPU build, as the wheel for Linux holds CUDA. Needs micromamba and uv.
"""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
LOCKS = ROOT / "packaging" / "locks"
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
PYTHON = "3.12"
TORCH_WHEELS = ("torch==2.14.1", "torchvision==0.29.1")
WINDOWS_CUDA = "cu130"
X11_PACKAGES = ("libxkbcommon", "xcb-util-cursor", "xcb-util-keysyms", "xcb-util-wm")
"""Qt needs them, and many desktops lack one."""
WHEEL_PLATFORMS = {
    "linux-64": "x86_64-manylinux_2_34",
    "win-64": "x86_64-pc-windows-msvc",
    "osx-arm64": "aarch64-apple-darwin",
}
# The solvers would otherwise ask this computer, not the user's, what it can run.
OLDEST_SYSTEMS = {"CONDA_OVERRIDE_GLIBC": "2.34", "CONDA_OVERRIDE_OSX": "14.0", "MACOSX_DEPLOYMENT_TARGET": "14.0"}


class Target(NamedTuple):
    platform: str
    cuda: bool = False

    @property
    def name(self) -> str:
        return f"{self.platform}-cuda" if self.cuda else self.platform

    def lock_file(self, kind: str) -> Path:
        """Windows has one for both builds: its CUDA torch is the same version from PyTorch's own index."""
        return LOCKS / f"{self.platform if self.platform == 'win-64' else self.name}-{kind}.txt"

    def micromamba(self, *arguments: str | Path) -> str:
        options = "--yes", "--json", "--override-channels", "--channel", "conda-forge", "--platform", self.platform
        return output_of("micromamba", *arguments, *options)

    def uv_pip(self, *arguments: str | Path) -> str:
        options = f"--python-platform={WHEEL_PLATFORMS[self.platform]}", f"--python-version={PYTHON}"
        backend = [f"--torch-backend={WINDOWS_CUDA}"] * (self.name == "win-64-cuda")
        return output_of("uv", "pip", *arguments, *options, *backend, "--only-binary=:all:", "--python", sys.executable)


TARGETS = {
    target.name: target
    for target in (*map(Target, WHEEL_PLATFORMS), Target("linux-64", cuda=True), Target("win-64", cuda=True))
}


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, env=os.environ | OLDEST_SYSTEMS, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed.\n{done.stdout[-2000:]}")
    return done.stdout


def lock(target: Target) -> None:
    torch_from_conda = target.name == "linux-64"
    wanted = [f"python={PYTHON}", *X11_PACKAGES * (target.platform == "linux-64")]
    wanted += ["pytorch=*=cpu_mkl*", "torchvision"] * torch_from_conda
    with tempfile.TemporaryDirectory() as scratch:
        solved = json.loads(target.micromamba("create", "--dry-run", "--prefix", Path(scratch, "none"), *wanted))
        packages = {package["name"]: package for package in solved["actions"]["LINK"]}
        pins, absent = Path(scratch, "pins.txt"), Path(scratch, "absent.txt")
        pins.write_text("\n".join(TORCH_WHEELS))
        absent.write_text("\n".join(["torch", *(name for name in packages if name[0].isalpha())] * torch_from_conda))
        wheels = target.uv_pip(
            "compile",
            ROOT / "pyproject.toml",
            "--constraints",
            pins,
            "--excludes",
            absent,
            "--no-header",
            "--no-annotate",
        )
    pinned = (f"{name}={own['version']}={own['build']}\n" for name, own in sorted(packages.items()))
    target.lock_file("conda").write_text("".join(pinned))
    target.lock_file("wheels").write_text(wheels)


if __name__ == "__main__":
    for target in TARGETS.values():
        if target.name != "win-64-cuda":
            lock(target)
