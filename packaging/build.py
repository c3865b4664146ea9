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

HERE = ROOT / "packaging"
ICON = ROOT / "resources" / "icon.svg"


def main() -> None:
    """Build the installer that the command line names, and print its path and size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    target = TARGETS[parser.parse_args().target]
    packers = {"linux-64": pack_for_linux, "win-64": pack_for_windows, "osx-arm64": pack_for_macos}
    pack = packers[target.platform]
    (ROOT / "dist").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "program")
        assemble(target, program)
        installer = pack(target, program, ROOT / "dist" / f"bal-desktop-{VERSION}-{target.name}")
    print(f"{installer}: {installer.stat().st_size / 1e6:,.0f} MB")


def pack_for_linux(target: Target, program: Path, stem: Path) -> Path:
    """Pack the assembled `program` as a shell script followed by an archive, and return its path, `stem`.sh."""
    for name in ("bal-desktop", "uninstall"):
        _copy_executable(HERE / "linux" / name, program / name)
    payload = program.with_name("payload.tar.xz")
    options = ["--create", "--owner=0", "--group=0", "--sort=name", "--use-compress-program=xz -3 --threads=0"]
    subprocess.run(["tar", *options, "--file", payload, "--directory", program, "."], check=True)

    with payload.open("rb") as content:
        sha256 = hashlib.file_digest(content, "sha256").hexdigest()
    megabytes = sum(path.lstat().st_size for path in program.rglob("*")) // 10**6
    script = _filled(HERE / "linux" / "install.sh", {"SHA256": sha256, "MEGABYTES": str(megabytes)})
    first_line_of_payload = script.count("\n") + 1
    script = script.replace("@FIRST_LINE@", str(first_line_of_payload))

    installer = stem.with_name(f"{stem.name}.sh")
    with payload.open("rb") as content, installer.open("wb") as out:
        out.write(script.encode())
        shutil.copyfileobj(content, out)
    installer.chmod(0o755)
    return installer


def pack_for_windows(target: Target, program: Path, stem: Path) -> Path:
    """Pack the assembled `program` with NSIS, and return the installer's path, `stem`.exe."""
    _draw_icon(program / "bal-desktop.ico", 256)
    (program / "bal-desktop.cmd").write_text('@"%~dp0python.exe" -I -m bal_desktop %*\n', newline="\r\n")
    installer = stem.with_name(f"{stem.name}.exe")
    defines = {"VERSION": VERSION, "PROGRAM": program, "OUT": installer}
    if target.cuda:
        # NSIS stops at 2 GB, so CUDA's libraries travel in a second file.
        cuda_libraries = libraries_in(program, target) / "torch" / "lib"
        companion = shutil.make_archive(
            str(stem), "zip", root_dir=program, base_dir=cuda_libraries.relative_to(program)
        )
        defines["COMPANION"] = Path(companion).name
        shutil.rmtree(cuda_libraries)
    options = [f"-D{name}={value}" for name, value in defines.items()]
    subprocess.run(["makensis", "-V2", *options, HERE / "windows" / "installer.nsi"], check=True)
    _sign(installer)
    return installer


def pack_for_macos(target: Target, program: Path, stem: Path) -> Path:
    """Pack the assembled `program` as an app in a disk image, and return its path, `stem`.dmg."""
    disk = program.with_name("disk")
    app = disk / "BAL Desktop.app"
    contents = app / "Contents"
    for name in ("MacOS", "Resources"):
        (contents / name).mkdir(parents=True)
    # Compiled now, since a signed bundle must not change.
    subprocess.run([program / "bin" / "python", "-m", "compileall", "-qq", "-j0", libraries_in(program, target)])
    program.rename(contents / "Resources" / "program")
    _draw_icon(contents / "Resources" / "icon.icns", 1024)
    (contents / "Info.plist").write_text(_filled(HERE / "macos" / "Info.plist", {}), "utf-8")
    _copy_executable(HERE / "macos" / "bal-desktop", contents / "MacOS" / "bal-desktop")
    (disk / "Applications").symlink_to("/Applications")
    _sign(app)

    installer = stem.with_name(f"{stem.name}.dmg")
    options = ["-ov", "-format", "ULMO", "-volname", "BAL Desktop"]
    subprocess.run(["hdiutil", "create", *options, "-srcfolder", disk, installer], check=True)
    return installer


def _copy_executable(source: Path, destination: Path) -> None:
    shutil.copyfile(source, destination)
    destination.chmod(0o755)


def _filled(template: Path, values: dict[str, str]) -> str:
    """Return a template's text with @VERSION@, and each of the `values` named between such signs, filled in."""
    text = template.read_text("utf-8").replace("@VERSION@", VERSION)
    for name, value in values.items():
        text = text.replace(f"@{name}@", value)
    return text


def _draw_icon(file: Path, side: int) -> None:
    from PIL import ImageQt
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(side, side))
    ImageQt.fromqimage(reader.read()).save(file)


def _sign(path: Path) -> None:
    command = os.environ.get("SIGN_COMMAND")
    if command:
        subprocess.run([*shlex.split(command), path], check=True)


if __name__ == "__main__":
    main()
