"""Every kind of DICOM shows the picture that went into it. compare_decoders.py checks the same against DCMTK."""

import io
from collections import Counter

import imagecodecs
import numpy as np
import pydicom
import pytest
from helpers import write_dicom
from image_files import (
    GREY,
    LESION,
    assert_shows,
    dicom,
    item,
    palette_of_lesion,
    palette_tags,
    quantised,
    subsampled,
    ycbcr,
)
from PIL import Image
from pydicom import uid

from bal_desktop import BalError
from bal_desktop.images import load

RGB = quantised(LESION, 8)
ADOBE_SAYS_YCBCR = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x01"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "IM0001"


def lossless_jpeg(samples, bits):
    space = "RGB" if samples.ndim == 3 else "GRAYSCALE"
    return imagecodecs.jpeg_encode(samples, lossless=True, bitspersample=bits, colorspace=space, outcolorspace=space)


CODINGS = {
    uid.ImplicitVRLittleEndian: lambda samples, bits: None,
    uid.DeflatedExplicitVRLittleEndian: lambda samples, bits: None,
    uid.JPEGLosslessSV1: lossless_jpeg,
    uid.JPEGLSLossless: lambda samples, bits: imagecodecs.jpegls_encode(samples),
    uid.JPEG2000Lossless: lambda samples, bits: imagecodecs.jpeg2k_encode(samples, codecformat="j2k", mct=False),
    uid.HTJ2KLossless: lambda samples, bits: imagecodecs.htj2k_encode(samples, reversible=True, rgb=False),
}


@pytest.mark.parametrize("syntax", CODINGS, ids=lambda syntax: syntax.keyword)
@pytest.mark.parametrize("bits", [8, 12, 16])
def test_every_interpretation_survives_every_lossless_coding(file, syntax, bits):
    indices, palette = palette_of_lesion(2**bits)
    grey = quantised(GREY, bits)
    signed = (grey.astype(int) - 2 ** (bits - 1)).astype(f"i{grey.itemsize}")
    for samples, colours, tags, expected in [
        (quantised(LESION, bits), "RGB", {}, LESION),
        (ycbcr(bits), "YBR_FULL", {}, LESION),
        (grey, "MONOCHROME2", {}, GREY),
        (grey, "MONOCHROME1", {}, 1 - GREY),
        (signed, "MONOCHROME2", {}, GREY),
        (indices, "PALETTE COLOR", palette_tags(palette, 8), palette[indices]),
        (indices, "PALETTE COLOR", palette_tags(palette, 16), palette[indices]),
    ]:
        cells = samples.view(f"u{samples.itemsize}") & (2**bits - 1)
        stream = CODINGS[syntax](cells, bits)
        assert_shows(dicom(file, samples, colours, bits, stream=stream, syntax=syntax, **tags), expected)


@pytest.mark.parametrize(
    ("samples", "colours", "bits", "tags"),
    [
        (RGB, "RGB", 8, {"PlanarConfiguration": 1}),
        (ycbcr(12), "YBR_FULL", 12, {"PlanarConfiguration": 1}),
        (subsampled(ycbcr(8)), "YBR_FULL_422", 8, {}),
        (subsampled(ycbcr(8, partial=True)), "YBR_PARTIAL_422", 8, {}),
        (quantised(LESION, 12) << 4, "RGB", 12, {"HighBit": 15}),
        (quantised(LESION, 12) | 0xA000, "RGB", 12, {}),
        (np.stack([RGB, 255 - RGB]), "RGB", 8, {"NumberOfFrames": 2}),
        # The tags of the rest are wrong, or missing.
        (quantised(LESION, 12), "RGB", 16, {}),
        (quantised(LESION, 12), "RGB", 12, {"HighBit": 15}),
        (RGB, "YBR_FULL_422", 8, {}),
        (ycbcr(8), "YBR_FULL_422", 8, {}),
        (RGB, "YBR_RCT", 8, {}),
        (RGB, "RGB", 8, {"NumberOfFrames": 0, "PlanarConfiguration": None, "BitsStored": None}),
        (RGB, "RGB", 8, {"PhotometricInterpretation": None, "PixelRepresentation": None}),
        (RGB, "RGB", 8, {"PixelAspectRatio": [0, 0], "ICCProfile": b"no profile", "OpticalPathSequence": []}),
    ],
)
def test_uncompressed_colour(file, samples, colours, bits, tags):
    assert_shows(dicom(file, samples, colours, bits, **tags), LESION)


def test_run_length_coding_and_big_endian(file):
    dataset = pydicom.dcmread(dicom(file, quantised(LESION, 12), "RGB", 12))
    dataset.compress(uid.RLELossless)
    dataset.save_as(file)
    assert_shows(file, LESION)
    assert_shows(dicom(file, quantised(LESION, 12).astype(">u2"), "RGB", 12, syntax=uid.ExplicitVRBigEndian), LESION)


def baseline_jpeg(**options):
    content = io.BytesIO()
    Image.fromarray(RGB).save(content, "JPEG", quality=98, **options)
    return content.getvalue()


def without_jfif(jpeg):
    return jpeg[:2] + jpeg[20:]


@pytest.mark.parametrize("colours", ["RGB", "YBR_FULL", "YBR_FULL_422"])
@pytest.mark.parametrize(
    ("syntax", "stream"),
    [
        (uid.JPEGBaseline8Bit, baseline_jpeg()),
        (uid.JPEGBaseline8Bit, without_jfif(baseline_jpeg())),
        (uid.JPEGBaseline8Bit, baseline_jpeg(extra=ADOBE_SAYS_YCBCR)),
        (uid.JPEGBaseline8Bit, baseline_jpeg(keep_rgb=True)),
        (uid.JPEGBaseline8Bit, baseline_jpeg(progressive=True)),
        (uid.JPEG2000, imagecodecs.jpeg2k_encode(RGB, codecformat="jp2", mct=True)),
    ],
    ids=["JFIF", "subsampled", "Adobe YCbCr", "Adobe RGB", "progressive", "JPEG 2000"],
)
def test_a_stream_that_says_how_its_colour_is_coded_outranks_the_tags(file, colours, syntax, stream):
    assert_shows(dicom(file, RGB, colours, stream=stream, syntax=syntax, PlanarConfiguration=1), LESION)


def test_the_tags_decide_where_a_stream_is_silent(file):
    stream = without_jfif(baseline_jpeg(subsampling=0))
    assert_shows(dicom(file, RGB, "YBR_FULL", stream=stream, syntax=uid.JPEGBaseline8Bit), LESION)
    assert_shows(dicom(file, RGB, "RGB", stream=stream, syntax=uid.JPEGBaseline8Bit), ycbcr(8) / 255)


def test_twelve_bit_lossy_jpeg(file):
    samples = quantised(LESION, 12)
    stream = imagecodecs.jpeg_encode(samples, level=98, bitspersample=12)
    assert_shows(dicom(file, samples, "YBR_FULL_422", 12, stream=stream, syntax=uid.JPEGExtended12Bit), LESION)


WINDOW = {"WindowCenter": 128, "WindowWidth": 256}
TABLE = item(LUTDescriptor=[3, 100, 16], LUTData=np.array([0, 1000, 5000], "<u2").tobytes())


@pytest.mark.parametrize(
    ("kind", "tags", "shown"),
    [
        ("MONOCHROME2", {}, [0, 85, 170, 255]),
        ("MONOCHROME1", {}, [255, 170, 85, 0]),
        ("MONOCHROME2", {"PresentationLUTShape": "INVERSE"}, [255, 170, 85, 0]),
        ("MONOCHROME2", {"RescaleSlope": 2, "RescaleIntercept": -200, **WINDOW}, [0, 0, 200, 255]),
        ("MONOCHROME2", {"VOILUTFunction": "SIGMOID", "WindowCenter": 150, "WindowWidth": 200}, [12, 69, 186, 243]),
        (
            "MONOCHROME2",
            {"SharedFunctionalGroupsSequence": [item(FrameVOILUTSequence=[item(**WINDOW)])]},
            [0, 100, 200, 255],
        ),
        ("MONOCHROME2", {"VOILUTSequence": [TABLE]}, [0, 0, 255, 255]),
        ("MONOCHROME2", {"RescaleSlope": "", "RescaleIntercept": "", "WindowWidth": 0}, [0, 85, 170, 255]),
        ("MONOCHROME2", {"WindowCenter": 5000, "WindowWidth": 10}, [0, 85, 170, 255]),
    ],
)
def test_grey_is_shown_as_its_tags_say(file, kind, tags, shown):
    write_dicom(file, np.array([[0, 100, 200, 300]], np.uint16), kind, **tags)
    assert np.asarray(load(file))[0, :, 0].tolist() == shown


def test_a_decimal_comma_costs_no_picture(file):
    dicom(file, quantised(GREY, 12), "MONOCHROME2", 12, WindowCenter="20.5", WindowWidth="40.5", RescaleSlope="1.25")
    content = file.read_bytes()
    for number in (b"20.5", b"40.5", b"1.25"):
        content = content.replace(number, number.replace(b".", b","), 1)
    file.write_bytes(content)
    assert_shows(file, GREY)


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian])
def test_a_file_needs_no_preamble_and_no_header(file, syntax):
    content = dicom(file, RGB, "RGB", syntax=syntax).read_bytes()
    header_end = 144 + int.from_bytes(content[140:144], "little")
    for start in (132, header_end):
        file.write_bytes(content[start:])
        assert_shows(file, LESION)


@pytest.mark.parametrize("padding", [b"\0", b"\xff", b"text"])
def test_padding_after_the_pixels_costs_no_picture(file, padding):
    file.write_bytes(dicom(file, RGB, "RGB").read_bytes() + padding * 64)
    assert_shows(file, LESION)


def test_an_icon_is_not_taken_for_the_picture(file):
    icon = item(Rows=2, Columns=2, BitsAllocated=8, PixelData=bytes(4))
    assert_shows(dicom(file, RGB, "RGB", IconImageSequence=[icon]), LESION)


def test_oblong_pixels_are_made_square(file):
    assert load(dicom(file, RGB, "RGB", PixelAspectRatio=[4, 5])).size == (80, 48)


def test_a_named_colour_space_is_applied(file):
    dicom(file, np.full_like(RGB, (190, 120, 100)), "RGB", ColorSpace="ADOBERGB")
    assert load(file).getpixel((0, 0)) == pytest.approx((212, 121, 99), abs=1)


@pytest.mark.parametrize(
    ("arguments", "tags", "reason"),
    [
        ((RGB, "HSV"), {}, "of the kind HSV, which cannot be read"),
        ((RGB, "RGB"), {"stream": b"film", "syntax": uid.MPEG4HP41}, "MPEG-4"),
        ((RGB, "MONOCHROME2"), {"SamplesPerPixel": 1}, "do not fit its tags"),
        ((np.full_like(RGB, 150), "YBR_FULL_422"), {}, "do not fit its tags"),
        ((RGB[..., 0], "PALETTE COLOR"), {}, "lacks its palette"),
        ((RGB, "RGB"), {"PixelData": None, "SOPClassUID": uid.BasicTextSRStorage}, "without an image"),
        ((RGB[:20], "RGB"), {}, "damaged"),
        ((RGB, "RGB"), {"stream": baseline_jpeg()[:-400], "syntax": uid.JPEGBaseline8Bit}, "damaged"),
    ],
)
def test_what_cannot_be_shown_is_named(file, arguments, tags, reason):
    with pytest.raises(BalError, match=reason):
        load(dicom(file, *arguments, **tags))


def test_a_deflated_file_is_limited_by_what_it_inflates_to(file, monkeypatch):
    dicom(file, np.zeros_like(RGB), "RGB", syntax=uid.DeflatedExplicitVRLittleEndian)
    monkeypatch.setattr("bal_desktop.images.dicom_tags.MAX_BYTES", 2 * file.stat().st_size)
    with pytest.raises(BalError, match="larger than"):
        load(file)


def test_a_lossy_dicom_shows_the_same_picture_as_a_lossless_one(data):
    folder = data / "formats" / "dicom"
    assert_shows(folder / "SC_rgb_jpeg_dcmtk.dcm", np.asarray(load(folder / "SC_rgb_rle.dcm")) / 255)


def test_a_colour_dicom_keeps_its_pixels(file):
    np.testing.assert_array_equal(load(write_dicom(file, RGB)), RGB)


def test_patients_make_groups_unless_their_id_is_a_placeholder(create, tmp_path):
    folder = tmp_path / "pacs"
    folder.mkdir()
    patients = ["P7", "P7", "P8", "ANONYMOUS", "ANONYMOUS", "", ""]
    for index, patient in enumerate(patients):
        write_dicom(folder / f"{index}", RGB[:6, :9] + index, PatientID=patient)
    pool = create(folder).inspect().snapshot.pool
    group_sizes = Counter(pool.group)
    grouped = {path for path, group in zip(pool.paths, pool.group, strict=True) if group_sizes[group] > 1}
    assert grouped == {"0", "1"}
    assert len(set(pool.lesion)) == len(patients)
