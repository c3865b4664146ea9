"""Writers of one known picture in many kinds of file."""

import struct
import zlib

import numpy as np
import pydicom
import tifffile
from PIL import ExifTags, Image
from pydicom import encaps, uid

from bal_desktop.images import load

HEIGHT = 48
WIDTH = 64


def _draw_lesion():
    """Return a brown spot off the centre of grainy skin, with a black and a white corner, from 0 to 1."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    spot = np.exp(-((x - 24) ** 2 + (y - 20) ** 2) / 150)[..., None]
    grain = np.random.default_rng(0).normal(0, 0.015, (HEIGHT, WIDTH, 1))
    picture = (1 - spot) * [0.85, 0.62, 0.52] + spot * [0.35, 0.2, 0.12] + grain
    picture[:8, :8] = 0
    picture[-8:, -8:] = 1
    return picture


LESION = _draw_lesion()
GREY = LESION[..., 1]


def quantised(picture, bits):
    return np.round(picture * (2**bits - 1)).astype(np.min_scalar_type(2**bits - 1))


def ycbcr(bits, partial=False):
    """Return the lesion as YCbCr, by the formulas of ITU-R BT.601."""
    luma = LESION @ [0.299, 0.587, 0.114]
    channels = np.dstack([luma, (LESION[..., 2] - luma) / 1.772, (LESION[..., 0] - luma) / 1.402])
    step = 2 ** (bits - 8)
    if partial:
        levels = (channels * [219, 224, 224] + [16, 128, 128]) * step
    else:
        levels = channels * (2**bits - 1) + np.array([0, 128, 128]) * step
    return levels.round().astype(np.min_scalar_type(2**bits - 1))


def subsampled(samples):
    """Return YCbCr as DICOM's 4:2:2, in which two pixels share their colour."""
    return np.dstack([samples[:, ::2, 0], samples[:, 1::2, 0], samples[:, ::2, 1], samples[:, ::2, 2]])


def palette_of_lesion(entries):
    """Return indices and a palette from 0 to 1, which together give the lesion's grey in brown."""
    palette = np.linspace(0, 1, entries)[:, None] * [1, 0.7, 0.5]
    return np.round(GREY * (entries - 1)).astype(np.min_scalar_type(entries - 1)), palette


def palette_tags(palette, bits):
    tags = {}
    for name, entries in zip(("Red", "Green", "Blue"), quantised(palette, bits).T, strict=True):
        tags[f"{name}PaletteColorLookupTableDescriptor"] = [len(palette) % 2**16, 0, bits]
        tags[f"{name}PaletteColorLookupTableData"] = entries.tobytes()
    return tags


def item(**tags):
    dataset = pydicom.Dataset()
    dataset.update(tags)
    return dataset


def dicom(file, samples, colours, bits=8, *, stream=None, syntax=uid.ExplicitVRLittleEndian, **tags):
    """Write samples, or a compressed `stream` of them, under any tags. A tag that is None is left out."""
    dataset = item(
        SOPClassUID=uid.SecondaryCaptureImageStorage,
        SOPInstanceUID="1.2.3",
        Rows=HEIGHT,
        Columns=WIDTH,
        PhotometricInterpretation=colours,
        SamplesPerPixel=1 if samples.ndim == 2 else 3,
        BitsAllocated=8 * samples.itemsize,
        BitsStored=bits,
        HighBit=bits - 1,
        PixelRepresentation=int(samples.dtype.kind == "i"),
    )
    if samples.ndim > 2:
        dataset.PlanarConfiguration = 0
    if tags.get("PlanarConfiguration") == 1:
        samples = np.moveaxis(samples, -1, -3)
    dataset.PixelData = encaps.encapsulate([bytes(stream)]) if stream else samples.tobytes()
    for keyword, value in tags.items():
        if value is None:
            delattr(dataset, keyword)
        else:
            setattr(dataset, keyword, value)
    dataset.ensure_file_meta()
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(file, enforce_file_format=True)
    return file


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(file, samples, bits, before=b"", after=b"", indexed=False):
    """Write samples of any depth, with any chunks before and after them."""
    samples = np.atleast_3d(samples)
    height, width, channels = samples.shape
    colour_type = 3 if indexed else {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    digits = samples.reshape(height, -1, 1).astype(int) >> np.arange(bits)[::-1] & 1
    rows = np.packbits(digits.reshape(height, -1), axis=1)
    header = png_chunk(b"IHDR", struct.pack(">2I5B", width, height, bits, colour_type, 0, 0, 0))
    data = png_chunk(b"IDAT", zlib.compress(np.pad(rows, [(0, 0), (1, 0)]).tobytes()))
    file.write_bytes(b"\x89PNG\r\n\x1a\n" + header + before + data + after + png_chunk(b"IEND", b""))
    return file


def camera_jpeg(file, pixels, colour_space, interoperability=None, tags=None):
    """Write a JPEG that names its colour space as cameras do, in EXIF."""
    exif = Image.Exif()
    exif.update(tags or {})
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.ColorSpace] = colour_space
    if interoperability:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.IFD.Interop] = {ExifTags.Interop.InteropIndex: interoperability}
    Image.fromarray(pixels).save(file, "JPEG", exif=exif, quality=100)
    return file


def raw_file(file, thumbnail):
    """Write a file in the layout of DNG and NEF: a thumbnail, and the sensor's values in a directory below it."""
    with tifffile.TiffWriter(file) as tiff:
        tiff.write(thumbnail, subfiletype=1, subifds=1)
        tiff.write(np.zeros((4 * HEIGHT, 4 * WIDTH), np.uint16), photometric="cfa")
    return file


def assert_shows(file, picture, within=1.5):
    """Assert that a file shows a grey or colour picture from 0 to 1, but for rounding and mild compression."""
    shown = np.asarray(load(file))
    assert shown.shape[:2] == picture.shape[:2]
    assert np.abs(shown - 255 * np.atleast_3d(picture)).mean() < within
