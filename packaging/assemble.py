"""Assembling one folder with Python, the libraries, the program, the weights and their licences."""

import json
import shutil
import sys
from importlib.metadata import Distribution, distributions
from pathlib import Path

from recipe import PYTHON, ROOT, Target, output_of

from bal_desktop.learners import weights
from bal_desktop.preferences import BUNDLED_WEIGHTS
from bal_desktop.progress import silent

# What is deleted again, as patterns within the program's folder and within its site-packages.
NOT_NEEDED = [
    "include",
    "man",
    "share/man",
    "share/doc",
    "share/info",
    "lib/cmake",
    "lib/pkgconfig",
    "Library/include",
    "libs",
    "lib/tcl*",
    "lib/tk*",
    "lib/libtcl*",
    "lib/libtk*",
    "lib/*.a",
    "Library/lib",
    "*.pdb",
    "DLLs/*.pdb",
    "Scripts",
    "lib/libmkl_scalapack*",
    "lib/libmkl_blacs*",
    "lib/libmkl_cdft*",
    "lib/libmkl_tbb*",
    "lib/libmkl_pgi*",
    "conda-meta",
    "**/__pycache__",
]
NOT_NEEDED_AMONG_LIBRARIES = [
    "bin",
    "pip",
    "pip-*",
    "torch/include",
    "torch/test",
    "torch/lib/*.lib",
    "scipy/**/tests",
    "sklearn/**/tests",
    "PySide6/Qt/qml",
    "PySide6/qml",
    "PySide6/**/translations",
    "PySide6/**/metatypes",
    "PySide6/include",
    "PySide6/**/*Qml*",
    "PySide6/**/*Quick*",
    "PySide6/**/*Designer*",
    "PySide6/qml*",
    "PySide6/Qt/libexec",
    "numpy/**/tests",
    "pyqtgraph/examples",
    "pydicom/data/test_files",
    "bal_desktop-*/direct_url.json",
]
X11_LIBRARIES = (
    "xkbcommon",
    "xkbcommon-x11",
    "xcb-cursor",
    "xcb-icccm",
    "xcb-image",
    "xcb-keysyms",
    "xcb-render-util",
    "xcb-util",
    "xcb-xkb",
)
# Qt's wheel and the weights come without their licences' texts. These are the texts' opening words.
MISSING_LICENCES = {
    "LGPL-3.0": "GNU LESSER GENERAL PUBLIC LICENSE Version 3",
    "GPL-3.0": "GNU GENERAL PUBLIC LICENSE Version 3",
    "Apache-2.0": "Apache License Version 2.0",
}
MIN_LICENCE_LENGTH = 7000
"""A shorter text with a licence's title is only a notice of it."""


def libraries_in(program: Path, target: Target) -> Path:
    """Return the site-packages folder of an assembled program."""
    standard_library = "Lib" if target.platform == "win-64" else f"lib/python{PYTHON}"
    return program / standard_library / "site-packages"


def assemble(target: Target, program: Path) -> None:
    """Create the folder `program` with everything that the installer for `target` carries."""
    libraries = libraries_in(program, target)
    target.micromamba("create", "--no-pyc", "--always-copy", "--prefix", program, "--file", target.lock_file("conda"))
    wheels = _build_own_wheel(program.with_name("source"))
    # Pillow's wheel replaces conda-forge's build, even of the same version.
    packages = [f"--requirements={target.lock_file('wheels')}", "--reinstall-package=pillow", *wheels]
    target.uv_pip("install", "--quiet", "--no-deps", "--link-mode=copy", "--target", libraries, *packages)

    if not (libraries / "bal_desktop" / "docs" / "labelling.md").is_file():
        sys.exit("The program's wheel lacks the manual. See package-data in pyproject.toml.")

    (program / BUNDLED_WEIGHTS).mkdir(parents=True)
    shutil.copyfile(weights.find_weights(silent), program / BUNDLED_WEIGHTS / weights.FILE)
    _gather_licences(program, libraries)
    _delete(program, NOT_NEEDED)
    _delete(libraries, NOT_NEEDED_AMONG_LIBRARIES)
    if target.platform == "linux-64":
        for name in X11_LIBRARIES:
            # Qt looks for them beside its own.
            library = min((program / "lib").glob(f"lib{name}.so.*"))
            shutil.copyfile(library, libraries / "PySide6" / "Qt" / "lib" / library.name)


def _build_own_wheel(source: Path) -> list[str]:
    """Build the program from a clean copy of the repository in `source`, and list the wheels that result."""
    ignore = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, source, ignore=ignore)
    output_of("uv", "build", "--quiet", "--wheel", "--python", sys.executable, source, "--out-dir", source / "dist")
    return [str(wheel) for wheel in (source / "dist").glob("*.whl")]


def _delete(folder: Path, patterns: list[str]) -> None:
    paths = [path for pattern in patterns for path in folder.glob(pattern)]
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _gather_licences(program: Path, libraries: Path) -> None:
    """Fill the program's licences folder with every package's texts, and a notice that lists the packages."""
    folder = program / "licences"
    notices = {}
    for file in (program / "conda-meta").glob("*.json"):
        package = json.loads(file.read_bytes())
        notices[package["name"]] = f"{package['version']}: {package.get('license', 'see its folder')}"
        own_licences = Path(package["extracted_package_dir"], "info", "licenses")
        if own_licences.is_dir():
            shutil.copytree(own_licences, folder / package["name"])
    for wheel in distributions(path=[str(libraries)]):
        is_from_conda = wheel.name in notices and wheel.read_text("INSTALLER") != "uv"
        if not is_from_conda:
            notices[wheel.name] = f"{wheel.version}: {_licence_name(wheel)}"
        _copy_licence_files(wheel, folder / wheel.name)

    texts = {file.read_text("utf-8", "replace") for file in folder.rglob("*") if file.is_file()}
    for name, title in MISSING_LICENCES.items():
        (folder / f"{name}.txt").write_text(_licence_text(name, title, texts), "utf-8")

    preamble = (ROOT / "packaging" / "notice.txt").read_text("utf-8")
    lines = [f"{name} {notices[name]}\n" for name in sorted(notices, key=str.lower)]
    (folder / "NOTICE.txt").write_text(preamble + "".join(lines), "utf-8")


def _licence_name(wheel: Distribution) -> str:
    metadata = wheel.metadata.json
    stated = str(metadata.get("license_expression") or metadata.get("license", ""))
    # Some wheels put the whole text there.
    first_line = stated.partition("\n")[0]
    return first_line[:80] or "see its folder"


def _copy_licence_files(wheel: Distribution, folder: Path) -> None:
    for path in wheel.files or ():
        is_licence = path.name.upper().startswith(("LICEN", "COPYING", "NOTICE", "PATENTS"))
        # imagecodecs keeps those of the decoders that it carries within its package.
        in_usual_place = path.parts[0].endswith("-info") or path.parent.name == "licenses"
        if is_licence and in_usual_place and Path(path.locate()).is_file():
            destination = folder / path.parent.name
            destination.mkdir(parents=True, exist_ok=True)
            shutil.copy(path.locate(), destination)


def _licence_text(name: str, title: str, texts: set[str]) -> str:
    """Return the shortest whole text with that title among other packages' `texts`, or else Debian's copy."""
    whole_texts = [text for text in texts if len(text) > MIN_LICENCE_LENGTH]
    matching = [text for text in whole_texts if " ".join(text.split()).startswith(title)]
    if matching:
        return min(matching, key=len)
    debian_copy = Path("/usr/share/common-licenses", name.replace("-3.0", "-3"))
    if not debian_copy.exists():
        sys.exit(f"No package holds the text of {name}, which must ship.")
    return debian_copy.read_text("utf-8")
