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

MAX_MEMORY = 700 * 10**6
MAX_CPU_SECONDS = 20


def run_capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))

    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run([*PROGRAM, *arguments], capture_output=True, text=True, preexec_fn=cap, env=environment)


def png_that_claims_a_side_of(side):
    content = io.BytesIO()
    Image.new("RGB", (1, 1)).save(content, "PNG")
    png = bytearray(content.getvalue())
    png[16:24] = struct.pack(">2I", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))  # The header's checksum.
    return png


def write_wide_table(file):
    file.write_text("x," * 100_000 + "\nx" * 500_000)


def write_long_table(file):
    write_wide_table(file)
    os.truncate(file, 10**10)


def write_workbook_that_unpacks_to_over_1_gb(file):
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("sheet.xml", "w") as sheet,
    ):
        for _ in range(1001):
            sheet.write(b" " * 10**6)


def test_images_past_the_limits_are_skipped_unread(own_images, tmp_path):
    (own_images / "vast.png").write_bytes(png_that_claims_a_side_of(13_000))
    write_dicom(own_images / "vast.dcm", np.zeros((2, 2, 3), np.uint8), Rows=60_000, Columns=60_000)
    os.truncate(min(own_images.iterdir()), 10**9 + 1)
    result = run_capped("new", tmp_path / "study", "--images", own_images, "--classes", "a,b")
    assert result.stdout.count("larger than 150 megapixels") == 2
    assert result.stdout.count("larger than 1 GB") == 1
    assert result.stderr == ""


@pytest.mark.parametrize("write", [write_long_table, write_wide_table, write_workbook_that_unpacks_to_over_1_gb])
def test_tables_past_the_limits_are_refused(write, own_images, tmp_path):
    table = tmp_path / "table"
    write(table)
    result = run_capped("new", tmp_path / "study", "--images", own_images, "--classes", "a,b", "--reference", table)
    assert result.returncode == 1
    assert "is past the limits of" in result.stderr
    assert not (tmp_path / "study").exists()


def test_too_many_classes_are_refused(own_images, tmp_path):
    classes = ",".join(str(number) for number in range(201))
    result = run_capped("new", tmp_path / "study", "--images", own_images, "--classes", classes)
    assert "2 to 200 classes" in result.stderr


def test_too_many_files_are_refused(create, own_images, monkeypatch):
    monkeypatch.setattr(finding, "MAX_FILES", 11)
    with pytest.raises(BalError, match="more than 11 files"):
        create(own_images)
