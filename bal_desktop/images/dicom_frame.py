"""Decoding the first frame of a DICOM file to its samples, with colour as RGB.

A file's tags and its compressed stream each say how colour is coded, and often disagree. The stream is right, as the
encoder wrote it, while the tags were copied from some other version of the picture.
"""

import io
import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images.dicom_tags import integer, text, transfer_syntax, value
from bal_desktop.images.formats import DAMAGED, check_size, unsupported
from bal_desktop.images.jpeg import START_OF_IMAGE, Jpeg
from bal_desktop.images.samples import Samples

if TYPE_CHECKING:
    from pydicom import Dataset

PIXEL_KEYWORDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
MAX_YCBCR_DETAIL = 0.45
MIN_RGB_DETAIL = 0.7
"""The detail in the last two channels, as a share of that in the first. See `_colours_by_detail`."""
_JPEG_SYNTAXES = re.compile(r"1\.2\.840\.10008\.1\.2\.4\.([5-8]\d|9[0-3]|20[1-3])")
"""The transfer syntaxes of JPEG, retired ones too, of JPEG-LS and of JPEG 2000."""
_LOSSLESS_SYNTAXES = {f"1.2.840.10008.1.2.4.{number}" for number in (57, 70, 80, 90, 92, 201, 202)}
_JPEG_2000_START = b"\xff\x4f\xff\x51"
_JPEG_2000_STYLE = b"\xff\x52"
_RGB_FROM_YCBCR = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]], dtype=np.float32)
_MISFIT = "a DICOM file whose pixels do not fit its tags"


class Frame(NamedTuple):
    """Samples, with how many bits they have and their photometric interpretation."""

    samples: Samples
    bits: int
    colours: str


def first_frame(tags: "Dataset") -> Frame:
    """Decode the first frame. Its colours are RGB, PALETTE COLOR, MONOCHROME1 or MONOCHROME2."""
    from pydicom import uid

    syntax = transfer_syntax(tags)
    if _JPEG_SYNTAXES.fullmatch(syntax):
        frame = _decompress(tags)
    elif syntax in (*uid.UncompressedTransferSyntaxes, uid.RLELossless):
        frame = _unpack(tags)
    else:
        raise unsupported(f"a DICOM file in the transfer syntax {syntax.name}")

    if frame.samples.ndim == 2:
        return frame if frame.colours in ("MONOCHROME1", "PALETTE COLOR") else frame._replace(colours="MONOCHROME2")
    if frame.samples.shape[2] != 3 or frame.colours in ("HSV", "XYB"):
        raise unsupported(f"a DICOM file with {frame.samples.shape[2]} channels of the kind {frame.colours}")
    if frame.colours.startswith(("YBR_FULL", "YBR_PARTIAL")):
        return Frame(_to_rgb(frame), frame.bits, "RGB")
    # JPEG 2000's own transforms, YBR_ICT and YBR_RCT, never outlast decoding.
    return frame._replace(colours="RGB")


def _stated_colours(tags: "Dataset") -> str:
    return text(tags, "PhotometricInterpretation").upper()


def _unpack(tags: "Dataset") -> Frame:
    """Decode uncompressed or run-length coded pixels, which have nothing but the tags to describe them."""
    from pydicom import pixels

    syntax = transfer_syntax(tags)
    element = next(tags[keyword] for keyword in PIXEL_KEYWORDS if keyword in tags)
    colours = _stated_colours(tags)
    is_grey = colours.startswith(("MONOCHROME", "PALETTE"))
    channels = integer(tags, "SamplesPerPixel") or (1 if is_grey else 3)
    allocated = integer(tags, "BitsAllocated") or 8
    if channels not in (1, 3) or allocated not in (1, 8, 16, 32, 64):
        raise unsupported(f"a DICOM file with {channels} channels of {allocated} bits, of the kind {colours}")
    if allocated > 16 and not syntax.is_little_endian:
        raise unsupported(f"a big-endian DICOM file of {allocated} bits")  # Programs disagree on its order of words.

    is_subsampled = False
    if not syntax.is_compressed:
        is_subsampled = _check_length(tags, len(element.value), channels * allocated)
    layout = "YBR_FULL_422" if is_subsampled else {1: "MONOCHROME2", 3: "RGB"}[channels]
    samples, _ = pixels.get_decoder(syntax).as_array(
        element.value,
        index=0,
        raw=True,
        validate=False,
        correct_unused_bits=False,
        pixel_keyword=element.keyword,
        pixel_vr=element.VR,
        rows=integer(tags, "Rows"),
        columns=integer(tags, "Columns"),
        number_of_frames=_frames(tags),
        samples_per_pixel=channels,
        photometric_interpretation=layout,
        planar_configuration=int(integer(tags, "PlanarConfiguration") == 1 and not is_subsampled),
        bits_allocated=allocated,
        bits_stored=allocated,
        pixel_representation=0,
    )
    samples = samples.astype(samples.dtype.newbyteorder("="), copy=False)
    bits = min(integer(tags, "BitsStored") or allocated, allocated)
    if samples.dtype.kind != "f":
        samples = _stored_bits(samples, bits, tags)
    if colours.endswith("_422") and channels == 3 and not is_subsampled:
        colours = _colours_by_detail(samples, colours)
    return Frame(samples, bits, colours)


def _check_length(tags: "Dataset", length: int, bits_per_pixel: int) -> bool:
    """Refuse uncompressed pixels that would come out scrambled, and return whether their colour is subsampled."""
    full_length = integer(tags, "Rows") * integer(tags, "Columns") * bits_per_pixel * _frames(tags) / 8
    is_subsampled = _stated_colours(tags).endswith("_422") and length < full_length
    expected = full_length * 2 / 3 if is_subsampled else full_length
    if length < expected:
        raise UnreadableImageError(DAMAGED)
    # Some padding is common, but a third more is another channel or another depth.
    is_count_odd = "NumberOfFrames" in tags and integer(tags, "NumberOfFrames") < 1
    if length - 2 >= expected * 4 / 3 and not is_count_odd:
        raise unsupported(_MISFIT)
    if is_subsampled and integer(tags, "Columns") % 2:
        raise unsupported("a DICOM file with subsampled colour and an odd width")
    return is_subsampled


def _decompress(tags: "Dataset") -> Frame:
    """Decode a frame of JPEG, JPEG-LS or JPEG 2000, whichever it proves to be."""
    from pydicom import encaps

    stream = encaps.get_frame(value(tags, "PixelData"), 0, number_of_frames=_frames(tags))
    colours = _stated_colours(tags)
    bits = integer(tags, "BitsStored") or 16
    is_subsampled = False
    if stream.startswith(START_OF_IMAGE):
        jpeg = Jpeg(stream)
        samples = jpeg.samples(presume_ycbcr=colours.startswith("YBR"))
        is_rgb = jpeg.is_lossy
        is_subsampled = jpeg.is_subsampled
        bits = min(bits, jpeg.bits)
    else:
        samples, is_rgb = _decode_jpeg_2000(stream)
        bits = min(bits, 8 * samples.itemsize)

    if samples.ndim == 3 and samples.shape[2] != 3 and len(samples) == 3:
        samples = np.moveaxis(samples, 0, -1)
    # Lossy coding can overshoot the stored bits, where dropping the others would turn white into black.
    is_signed = integer(tags, "PixelRepresentation") == 1
    if transfer_syntax(tags) in _LOSSLESS_SYNTAXES or is_signed != (samples.dtype.kind == "i"):
        samples = _stored_bits(samples.view(f"u{samples.itemsize}"), bits, tags)
    if samples.ndim == 3 and is_rgb:
        colours = "RGB"
    elif samples.ndim == 3 and colours.endswith("_422") and not is_subsampled:
        colours = _colours_by_detail(samples, colours)
    return Frame(samples, bits, colours)


def _decode_jpeg_2000(stream: bytes) -> tuple[Samples, bool]:
    """Return the samples, and whether the stream has a colour transform of its own and so gave RGB."""
    import imagecodecs

    # Some encoders wrap it as a JP2 file, which DICOM says to pay no heed to.
    stream = stream[stream.index(_JPEG_2000_START) :]
    check_size(*Image.open(io.BytesIO(stream), formats=["JPEG2000"]).size)
    bits = (stream[42] & 0x7F) + 1
    if bits > 31:
        raise unsupported(f"a DICOM file with JPEG 2000 of {bits} bits")
    segment = 2
    while not stream.startswith(_JPEG_2000_STYLE, segment):
        segment += 2 + (stream[segment + 2] << 8 | stream[segment + 3])
    has_transform = stream[segment + 8] == 1
    try:
        return imagecodecs.jpeg2k_decode(stream), has_transform
    except NotImplementedError as error:
        raise unsupported("a DICOM file with subsampled JPEG 2000") from error


def _frames(tags: "Dataset") -> int:
    return max(1, integer(tags, "NumberOfFrames"))


def _stored_bits(cells: Samples, bits: int, tags: "Dataset") -> Samples:
    """Take each sample's bits out of its unsigned cell, whose other bits can hold anything, and give it its sign."""
    spare_bits = 8 * cells.itemsize - bits
    high_bit = integer(tags, "HighBit")
    # A wrong HighBit is more common than samples that lie at the top of their cells.
    if bits <= high_bit < 8 * cells.itemsize and cells.max() >> bits:
        cells = cells << (8 * cells.itemsize - 1 - high_bit)
    else:
        cells = cells << spare_bits
    if integer(tags, "PixelRepresentation") == 1 and cells.ndim == 2:
        cells = cells.view(f"i{cells.itemsize}")
    return cells >> spare_bits


def _colours_by_detail(samples: Samples, stated: str) -> str:
    """Tell RGB from YCbCr in a frame that is said to be subsampled, and is not.

    The program that decompressed it kept the old tag, and may or may not have converted it. Each channel of RGB has all
    of a photograph's fine detail, while YCbCr has nearly all of it in the first.
    """
    rows = samples[:: 1 + len(samples) // 256].astype(np.float32)
    first, second, third = np.abs(np.diff(rows, axis=1)).sum((0, 1))
    others = (second + third) / 2
    if others < MAX_YCBCR_DETAIL * first:
        return stated
    if others > MIN_RGB_DETAIL * first > 0:
        return "RGB"
    raise unsupported(_MISFIT)


def _to_rgb(frame: Frame) -> Samples:
    """Convert YCbCr of any depth, in the full or in the video range."""
    white = 2**frame.bits - 1
    step = 2 ** (frame.bits - 8)
    centred = frame.samples.astype(np.float32)
    centred[..., 1:] -= 128 * step
    if frame.colours.startswith("YBR_PARTIAL"):
        centred[..., 0] -= 16 * step
        centred *= np.array([white / 219, white / 224, white / 224], dtype=np.float32) / step
    rgb = centred @ _RGB_FROM_YCBCR
    return np.asarray(rgb.round(out=rgb).clip(0, white, out=rgb).astype(frame.samples.dtype))
