"""One folder with Python, the libraries, the program, the weights and their licences."""

import json
import shutil
import sys
from importlib.metadata import distributions
from pathlib import Path

from recipe import PYTHON, ROOT, Target, output_of

from bal_desktop.learners import weights
from bal_desktop.preferences import BUNDLED_WEIGHTS
from bal_desktop.progress import silent

NOT_NEEDED = [
    *(
        "include",
        "man",
        "share/man",
        "share/doc",
        "share/info",
        "lib/cmake",
        "lib/pkgconfig",
        "Library/include",
        "libs",
    ),
    *("lib/tcl*", "lib/tk*", "lib/libtcl*", "lib/libtk*", "lib/*.a", "Library/lib", "*.pdb", "DLLs/*.pdb", "Scripts"),
    *("lib/libmkl_scalapack*", "lib/libmkl_blacs*", "lib/libmkl_cdft*", "lib/libmkl_tbb*", "lib/libmkl_pgi*"),
]
NOT_NEEDED_AMONG_LIBRARIES = [
    *("bin", "pip", "pip-*", "torch/include", "torch/test", "torch/lib/*.lib", "scipy/**/tests", "sklearn/**/tests"),
    *("PySide6/Qt/qml", "PySide6/qml", "PySide6/**/translations", "PySide6/**/metatypes", "PySide6/include"),
    *("PySide6/**/*Qml*", "PySide6/**/*Quick*", "PySide6/**/*Designer*", "PySide6/qml*", "PySide6/Qt/libexec"),
    *("numpy/**/tests", "pyqtgraph/examples", "pydicom/data/test_files", "bal_desktop-*/direct_url.json"),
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


def libraries_in(program: Path, target: Target) -> Path:
    return program / ("Lib" if target.platform == "win-64" else f"lib/python{PYTHON}") / "site-packages"


def assemble(target: Target, program: Path) -> None:
    libraries = libraries_in(program, target)
    target.micromamba("create", "--no-pyc", "--always-copy", "--prefix", program, "--file", target.lock_file("conda"))
    source = shutil.copytree(
        ROOT,
        program.with_name("source"),
        ignore=shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "__pycache__"),
    )
    output_of("uv", "build", "--quiet", "--wheel", "--python", sys.executable, source, "--out-dir", source / "dist")
    packages = [f"--requirements={target.lock_file('wheels')}", *map(str, (source / "dist").glob("*.whl"))]
    target.uv_pip("install", "--quiet", "--no-deps", "--link-mode=copy", "--target", libraries, *packages)
    (program / BUNDLED_WEIGHTS).mkdir(parents=True)
    shutil.copyfile(weights.find_weights(silent), program / BUNDLED_WEIGHTS / weights.FILE)
    _gather_licences(program, libraries)
    for folder, patterns in (
        (program, [*NOT_NEEDED, "conda-meta", "**/__pycache__"]),
        (libraries, NOT_NEEDED_AMONG_LIBRARIES),
    ):
        for path in [path for pattern in patterns for path in folder.glob(pattern)]:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
    for name in X11_LIBRARIES if target.platform == "linux-64" else ():
        # Qt looks for them beside its own.
        library = min((program / "lib").glob(f"lib{name}.so.*"))
        shutil.copyfile(library, libraries / "PySide6" / "Qt" / "lib" / library.name)


def _gather_licences(program: Path, libraries: Path) -> None:
    folder, notices = program / "licences", {}
    for file in (program / "conda-meta").glob("*.json"):
        package = json.loads(file.read_bytes())
        notices[package["name"]] = f"{package['version']}: {package.get('license', 'see its folder')}"
        if (own := Path(package["extracted_package_dir"], "info", "licenses")).is_dir():
            shutil.copytree(own, folder / package["name"])
    for wheel in distributions(path=[str(libraries)]):
        stated = str(wheel.metadata.json.get("license_expression") or wheel.metadata.json.get("license", "")).partition(
            "\n"
        )[0]
        notices.setdefault(wheel.name, f"{wheel.version}: {stated[:80] or 'see its folder'}")
        for path in wheel.files or ():
            if (
                path.name.upper().startswith(("LICEN", "COPYING", "NOTICE"))
                and path.parts[0].endswith("-info")
                and Path(path.locate()).is_file()
            ):
                (folder / wheel.name / path.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copy(path.locate(), folder / wheel.name / path.parent.name)
    # Qt's wheel and the weights come without their licences' texts. Other packages hold the same ones.
    texts = {file.read_text("utf-8", "replace") for file in folder.rglob("*") if file.is_file()}
    for name, title in (
        ("LGPL-3.0", "GNU LESSER GENERAL PUBLIC LICENSE Version 3"),
        ("GPL-3.0", "GNU GENERAL PUBLIC LICENSE Version 3"),
        ("Apache-2.0", "Apache License Version 2.0"),
    ):
        (folder / f"{name}.txt").write_text(_text_titled(title, name, texts), "utf-8")
    lines = [f"{name} {notice}" for name, notice in sorted(notices.items(), key=lambda item: item[0].lower())]
    (folder / "NOTICE.txt").write_text(
        (ROOT / "packaging" / "notice.txt").read_text("utf-8") + "\n".join(lines) + "\n", "utf-8"
    )


def _text_titled(title: str, name: str, texts: set[str]) -> str:
    """The shortest that starts so, or else the copy that Debian keeps."""
    found = [text for text in texts if " ".join(text.split()).startswith(title) and len(text) > 7000]
    common = Path("/usr/share/common-licenses", name.replace("-3.0", "-3"))
    if not (found or common.exists()):
        sys.exit(f"No package holds the text of {name}, which must ship.")
    return min(found, key=len) if found else common.read_text("utf-8")
