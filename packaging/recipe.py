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
"""Qt needs these, and many desktops lack one of them."""
WHEEL_PLATFORMS = {
    "linux-64": "x86_64-manylinux_2_34",
    "win-64": "x86_64-pc-windows-msvc",
    "osx-arm64": "aarch64-apple-darwin",
}
# The solvers would otherwise ask this computer, not the user's, what it can run.
OLDEST_SYSTEMS = {"CONDA_OVERRIDE_GLIBC": "2.34", "CONDA_OVERRIDE_OSX": "14.0", "MACOSX_DEPLOYMENT_TARGET": "14.0"}


class Target(NamedTuple):
    """A system that an installer is built for. `platform` is conda's name for it."""

    platform: str
    cuda: bool = False

    @property
    def name(self) -> str:
        """The name on the command line and in the installer's file name."""
        return f"{self.platform}-cuda" if self.cuda else self.platform

    def lock_file(self, kind: str) -> Path:
        """Return the file that pins the packages of one kind, "conda" or "wheels"."""
        # Windows has one for both builds: its CUDA torch is the same version from PyTorch's own index.
        name = self.platform if self.platform == "win-64" else self.name
        return LOCKS / f"{name}-{kind}.txt"

    def micromamba(self, *arguments: str | Path) -> str:
        """Run micromamba on conda-forge for this target, and return its JSON output."""
        options = ["--yes", "--json", "--override-channels", "--channel", "conda-forge", "--platform", self.platform]
        return output_of("micromamba", *arguments, *options)

    def uv_pip(self, *arguments: str | Path) -> str:
        """Run `uv pip` on this target's wheels, and return its output."""
        options = [f"--python-platform={WHEEL_PLATFORMS[self.platform]}", f"--python-version={PYTHON}"]
        if self.name == "win-64-cuda":
            options.append(f"--torch-backend={WINDOWS_CUDA}")
        return output_of("uv", "pip", *arguments, *options, "--only-binary=:all:", "--python", sys.executable)


TARGETS = {
    "linux-64": Target("linux-64"),
    "win-64": Target("win-64"),
    "osx-arm64": Target("osx-arm64"),
    "linux-64-cuda": Target("linux-64", cuda=True),
    "win-64-cuda": Target("win-64", cuda=True),
}


def output_of(*command: str | Path) -> str:
    """Run a command as if on the oldest supported system, and return its output. Exit if it fails."""
    done = subprocess.run(command, env=os.environ | OLDEST_SYSTEMS, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed.\n{done.stdout[-2000:]}")
    return done.stdout


def lock(target: Target) -> None:
    """Solve the conda packages and the wheels of a target again, and write its two lock files."""
    torch_from_conda = target.name == "linux-64"
    wanted = [f"python={PYTHON}"]
    if target.platform == "linux-64":
        wanted += X11_PACKAGES
    if torch_from_conda:
        wanted += ["pytorch=*=cpu_mkl*", "torchvision"]

    with tempfile.TemporaryDirectory() as scratch:
        solved = json.loads(target.micromamba("create", "--dry-run", "--prefix", Path(scratch, "none"), *wanted))
        packages = {package["name"]: package for package in solved["actions"]["LINK"]}
        from_conda = []
        if torch_from_conda:
            # A name such as _openmp_mutex is not valid for a wheel.
            from_conda = ["torch", *(name for name in packages if name[0].isalpha())]
            from_conda.remove("pillow")  # torchvision brings conda-forge's, which reads no AVIF.

        constraints = Path(scratch, "constraints.txt")
        constraints.write_text("\n".join(TORCH_WHEELS))
        excludes = Path(scratch, "excludes.txt")
        excludes.write_text("\n".join(from_conda))
        limits: list[str | Path] = ["--constraints", constraints, "--excludes", excludes]
        wheels = target.uv_pip("compile", ROOT / "pyproject.toml", *limits, "--no-header", "--no-annotate")

    pins = [f"{name}={package['version']}={package['build']}\n" for name, package in sorted(packages.items())]
    target.lock_file("conda").write_text("".join(pins))
    target.lock_file("wheels").write_text(wheels)


if __name__ == "__main__":
    for target in TARGETS.values():
        if target.name != "win-64-cuda":  # It shares the lock files of win-64.
            lock(target)
