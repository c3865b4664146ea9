"""A hash of the picture in a file, which stays the same when only the file's metadata is edited."""

import hashlib

from bal_desktop.images.formats import Format, format_of
from bal_desktop.images.jpeg import Jpeg
from bal_desktop.images.stored import Stored


def picture_hash(content: bytes, stored: Stored) -> str:
    """Hash the pixels as a file stores them, before any orientation tag or colour profile is applied."""
    if format_of(content) == Format.JPEG:
        # Its coded data is the same for every decoder, and is there without decoding it at full size.
        return Jpeg(content).picture_hash()
    if stored.samples is not None:
        return _hash_pixels(f"{stored.samples.dtype} {stored.samples.shape}", stored.samples.tobytes())
    image = stored.image
    if image.mode in ("P", "PA"):
        image = image.convert("RGBA")
    return _hash_pixels(f"{image.mode} {image.size}", image.tobytes())


def _hash_pixels(layout: str, pixels: bytes) -> str:
    digest = hashlib.sha256(layout.encode())
    digest.update(pixels)
    return digest.hexdigest()
