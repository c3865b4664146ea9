"""Input past a limit is refused at once: each runs with little memory and little processor time."""

import io
import os
import resource
import struct
import subprocess
import zipfile
import zlib

import numpy as np
import pytest
from helpers import PROGRAM, write_dicom
from PIL import Image

from bal_desktop import BalError
from bal_desktop.images import finding


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (700 * 10**6,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20,) * 2)

    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run([*PROGRAM, *arguments], capture_output=True, text=True, preexec_fn=cap, env=environment)


def test_images_past_the_limits_are_skipped_unread(own_images, tmp_path):
    Image.new("RGB", (1, 1)).save(content := io.BytesIO(), "PNG")
    png = bytearray(content.getvalue())
    png[16:24] = struct.pack(">2I", 13_000, 13_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (own_images / "vast.png").write_bytes(png)
    write_dicom(own_images / "vast.dcm", np.zeros((2, 2, 3), np.uint8), Rows=60_000, Columns=60_000)
    os.truncate(min(own_images.iterdir()), 10**9 + 1)
    result = capped("new", tmp_path / "s", "--images", own_images, "--classes", "a,b")
    assert (
        result.stdout.count("larger than 150 megapixels"),
        result.stdout.count("larger than 1 GB"),
        result.stderr,
    ) == (2, 1, "")


@pytest.mark.parametrize("kind", ["long", "wide", "packed"])
def test_tables_past_the_limits_are_refused(kind, own_images, tmp_path):
    (file := tmp_path / "table").write_text("x," * 100_000 + "\nx" * 500_000)
    if kind == "long":
        os.truncate(file, 10**10)
    if kind == "packed":
        with (
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
            book.open("sheet.xml", "w") as sheet,
        ):
            for _ in range(210):
                sheet.write(b" " * 10**6)
    result = capped("new", tmp_path / "s", "--images", own_images, "--classes", "a,b", "--reference", file)
    assert (result.returncode, "is past the limits of" in result.stderr, (tmp_path / "s").exists()) == (1, True, False)


def test_too_many_classes_or_files_are_refused(create, own_images, tmp_path, monkeypatch):
    result = capped("new", tmp_path / "s", "--images", own_images, "--classes", ",".join(map(str, range(201))))
    assert "2 to 200 classes" in result.stderr
    monkeypatch.setattr(finding, "MAX_FILES", 11)
    with pytest.raises(BalError, match="more than 11 files"):
        create(own_images)
