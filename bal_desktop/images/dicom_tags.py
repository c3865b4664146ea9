"""Reading a DICOM file's tags. Devices write much that breaks the standard, and such a tag counts as absent."""

import math
import warnings
import zlib
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images.formats import MAX_BYTES, TOO_MANY_BYTES

if TYPE_CHECKING:
    from pydicom import Dataset
    from pydicom.uid import UID

_BLOCK_BYTES = 2**16
_PIXEL_DATA = 0x7FE00010


def read_tags(file: BinaryIO) -> "Dataset":
    """Read a DICOM file's tags, and its pixel data still coded. What follows that may be padding of any kind."""
    from pydicom import filereader

    tags_seen = set()

    def follows_pixels(tag: int, *_: object) -> bool:
        is_past = _PIXEL_DATA in tags_seen and tag != _PIXEL_DATA
        tags_seen.add(tag)
        return is_past

    # Its warnings quote the values of tags, which can be a patient's name.
    warnings.filterwarnings("ignore", module="pydicom")
    _check_inflated_size(file)
    file.seek(0)
    return filereader.read_partial(file, stop_when=follows_pixels, force=True)


def value(tags: "Dataset", keyword: str) -> Any:
    """Return a tag's value, or None if it is absent or cannot be read."""
    try:
        return tags.get(keyword)
    except Exception:  # pydicom converts a value when it is first asked for, and raises many kinds of error.
        return None


def text(tags: "Dataset", keyword: str) -> str:
    """Return a tag's text, which is empty if the tag is absent."""
    return str(value(tags, keyword) or "").strip()


def numbers(tags: "Dataset", keyword: str) -> list[float]:
    """Return a tag's numbers, or none if it holds anything else."""
    try:
        found = [float(item) for item in np.ravel(value(tags, keyword))]
    except (TypeError, ValueError):
        return []
    return found if all(map(math.isfinite, found)) else []


def number(tags: "Dataset", keyword: str) -> float | None:
    """Return a tag's first number, or None if it has none."""
    return next(iter(numbers(tags, keyword)), None)


def integer(tags: "Dataset", keyword: str) -> int:
    """Return a tag's first number, or 0 if it has none."""
    return int(number(tags, keyword) or 0)


def first_item(tags: "Dataset", keyword: str) -> "Dataset":
    """Return the first item of a sequence, or an empty one."""
    from pydicom import Dataset, Sequence

    items = value(tags, keyword)
    return items[0] if isinstance(items, Sequence) and items else Dataset()


def transfer_syntax(tags: "Dataset") -> "UID":
    """Return how the file is coded. One that does not say is uncompressed."""
    from pydicom import uid

    stated = text(tags.file_meta, "TransferSyntaxUID")
    if stated:
        return uid.UID(stated)
    _, is_little_endian = tags.original_encoding
    return uid.ExplicitVRLittleEndian if is_little_endian else uid.ExplicitVRBigEndian


def _check_inflated_size(file: BinaryIO) -> None:
    """Refuse a deflated file that is too large once inflated, which pydicom does in one piece."""
    from pydicom import filereader, uid

    filereader.read_preamble(file, force=True)
    header = filereader.read_dataset(
        file, is_implicit_VR=False, is_little_endian=True, stop_when=lambda tag, *_: tag.group != 2
    )
    if text(header, "TransferSyntaxUID") != uid.DeflatedExplicitVRLittleEndian:
        return
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    size = 0
    while block := file.read(_BLOCK_BYTES):
        size += len(inflater.decompress(block))
        if size > MAX_BYTES:
            raise UnreadableImageError(TOO_MANY_BYTES)
