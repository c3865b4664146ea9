"""A hash of the picture in a file, which stays the same when only the file's metadata is edited."""

import hashlib
from typing import BinaryIO

from PIL import ExifTags, Image

from bal_desktop.images.dicom import STORED_PIXELS

_START_OF_SCAN = 0xDA
_COMMENT = 0xFE
_APPLICATION_SEGMENTS = range(0xE0, 0xF0)
_END_OF_IMAGE = b"\xff\xd9"
_UNDO_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def picture_hash(file: BinaryIO, image: Image.Image) -> str:
    """Hash the pixels of `image` as `file` stores them, before any orientation tag or colour profile is applied."""
    if image.format in ("JPEG", "MPO"):
        # Its coded data is the same for every decoder, and is there without decoding it at full size.
        file.seek(0)
        return _hash_jpeg(file.read())
    if STORED_PIXELS in image.info:
        stored = image.info[STORED_PIXELS]
        return _hash_pixels(f"{stored.dtype} {stored.shape}", stored.tobytes())
    if image.format == "TIFF":
        image = _turned_back(file, image)
    if image.mode in ("P", "PA"):
        image = image.convert("RGBA")
    return _hash_pixels(f"{image.mode} {image.size}", image.tobytes())


def _hash_pixels(layout: str, pixels: bytes) -> str:
    digest = hashlib.sha256(layout.encode())
    digest.update(pixels)
    return digest.hexdigest()


def _turned_back(file: BinaryIO, image: Image.Image) -> Image.Image:
    """Undo the turn that Pillow gives a TIFF as it loads it."""
    file.seek(0)
    orientation = Image.open(file, formats=["TIFF"]).getexif().get(ExifTags.Base.Orientation)
    return image.transpose(_UNDO_ORIENTATION[orientation]) if orientation in _UNDO_ORIENTATION else image


def _hash_jpeg(content: bytes) -> str:
    """Hash the tables and the scans. EXIF, XMP, profiles, comments and whatever follows the image are left out."""
    digest = hashlib.sha256()
    start = 2
    while start + 4 <= len(content):
        marker = content[start + 1]
        if content[start] != 0xFF or marker in (0x00, 0xFF):
            start += 1  # Padding between segments.
            continue
        if marker == _START_OF_SCAN:
            break
        end = start + 2 + int.from_bytes(content[start + 2 : start + 4], "big")
        if marker != _COMMENT and marker not in _APPLICATION_SEGMENTS:
            digest.update(content[start:end])
        start = end
    scans = content[start:].partition(_END_OF_IMAGE)[0]
    digest.update(scans)
    return digest.hexdigest()
