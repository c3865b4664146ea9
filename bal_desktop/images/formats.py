"""Telling a file's format from its first bytes, whatever its name, and the words for what cannot be read."""

import re
from enum import StrEnum
from pathlib import Path

from bal_desktop.errors import UnreadableImageError

IMAGE_EXTENSIONS = frozenset(
    {"avif", "bmp", "dcm", "dicom", "heic", "heif", "hif", "jfif", "jpeg", "jpg", "mpo", "png", "tif", "tiff", "webp"}
)
"""The extensions that files of the readable formats usually have, in lower case and without the dot."""
MAX_PIXELS = 150_000_000
MAX_BYTES = 10**9

TOO_LARGE = f"larger than {MAX_PIXELS // 10**6} megapixels; save a smaller copy"
TOO_MANY_BYTES = f"larger than {MAX_BYTES // 10**9} GB; save a smaller copy"
DAMAGED = "damaged or cut short; copy it again from its source"
RAW = "a camera's RAW file"


class Format(StrEnum):
    """A format that can be read. Its value is Pillow's name for it, if Pillow knows it."""

    JPEG = "JPEG"
    PNG = "PNG"
    TIFF = "TIFF"
    BMP = "BMP"
    WEBP = "WEBP"
    HEIC = "HEIF"
    AVIF = "AVIF"
    DICOM = "DICOM"


_SIGNATURE_BYTES = 132
# The first pattern that matches holds. A text names a format that is refused.
_SIGNATURES: list[tuple[bytes, Format | str]] = [
    (rb".{128}DICM", Format.DICOM),  # First, as its preamble may be a TIFF's header.
    (rb"\xff\xd8\xff", Format.JPEG),
    (rb"\x89PNG", Format.PNG),
    (rb"II\*\0....(CR\x02|IIII)|IIR[OS]|MMOR|IIU\0|II....HEAPCCDR|FUJIFILMCCD|FOVb|\0MRM|....ftypcrx ", RAW),
    (rb"II[*+]\0|MM\0[*+]", Format.TIFF),
    (rb"BM.{12}[\x0c-\x7c]\0\0\0", Format.BMP),
    (rb"RIFF....WEBP", Format.WEBP),
    (rb"....ftyp(....){0,8}avi[fs]", Format.AVIF),
    (rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)", Format.HEIC),
    (rb"[\x02\x08]\0[\x00-\x18]\0(UL|OB|CS|UI|.\0\0\0)", Format.DICOM),  # Older systems write no preamble.
    (rb"....(ftyp|moov|mdat)|RIFF....AVI |\x1a\x45\xdf\xa3|\x30\x26\xb2\x75|\0\0\x01\xba", "a video"),
    (rb"GIF8[79]a", "a GIF"),
    (rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", "a JPEG 2000 file"),
    (rb"\0\0\0\x0cJXL |\xff\x0a", "a JPEG XL file"),
    (rb"II\xbc", "a JPEG XR file"),
    (rb"8BPS", "a Photoshop file"),
    (rb"P[1-6]\s+[\d#]", "a Netpbm file"),
    (rb"%PDF", "a PDF"),
]


def read_image_file(path: Path) -> bytes:
    """Return a file's content. A file of another format, such as a long video, is refused by its first bytes."""
    with path.open("rb") as file:
        format_of(file.read(_SIGNATURE_BYTES))
        file.seek(0)
        return file.read()


def format_of(content: bytes) -> Format:
    """Return the format of a file's content, or raise `UnreadableImageError` with the format's name."""
    start = content[:_SIGNATURE_BYTES]
    for pattern, found in _SIGNATURES:
        if re.match(pattern, start, re.DOTALL):
            if isinstance(found, Format):
                return found
            raise unsupported(found)
    raise UnreadableImageError("not a JPEG, PNG, TIFF, BMP, WebP, HEIC, AVIF or DICOM image; convert it if it is one")


def unsupported(kind: str) -> UnreadableImageError:
    """Return the error for a sound file of a kind that cannot be read, such as "a GIF"."""
    return UnreadableImageError(f"{kind}, which cannot be read; export its picture as JPEG or PNG")


def check_size(width: int, height: int) -> None:
    """Refuse a picture of more than MAX_PIXELS, before it is decoded."""
    if width * height > MAX_PIXELS:
        raise UnreadableImageError(TOO_LARGE)
