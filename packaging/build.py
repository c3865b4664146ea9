"""Build an installer into dist/: python packaging/build.py TARGET

Run it with the project's Python. It needs micromamba and uv; xz for Linux, makensis for Windows, and a Mac for macOS.
With SIGN_COMMAND set, that command is run on what is to be signed.
"""

import argparse
import hashlib
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from assemble import assemble, libraries_in
from recipe import ROOT, TARGETS, VERSION, Target

HERE, ICON = ROOT / "packaging", ROOT / "resources" / "icon.svg"


def pack_for_linux(target: Target, program: Path, stem: Path) -> Path:
    for file in (HERE / "linux" / "bal-desktop", HERE / "linux" / "uninstall"):
        shutil.copyfile(file, program / file.name)
        (program / file.name).chmod(0o755)
    payload, installer = program.with_name("payload.tar.xz"), stem.with_name(f"{stem.name}.sh")
    archive = "--create", "--owner=0", "--group=0", "--sort=name", "--use-compress-program=xz -3 --threads=0"
    subprocess.run(["tar", *archive, "--file", payload, "--directory", program, "."], check=True)
    megabytes = sum(path.lstat().st_size for path in program.rglob("*")) // 10**6
    with payload.open("rb") as content, installer.open("wb") as out:
        header = _filled(
            HERE / "linux" / "install.sh",
            SHA256=hashlib.file_digest(content, "sha256").hexdigest(),
            MEGABYTES=megabytes,
        )
        out.write(header.replace("@FIRST_LINE@", str(header.count("\n") + 1)).encode())
        content.seek(0)
        shutil.copyfileobj(content, out)
    installer.chmod(0o755)
    return installer


def pack_for_windows(target: Target, program: Path, stem: Path) -> Path:
    _draw_icon(program / "bal-desktop.ico", 256)
    (program / "bal-desktop.cmd").write_text('@"%~dp0python.exe" -I -m bal_desktop %*\n', newline="\r\n")
    installer, defines = stem.with_name(f"{stem.name}.exe"), {"VERSION": VERSION, "PROGRAM": program}
    if target.cuda:
        # NSIS stops at 2 GB, so CUDA's libraries travel in a second file.
        large = libraries_in(program, target) / "torch" / "lib"
        defines["COMPANION"] = Path(shutil.make_archive(str(stem), "zip", program, large.relative_to(program))).name
        shutil.rmtree(large)
    options = (f"-D{name}={value}" for name, value in (defines | {"OUT": installer}).items())
    subprocess.run(["makensis", "-V2", *options, HERE / "windows" / "installer.nsi"], check=True)
    _sign(installer)
    return installer


def pack_for_macos(target: Target, program: Path, stem: Path) -> Path:
    disk, installer = program.with_name("disk"), stem.with_name(f"{stem.name}.dmg")
    contents = disk / "BAL Desktop.app" / "Contents"
    for name in ("MacOS", "Resources"):
        (contents / name).mkdir(parents=True)
    # Compiled now, since a signed bundle must not change.
    subprocess.run([program / "bin" / "python", "-m", "compileall", "-qq", "-j0", libraries_in(program, target)])
    program.rename(contents / "Resources" / "program")
    _draw_icon(contents / "Resources" / "icon.icns", 1024)
    (contents / "Info.plist").write_text(_filled(HERE / "macos" / "Info.plist"), "utf-8")
    Path(shutil.copyfile(HERE / "macos" / "bal-desktop", contents / "MacOS" / "bal-desktop")).chmod(0o755)
    (disk / "Applications").symlink_to("/Applications")
    _sign(contents.parent)
    subprocess.run(
        ["hdiutil", "create", "-ov", "-format", "ULMO", "-volname", "BAL Desktop", "-srcfolder", disk, installer],
        check=True,
    )
    return installer


def _filled(template: Path, **values: object) -> str:
    text = template.read_text("utf-8")
    for name, value in (values | {"VERSION": VERSION}).items():
        text = text.replace(f"@{name}@", str(value))
    return text


def _draw_icon(file: Path, side: int) -> None:
    from PIL import ImageQt
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(side, side))
    ImageQt.fromqimage(reader.read()).save(file)


def _sign(path: Path) -> None:
    if command := os.environ.get("SIGN_COMMAND"):
        subprocess.run([*shlex.split(command), path], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    target = TARGETS[parser.parse_args().target]
    pack = {"linux-64": pack_for_linux, "win-64": pack_for_windows, "osx-arm64": pack_for_macos}[target.platform]
    (ROOT / "dist").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        assemble(target, Path(scratch, "program"))
        built = pack(target, Path(scratch, "program"), ROOT / "dist" / f"bal-desktop-{VERSION}-{target.name}")
    print(f"{built}: {built.stat().st_size / 1e6:,.0f} MB")
