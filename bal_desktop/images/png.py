"""PNG. The decoders get the chunks of the picture alone, so that no metadata can stop them."""

import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images.colour import profile_of_code_points
from bal_desktop.images.exif import with_metadata
from bal_desktop.images.formats import DAMAGED, check_size, unsupported
from bal_desktop.images.samples import to_eight_bits, with_alpha
from bal_desktop.images.stored import Stored

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
_METADATA_CHUNKS = (b"iCCP", b"eXIf", b"iTXt", b"tEXt", b"zTXt")
_EMPTY_DATA = b"\0\0\0\0IDAT"
_END = b"\0\0\0\0IEND\xaeB`\x82"


def read_png(content: bytes) -> Stored:
    """Decode a PNG file, or the first frame of an animated one."""
    chunks = list(_chunks(content))
    if _kind(chunks[0]) == b"CgBI":
        raise unsupported("Apple's variant of PNG")
    picture = [chunk for chunk in chunks if _kind(chunk) in _PICTURE_CHUNKS]
    if any(zlib.crc32(chunk[4:-4]) != int.from_bytes(chunk[-4:], "big") for chunk in picture):
        raise UnreadableImageError(DAMAGED)

    stored = _decode(b"".join([_SIGNATURE, *picture, _END]))
    stored = with_metadata(stored, _info(picture[0], chunks))
    code_points = [chunk[8:10] for chunk in chunks if chunk.startswith(b"\0\0\0\4cICP")]
    if code_points and not stored.profile:
        return stored._replace(named_profile=profile_of_code_points(*code_points[0]))
    return stored


def as_png(image: Image.Image) -> bytes:
    """Encode an image as a PNG file, sooner quickly than small."""
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def _decode(content: bytes) -> Stored:
    image = Image.open(io.BytesIO(content), formats=["PNG"])
    check_size(*image.size)
    bits = content[24]
    # Pillow drops the low byte of deep colour, and misses the transparent shade of shallow grey.
    if bits == 8 or image.mode == "P":
        image.load()
        return Stored(image)

    import imagecodecs

    samples = np.atleast_3d(imagecodecs.png_decode(content))
    bits = 8 * samples.itemsize
    channels = samples.shape[2]
    colours = samples[..., :3] if channels >= 3 else samples[..., 0]
    shown = Image.fromarray(to_eight_bits(colours, bits))
    if channels in (2, 4):
        shown = with_alpha(shown, samples[..., -1], bits)
    return Stored(shown, samples)


def _info(header: bytes, chunks: list[bytes]) -> dict[Any, Any]:
    """Have Pillow read each chunk of metadata by itself, and leave out those that it cannot."""
    info = {}
    for chunk in chunks:
        if _kind(chunk) in _METADATA_CHUNKS:
            with suppress(Exception):  # Pillow raises many kinds of error on an odd chunk.
                info.update(Image.open(io.BytesIO(_SIGNATURE + header + chunk + _EMPTY_DATA), formats=["PNG"]).info)
    return info


def _chunks(content: bytes) -> Iterator[bytes]:
    """Yield each chunk whole: its length, its kind, its data and its checksum."""
    start = len(_SIGNATURE)
    while start < len(content) and content[start + 4 : start + 8] != b"IEND":
        end = start + 12 + int.from_bytes(content[start : start + 4], "big")
        yield content[start:end]
        start = end


def _kind(chunk: bytes) -> bytes:
    return chunk[4:8]
