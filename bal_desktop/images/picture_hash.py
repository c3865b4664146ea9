"""A hash of the picture in a file, which stays the same when only the file's metadata is edited."""

import hashlib
from typing import BinaryIO

from PIL import Image

_START_OF_SCAN = 0xDA
_COMMENT = 0xFE
_APPLICATION_SEGMENTS = range(0xE0, 0xF0)
_END_OF_IMAGE = b"\xff\xd9"


def picture_hash(file: BinaryIO, image: Image.Image) -> str:
    """Hash the pixels of `image` as `file` stores them, before any orientation tag or colour profile is applied."""
    if image.format in ("JPEG", "MPO"):
        # Its coded data is the same for every decoder, and is there without decoding it at full size.
        file.seek(0)
        return _hash_jpeg(file.read())
    if image.mode in ("P", "PA"):
        image = image.convert("RGBA")
    digest = hashlib.sha256(f"{image.mode} {image.size}".encode())
    digest.update(image.tobytes())
    return digest.hexdigest()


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
