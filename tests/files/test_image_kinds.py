"""Every kind of TIFF, PNG and JPEG shows the picture that went into it, or is refused in true words."""

import io
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from image_files import (
    GREY,
    LESION,
    assert_shows,
    camera_jpeg,
    dicom,
    palette_of_lesion,
    png,
    png_chunk,
    quantised,
    raw_file,
    ycbcr,
)
from PIL import ExifTags, Image
from pydicom import uid

from bal_desktop import BalError
from bal_desktop.images import load

RGB = quantised(LESION, 8)
ALPHA = np.broadcast_to(np.linspace(0, 1, GREY.shape[1]), GREY.shape)
ON_WHITE = LESION * ALPHA[..., None] + 1 - ALPHA[..., None]
INDICES, PALETTE = palette_of_lesion(256)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "picture"


@pytest.mark.parametrize("used_bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("picture", [GREY, LESION], ids=["grey", "colour"])
def test_fewer_bits_in_sixteen_are_not_dark(file, picture, used_bits):
    samples = quantised(picture, used_bits).astype(np.uint16)
    assert_shows(png(file, samples, 16), picture)
    tifffile.imwrite(file, samples)
    assert_shows(file, picture)


@pytest.mark.parametrize("alpha_bits", [12, 16])
def test_deep_alpha_has_a_depth_of_its_own(file, alpha_bits):
    assert_shows(png(file, np.dstack([quantised(LESION, 12), quantised(ALPHA, alpha_bits)]), 16), ON_WHITE)


@pytest.mark.parametrize("bits", [1, 2, 4, 8, 16])
def test_a_png_of_any_depth_has_its_transparent_shade(file, bits):
    samples = quantised(GREY, bits)
    shade = samples[20, 24]
    png(file, samples, bits, png_chunk(b"tRNS", int(shade).to_bytes(2, "big")))
    assert_shows(file, np.where(samples == shade, 1, samples / (2**bits - 1)), within=0.3)


TIFFS = {
    "floats to 1": (LESION.astype(np.float32), {}, LESION),
    "floats to 255": (LESION * 255, {}, LESION),
    "halves": (LESION.astype(np.float16), {}, LESION),
    "32 bits": (quantised(LESION, 32), {}, LESION),
    "signed": ((LESION * 32767).astype(np.int16), {}, LESION),
    "planes": (np.moveaxis(quantised(LESION, 16), -1, 0), {"planarconfig": "separate", "byteorder": ">"}, LESION),
    "tiles": (quantised(LESION, 16), {"tile": (32, 32), "compression": "lzw", "predictor": True}, LESION),
    "BigTIFF": (RGB, {"bigtiff": True}, LESION),
    "JPEG": (RGB, {"compression": "jpeg", "compressionargs": {"level": 98}}, LESION),
    "YCbCr": (ycbcr(8), {"photometric": "ycbcr"}, LESION),
    "YCbCr upside down": (
        ycbcr(8)[::-1, ::-1],
        {"photometric": "ycbcr", "extratags": [(ExifTags.Base.Orientation, "H", 1, 3)]},
        LESION,
    ),
    "from white": (quantised(1 - GREY, 16), {"photometric": "miniswhite"}, GREY),
    "below zero": ((GREY * 2000 - 1000).astype(np.int16), {"photometric": "minisblack"}, GREY),
    "CMYK": (quantised(np.dstack([1 - LESION, 0 * GREY]), 16), {"photometric": "separated"}, LESION),
    "palette": (INDICES, {"photometric": "palette", "colormap": quantised(PALETTE, 16).T}, PALETTE[INDICES]),
    "alpha": (quantised(np.dstack([LESION, ALPHA]), 16), {"extrasamples": [2]}, ON_WHITE),
    "premultiplied": (quantised(np.dstack([LESION * ALPHA[..., None], ALPHA]), 8), {"extrasamples": [1]}, ON_WHITE),
    "mask": (quantised(np.dstack([LESION, ALPHA]), 8), {"extrasamples": [0]}, LESION),
    "odd tags": (RGB, {"extratags": [(274, "s", 0, "up"), (34675, "s", 0, "sRGB"), (34665, "I", 1, 10**9)]}, LESION),
}


@pytest.mark.parametrize("kind", TIFFS)
def test_every_kind_of_tiff(file, kind):
    samples, options, expected = TIFFS[kind]
    tifffile.imwrite(file, samples, **{"photometric": "rgb"} | options)
    assert_shows(file, expected)


def test_a_tiff_in_cielab(file):
    # The coordinates of sRGB's (200, 140, 120) under D50.
    lab = np.full((4, 4, 3), (round(64.1 * 2.55), 22, 20), np.uint8)
    tifffile.imwrite(file, lab, photometric="cielab")
    assert load(file).getpixel((0, 0)) == pytest.approx((200, 140, 120), abs=3)


def test_a_tiff_that_starts_with_a_thumbnail_shows_its_picture(file):
    with tifffile.TiffWriter(file) as tiff:
        tiff.write(RGB[::4, ::4], subfiletype=1)
        tiff.write(RGB)
    assert_shows(file, LESION)


@pytest.mark.parametrize(
    "content",
    [
        imagecodecs.jpeg_encode(quantised(LESION, 12), level=98, bitspersample=12),
        imagecodecs.jpeg_encode(RGB, lossless=True, colorspace="RGB", outcolorspace="RGB"),
        imagecodecs.jpegls_encode(RGB),
        imagecodecs.avif_encode(quantised(LESION, 10), level=95, bitspersample=10, speed=10),
    ],
    ids=["12-bit JPEG", "lossless JPEG", "JPEG-LS", "AVIF"],
)
def test_rarer_formats(file, content):
    file.write_bytes(content)
    assert_shows(file, LESION)


def test_deep_grey_heic_is_not_white():
    # Made by: magick -size 16x16 "xc:gray(40%)" -colorspace Gray -depth 10 deep_grey.heic
    assert_shows(Path(__file__).with_name("deep_grey.heic"), np.full((16, 16), 0.4))


ADOBE_PRIMARIES = {ExifTags.Base.PrimaryChromaticities: (0.64, 0.33, 0.21, 0.71, 0.15, 0.06)}


@pytest.mark.parametrize(
    ("space", "index", "tags", "red"),
    [
        (0xFFFF, "R03", {}, 212),
        (0xFFFF, None, ADOBE_PRIMARIES, 212),
        (2, None, {}, 212),
        (0xFFFF, None, {}, 190),
        (1, "R98", {}, 190),
        (1, "R03", ADOBE_PRIMARIES, 190),  # An editor converted it, and kept the camera's other tags.
    ],
)
def test_a_cameras_adobe_rgb_is_converted(file, space, index, tags, red):
    camera_jpeg(file, np.full_like(RGB, (190, 120, 100)), space, index, tags)
    assert load(file).getpixel((0, 0))[0] == pytest.approx(red, abs=2)


def test_code_points_name_a_colour_space(file):
    skin = np.full_like(RGB, (190, 120, 100))
    display_p3_in_srgb = pytest.approx((202, 116, 95), abs=2)
    assert load(png(file, skin, 8, png_chunk(b"cICP", bytes([12, 13, 0, 1])))).getpixel((0, 0)) == display_p3_in_srgb
    file.write_bytes(imagecodecs.avif_encode(skin, level=95, speed=10, primaries=12, transfer=13))
    assert load(file).getpixel((0, 0)) == display_p3_in_srgb
    file.write_bytes(imagecodecs.avif_encode(skin, level=95, speed=10, primaries=9, transfer=16))
    with pytest.raises(BalError, match="HDR"):
        load(file)


def sideways_exif():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Make] = "Dermatoscope"
    exif[ExifTags.Base.XResolution] = 300.0
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAltitude] = 12.5
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.ColorSpace] = 1
    return exif.tobytes()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP"])
def test_no_byte_of_exif_costs_the_picture_and_only_its_own_cost_the_orientation(file, file_format):
    exif = sideways_exif()
    sideways = Image.fromarray(np.rot90(RGB[:16, :32]))
    rng = np.random.default_rng(0)
    first_of_other_directories = exif.index(b"Dermatoscope")
    for place in range(6, len(exif)):
        odd = exif[:place] + bytes([rng.choice([0, 2, 7, 10, 255])]) + exif[place + 1 :]
        sideways.save(file, file_format, exif=odd)
        size = load(file).size
        assert size == (32, 16) or place < first_of_other_directories


def test_an_avif_is_upright_whatever_its_exif(file):
    Image.fromarray(np.rot90(RGB)).save(file, "AVIF", quality=100, subsampling="4:4:4", speed=10, exif=sideways_exif())
    assert_shows(file, LESION)
    file.write_bytes(file.read_bytes().replace(b"MM\0*", b"none"))
    assert_shows(file, LESION)


@pytest.mark.parametrize(
    "segment",
    [b"\xe0JFIF\0", b"\xeeAdobe", b"\xe2ICC_PROFILE\0", b"\xe2MPF\0MM", b"\xedPhotoshop 3.0\08BIM\4", b"\xe1Exif\0\0"],
)
def test_an_odd_segment_costs_no_jpeg(file, segment):
    length = (len(segment) + 1).to_bytes(2, "big")
    Image.fromarray(RGB).save(file, "JPEG", quality=98, extra=b"\xff" + segment[:1] + length + segment[1:])
    assert_shows(file, LESION)


@pytest.mark.parametrize(
    "chunk",
    [
        png_chunk(b"tEXt", b"Comment\0edited")[:-1] + b"?",
        png_chunk(b"zTXt", b"Comment\0\0" + zlib.compress(bytes(10**7))),
        png_chunk(b"iCCP", b"profile\0\7"),
        png_chunk(b"pHYs", b"\0"),
        png_chunk(b"cICP", b"\1"),
    ],
    ids=["checksum", "long text", "profile", "resolution", "code points"],
)
def test_an_odd_chunk_costs_no_png(file, chunk):
    sideways = png_chunk(b"eXIf", sideways_exif()[6:])
    assert_shows(png(file, np.rot90(RGB), 8, before=chunk, after=sideways), LESION)


def saved(file_format, **options):
    content = io.BytesIO()
    Image.fromarray(RGB).save(content, file_format, **options)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (saved("GIF"), "a GIF"),
        (saved("JPEG2000"), "a JPEG 2000 file"),
        (saved("PDF"), "a PDF"),
        (saved("BMP")[:30] + b"\4" + saved("BMP")[31:], "an unusual kind of BMP"),
        (saved("JPEG").replace(b"\xff\xc0", b"\xff\xc5", 1), "a hierarchical"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "a video"),
        (b"\0\0\0\x18ftypcrx \0\0\0\1crx isom", "a camera's RAW file"),
        (b"II*\0\x10\0\0\0CR\2\0", "a camera's RAW file"),
        (b"FUJIFILMCCD-RAW 0201", "a camera's RAW file"),
        (b"BMI,age,site\n24,61,back\n", "not a JPEG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_refused_by_name(file, content, name):
    file.write_bytes(content)
    with pytest.raises(BalError, match=f"^{name}"):
        load(file)


def test_other_kinds_of_tiff_are_refused_by_name(file):
    with pytest.raises(BalError, match="a camera's RAW file"):
        load(raw_file(file, RGB))
    tifffile.imwrite(file, np.zeros((4, 4, 6), np.uint8), photometric="minisblack", planarconfig="contig")
    with pytest.raises(BalError, match="6 channels"):
        load(file)
    tifffile.imwrite(file, GREY.astype(np.complex64))
    with pytest.raises(BalError, match="unusual type of samples"):
        load(file)


def test_a_file_that_is_cut_short_is_damaged_in_every_format(file):
    contents = [saved(name) for name in ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "AVIF")]
    contents.append(saved("TIFF", compression="tiff_lzw"))
    contents.append(png(file, quantised(LESION, 16), 16).read_bytes())
    contents.append(imagecodecs.jpeg_encode(quantised(LESION, 12), bitspersample=12))
    for options in ({"compression": "jpeg"}, {"compression": "lzw"}):
        tifffile.imwrite(file, RGB, **options)
        contents.append(file.read_bytes())
    tifffile.imwrite(file, ycbcr(8), photometric="ycbcr")
    contents.append(file.read_bytes())
    for syntax in (uid.ExplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian):
        contents.append(dicom(file, RGB, "RGB", syntax=syntax).read_bytes())
    contents.append(dicom(file, RGB, "RGB", stream=saved("JPEG"), syntax=uid.JPEGBaseline8Bit).read_bytes())
    for content in contents:
        for tenths in (3, 6, 9):
            file.write_bytes(content[: len(content) * tenths // 10])
            with pytest.raises(BalError, match=r"^damaged"):
                load(file)
