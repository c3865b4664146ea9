"""Decoding image files: the one loader behind the viewer, the thumbnails and the model."""

import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, features

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images.colour import profile_of_code_points, srgb_transform, to_srgb
from bal_desktop.images.dicom import read_dicom
from bal_desktop.images.exif import TURNS, with_metadata
from bal_desktop.images.formats import (
    DAMAGED,
    MAX_PIXELS,
    TOO_LARGE,
    Format,
    check_size,
    format_of,
    read_image_file,
    unsupported,
)
from bal_desktop.images.jpeg import Jpeg
from bal_desktop.images.png import read_png
from bal_desktop.images.samples import scaled
from bal_desktop.images.stored import Stored
from bal_desktop.images.tiff import read_tiff
from bal_desktop.paths import PathLike

_CODE_POINTS = re.compile(rb"colrnclx\0(.)\0(.)", re.DOTALL)
"""The box in which HEIC and AVIF name their primaries and their curve."""
_EXIF_ITEM = re.compile(rb"(?<=infe\x02.{7})Exif", re.DOTALL)
"""The type of the item in which AVIF holds EXIF."""
_HEADER_BYTES = 2**16

Image.MAX_IMAGE_PIXELS = MAX_PIXELS
for _library in ("imagecodecs", "tifffile"):
    # Without a handler, their remarks on odd files would be printed.
    logging.getLogger(_library).addHandler(logging.NullHandler())


def load(path: PathLike, at_least: int | None = None) -> Image.Image:
    """Load a file as the upright 8-bit sRGB image that the window shows and the model reads.

    Raises `UnreadableImageError`, which says why, if that cannot be done. `at_least` is as in `decode`.
    """
    with explained():
        return decode(read_image_file(Path(path)), at_least)


def decode(content: bytes, at_least: int | None = None) -> Image.Image:
    """Decode a file's content into an upright 8-bit sRGB image.

    With `at_least`, a JPEG may come back smaller, and much sooner, though with no side shorter than that.
    """
    return as_shown(read_stored(content, at_least))


def as_shown(stored: Stored) -> Image.Image:
    """Return a picture upright, in 8-bit sRGB and without metadata. This may change `stored.image` itself."""
    image = stored.image
    if stored.orientation in TURNS:
        image = image.transpose(TURNS[stored.orientation])
    shown = to_srgb(image, stored.profile or stored.named_profile)
    shown.info = {}
    return shown


def read_stored(content: bytes, at_least: int | None = None) -> Stored:
    """Decode a file's content as it is stored. `at_least` is as for `decode`."""
    match format_of(content):
        case Format.JPEG:
            return Jpeg(content).read(at_least)
        case Format.PNG:
            return read_png(content)
        case Format.TIFF:
            return read_tiff(content)
        case Format.DICOM:
            return read_dicom(content)
        case other:
            return _read_with_pillow(content, other)


def plain_suffix(content: bytes) -> str | None:
    """Return ".jpg" or ".png" for such a file that any library decodes to what `decode` gives, and else None."""
    suffix = {Format.JPEG: ".jpg", Format.PNG: ".png"}.get(format_of(content))
    if suffix is None or (suffix == ".jpg" and not Jpeg(content).is_ordinary):
        return None
    try:
        Image.open(io.BytesIO(content), formats=["JPEG", "PNG"])
    except Exception:  # Odd metadata stops Pillow, with which most programs read images.
        return None
    stored = read_stored(content, at_least=1)
    image = stored.image
    if stored.orientation != 1 or stored.samples is not None:
        return None
    if image.mode not in ("RGB", "L") or image.has_transparency_data:
        return None
    return None if srgb_transform(stored.profile or stored.named_profile, image.mode) else suffix


@contextmanager
def explained() -> Iterator[None]:
    """Turn any error in reading an image into an `UnreadableImageError` that gives the cause and the remedy."""
    try:
        yield
    except UnreadableImageError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise UnreadableImageError(TOO_LARGE) from error
    except MemoryError as error:
        raise UnreadableImageError("too large for this computer's free memory") from error
    except ImportError as error:
        raise UnreadableImageError("its decoder is missing; install the program again") from error
    except Exception as error:  # Decoders raise many kinds of error on a damaged file.
        if isinstance(error, OSError) and error.strerror:
            raise UnreadableImageError(f"cannot be read ({error.strerror}); check the file and its disk") from error
        raise UnreadableImageError(DAMAGED) from error


def _read_with_pillow(content: bytes, file_format: Format) -> Stored:
    if file_format == Format.HEIC:
        _register_heif()
    elif file_format == Format.AVIF:
        if not features.check_module("avif"):
            raise ImportError("This build of Pillow reads no AVIF.")
        # Odd EXIF would stop Pillow, and AVIF has boxes of its own for orientation and colour.
        content = _EXIF_ITEM.sub(b"skip", content[:_HEADER_BYTES]) + content[_HEADER_BYTES:]
    try:
        opened = Image.open(io.BytesIO(content), formats=[file_format])
        check_size(*opened.size)
        image = opened.copy()  # Pillow's class for WebP fails once its metadata is dropped.
    except Exception as error:
        # Pillow and libheif tell a kind that they lack from damage only by their words.
        if re.search("unsupported|no decoding plugin|no codec", str(error), re.IGNORECASE):
            raise unsupported(f"an unusual kind of {file_format}") from error
        raise
    stored = with_metadata(Stored(image), image.info)
    if image.mode == "I;16":  # Deep grey from libheif, which fills all 16 bits.
        samples = np.asarray(image)
        stored = stored._replace(image=Image.fromarray(scaled(samples, 0, 2**16 - 1)), samples=samples)
    if file_format in (Format.HEIC, Format.AVIF) and not stored.profile:
        box = _CODE_POINTS.search(content, endpos=_HEADER_BYTES)
        profile = profile_of_code_points(ord(box[1]), ord(box[2])) if box else None
        return stored._replace(named_profile=profile or stored.named_profile)
    return stored


@cache
def _register_heif() -> None:
    import pi_heif

    pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
