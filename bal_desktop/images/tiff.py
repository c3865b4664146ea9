"""TIFF of any depth and layout. Most RAW files are TIFFs too, whose first page is only a thumbnail.

tifffile is slow to import and most studies have no TIFF, so the functions that need it import it themselves.
"""

import io
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from PIL import ExifTags, Image

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images.exif import TURNS, with_metadata
from bal_desktop.images.formats import DAMAGED, RAW, check_size, unsupported
from bal_desktop.images.samples import Samples, scaled, to_eight_bits, with_alpha
from bal_desktop.images.stored import Stored

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage

MAX_PAGES = 16
"""How many pages are searched for one that is no thumbnail."""
MAX_CHANNELS = 8
_CHANNELS = {"MINISWHITE": 1, "MINISBLACK": 1, "PALETTE": 1, "RGB": 3, "YCBCR": 3, "CIELAB": 3, "SEPARATED": 4}
_RAW_COLOURS = ("CFA", "LINEAR_RAW")
_RAW_COMPRESSIONS = (32767, 32769, 32770, 32772, 34713, 65535)
"""Those of Sony, Epson, Samsung, Nikon and Pentax."""
_UNCOMPRESSED = 1
_OLD_JPEG = 6
_JPEG = 7
# Values of the tag ExtraSamples.
_PREMULTIPLIED_ALPHA = 1
_ALPHA = 2


def read_tiff(content: bytes) -> Stored:
    """Decode the first page that is no thumbnail."""
    from tifffile import TiffFile

    # Without its guesses at the layouts of microscopes, a page is what its own tags say.
    with TiffFile(io.BytesIO(content), is_ome=False, is_lsm=False, is_ndpi=False, is_scanimage=False) as tiff:
        page = _main_page(tiff)
        _check_readable(page, len(content))
        stored = _decode(page, content)
        info = {
            "exif": content,  # EXIF is itself a TIFF.
            "xmp": _bytes_of(page, ExifTags.Base.XMLPacket),
            "icc_profile": _bytes_of(page, ExifTags.Base.InterColorProfile),
        }
        stored = with_metadata(stored, info)
        return stored._replace(orientation=_orientation(page) or stored.orientation)


def _main_page(tiff: "TiffFile") -> "TiffPage":
    first = tiff.pages.first
    pages = [first]
    with suppress(Exception):  # A broken link to further pages does not harm the first.
        pages += [page.aspage() for page in (first.pages or ())]
    if any(_colours(page) in _RAW_COLOURS or page.compression in _RAW_COMPRESSIONS for page in pages):
        raise unsupported(RAW)
    if not first.is_reduced:
        return first
    with suppress(Exception):
        pages += [page.aspage() for page in tiff.pages[1:MAX_PAGES]]
    largest = max(pages, key=lambda page: page.imagewidth * page.imagelength)
    if first.subifds and largest.is_reduced:
        raise unsupported("a RAW file or a TIFF with only a thumbnail")
    return next((page for page in pages if not page.is_reduced and not page.is_mask), largest)


def _check_readable(page: "TiffPage", file_size: int) -> None:
    from tifffile import TIFF

    ends = [start + length for start, length in zip(page.dataoffsets, page.databytecounts, strict=False)]
    if not ends or not page.size:
        raise UnreadableImageError(DAMAGED)
    check_size(page.imagewidth, page.imagelength * page.imagedepth)
    # Plain strips are often said to be longer than they are, and fail by themselves when they are too short.
    is_plain = page.compression == _UNCOMPRESSED and _colours(page) != "YCBCR"
    if not is_plain and max(ends) > file_size:
        raise UnreadableImageError(DAMAGED)
    if _colours(page) not in _CHANNELS:
        raise unsupported(f"a TIFF with colours of the kind {_colours(page)}")
    if page.compression not in TIFF.DECOMPRESSORS:
        raise unsupported(f"a TIFF with the compression {getattr(page.compression, 'name', page.compression)}")
    if page.dtype is None or page.dtype.kind == "c" or not isinstance(page.bitspersample, int):
        raise unsupported("a TIFF with an unusual type of samples")

    channels = page.samplesperpixel - len(page.extrasamples)
    is_grey_with_more = _CHANNELS[_colours(page)] == 1 and page.samplesperpixel > 1 and not _alpha_kind(page)
    is_not_cmyk = _colours(page) == "SEPARATED" and channels != 4
    if page.samplesperpixel > MAX_CHANNELS or is_not_cmyk or (is_grey_with_more and page.samplesperpixel > 3):
        raise unsupported(f"a TIFF of {page.samplesperpixel} channels that are not colours")


def _decode(page: "TiffPage", content: bytes) -> Stored:
    colours = _colours(page)
    if page.compression == _OLD_JPEG or (colours == "YCBCR" and page.compression != _JPEG):
        return Stored(_decode_ycbcr(page, content))
    samples = _samples(page)
    bits = page.bitspersample
    channels = _CHANNELS[colours]
    # Some programs write three channels of colour, and call them grey.
    if colours == "MINISBLACK" and samples.shape[2] == 3 and not _alpha_kind(page):
        channels = 3

    if colours == "PALETTE":
        palette = to_eight_bits(np.asarray(page.colormap).T, bits=16)
        shown = palette[samples[..., 0].astype(np.intp)]
        return Stored(_with_any_alpha(Image.fromarray(shown), page, samples, channels), shown)
    if colours == "CIELAB":
        image = _from_lab(samples[..., :3], bits)
    elif colours == "SEPARATED":
        inks = scaled(samples[..., :4], 0, 1 if samples.dtype.kind == "f" else 2**bits - 1)
        image = Image.frombytes("CMYK", (page.imagewidth, page.imagelength), inks.tobytes())
    else:
        shown = to_eight_bits(samples[..., :3] if channels == 3 else samples[..., 0], bits)
        image = Image.fromarray(255 - shown if colours == "MINISWHITE" else shown)
    # Plain 8-bit pixels are the same picture as in any other format.
    is_plain = bits == 8 and colours in ("RGB", "MINISBLACK") and samples.dtype == np.uint8
    return Stored(_with_any_alpha(image, page, samples, channels), None if is_plain else samples)


def _samples(page: "TiffPage") -> Samples:
    """Return a page's samples as [H, W, channels]."""
    try:
        # Its axes are the planes, the depth, the height, the width and the interleaved channels.
        stored = page.asarray(squeeze=False, maxworkers=1)
    except NotImplementedError as error:
        raise unsupported(f"a TIFF with an unusual layout of {page.bitspersample}-bit samples") from error
    if len(stored) > 1:
        return np.moveaxis(stored[:, 0, :, :, 0], 0, -1)
    return np.asarray(stored[0, 0])


def _decode_ycbcr(page: "TiffPage", content: bytes) -> Image.Image:
    """Leave YCbCr to libtiff, which knows its subsamplings and its ranges."""
    import imagecodecs

    if page.bitspersample != 8 or page.is_subifd:
        raise unsupported("a TIFF with an unusual kind of YCbCr")
    rgba = imagecodecs.tiff_decode(content, index=page.index, asrgb=True)
    image = Image.fromarray(rgba[..., :3])
    # It takes the orientations 5 to 8 for 1 to 4, and applies those. They are flips, so a second one undoes them.
    flip = (_orientation(page) or 1) % 4 or 4
    return image.transpose(TURNS[flip]) if flip in TURNS else image


def _from_lab(samples: Samples, bits: int) -> Image.Image:
    if bits not in (8, 16):
        raise unsupported(f"a TIFF with {bits}-bit CIELAB")
    height, width, _ = samples.shape
    high_bytes = (samples >> (bits - 8)).astype(np.uint8)
    return Image.frombytes("LAB", (width, height), high_bytes.tobytes()).convert("RGB")


def _with_any_alpha(image: Image.Image, page: "TiffPage", samples: Samples, channels: int) -> Image.Image:
    kind = _alpha_kind(page)
    if not kind or samples.shape[2] <= channels:
        return image
    image = with_alpha(
        image.convert("RGB") if image.mode == "CMYK" else image, samples[..., channels], page.bitspersample
    )
    if kind == _ALPHA:
        return image
    premultiplied = Image.frombytes(image.mode.replace("A", "a"), image.size, image.tobytes())
    return premultiplied.convert(image.mode)


def _alpha_kind(page: "TiffPage") -> int | None:
    """Return the kind of the page's alpha channel, or None. Other extra channels, such as masks, are not shown."""
    if page.extrasamples and page.extrasamples[0] in (_PREMULTIPLIED_ALPHA, _ALPHA):
        return int(page.extrasamples[0])
    return None


def _colours(page: "TiffPage") -> str:
    """Return tifffile's name of the page's photometric interpretation."""
    if ExifTags.Base.PhotometricInterpretation not in page.tags and page.compression != _OLD_JPEG:
        return "RGB" if page.samplesperpixel >= 3 else "MINISBLACK"
    return str(getattr(page.photometric, "name", page.photometric))


def _orientation(page: "TiffPage") -> int | None:
    orientation = page.tags.valueof(ExifTags.Base.Orientation)
    return int(orientation) if isinstance(orientation, int) and 1 <= orientation <= 8 else None


def _bytes_of(page: "TiffPage", tag: int) -> bytes | None:
    value = page.tags.valueof(tag)
    return value if isinstance(value, bytes) else None
