"""Compare our decoding of every kind of image file with that of independent programs.

It exits with 1 if any picture differs. It needs DCMTK, ImageMagick and libtiff's tools on the path, and `gdcmconv`,
which is in Debian's libgdcm-tools and in the wheel python-gdcm:

    micromamba create -p tools -c conda-forge dcmtk imagemagick libtiff
    PATH=$PATH:tools/bin python tests/files/compare_decoders.py

The programs also write most of the files, so that no library of ours is checked against itself.
"""

import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from contextlib import chdir
from itertools import product
from pathlib import Path

import numpy as np
import pydicom
from image_files import (
    GREY,
    HEIGHT,
    LESION,
    WIDTH,
    dicom,
    item,
    palette_of_lesion,
    palette_tags,
    png,
    png_chunk,
    quantised,
    subsampled,
    ycbcr,
)
from PIL import Image

from bal_desktop import BalError
from bal_desktop.images import load

MAX_DIFFERENCE = 2.0
"""The mean difference that rounding and the upsampling of colour can explain, in levels of 255."""
LOSSLESS_CODINGS = [
    "dcmconv +te",
    "dcmconv +ti",
    "dcmconv +tb",
    "dcmconv +td",
    "dcmcrle",
    "dcmcjpeg +e1",
    "dcmcjpeg +el +fs 1 -ot",
    "dcmcjpls +in",
    "dcmcjpls +il",
    "dcmcjpls +is",
    "gdcmconv --jpeg",
    "gdcmconv --jpegls",
    "gdcmconv --j2k",
]
LOSSY_CODINGS = [
    *(f"dcmcjpeg +eb {colour}" for colour in ("+cr", "+s2", "+s4", "+n1", "+n2", "+np")),
    "dcmcjpeg +ee +bt",
    "dcmcjpeg +ep",
    "dcmcjpls +en",
]
# The encoder spoils these.
MISCODED = (
    " 6, dcmcjpls +en",  # The stream is invalid to CharLS 2.
    *(f"high bit, gdcmconv --{coding}" for coding in ("jpeg", "jpegls", "j2k")),  # It resets HighBit but moves no bits.
    *(f"YBR_FULL_422 16, gdcmconv --{coding}" for coding in ("jpeg", "jpegls")),  # It upsamples bytes, not samples.
)


def run(*words):
    """Run a command, and return whether it succeeded."""
    command = [part for word in words for part in (word.split() if isinstance(word, str) else [word])]
    return subprocess.run(command, capture_output=True).returncode == 0


def by_dcmtk(file):
    """Decode a DICOM file with its window, or else with the one that the manual promises. GDCM undoes JPEG 2000."""
    tags = pydicom.dcmread(file, force=True)
    if tags.file_meta.get("TransferSyntaxUID") in pydicom.uid.JPEG2000TransferSyntaxes:
        if not run("gdcmconv --raw", file, "raw.dcm"):
            return False
        file = Path("raw.dcm")
    window = ""
    if "WindowWidth" in tags:
        window = "+Wi 1"
    elif "VOILUTSequence" in tags:
        window = "+Wl 1"
    elif tags.get("BitsStored", 8) > 8 or tags.get("PixelRepresentation") or "RescaleSlope" in tags:
        window = "+Wm"
    return run(f"dcm2img -O {window} +op", file, "theirs.ppm")


def copy_of(picture):
    return lambda _: bool(shutil.copy(picture, "theirs.ppm"))


def by_imagemagick(file):
    flatten = "-auto-orient -colorspace sRGB -background white -alpha remove -alpha off -depth 8"
    return run(f"magick {file}[0] {flatten} theirs.ppm")


def by_libtiff(file):
    """Decode a TIFF with libtiff's own conversion, which gets subsampled YCbCr and shallow grey from white right."""
    return run("tiff2rgba", file, "rgba.tif") and by_imagemagick("rgba.tif")


def plain_dicoms():
    """Yield the name and the arguments of an uncompressed file of each photometric interpretation and depth."""
    for bits, colours in product((6, 8, 10, 12, 16, 32), ("MONOCHROME1", "MONOCHROME2")):
        samples = quantised(GREY, bits)
        signed = (samples.astype(np.int64) - 2 ** (bits - 1)).astype(f"i{samples.itemsize}")
        yield f"{colours} {bits}", (samples, colours, bits), {}
        yield f"{colours} {bits} signed", (signed, colours, bits), {}
    for bits, planar in product((8, 10, 12, 16), (0, 1)):
        layout = {"PlanarConfiguration": planar}
        yield f"RGB {bits} planar {planar}", (quantised(LESION, bits), "RGB", bits), layout
        yield f"YBR_FULL {bits} planar {planar}", (ycbcr(bits), "YBR_FULL", bits), layout
    for bits in (8, 16):
        yield f"YBR_FULL_422 {bits}", (subsampled(ycbcr(bits)), "YBR_FULL_422", bits), {}
    yield "YBR_PARTIAL_422 8", (subsampled(ycbcr(8, partial=True)), "YBR_PARTIAL_422", 8), {}
    for index_bits, entry_bits in product((8, 12, 16), (8, 16)):
        indices, palette = palette_of_lesion(2**index_bits)
        arguments = (indices, "PALETTE COLOR", index_bits)
        yield f"PALETTE COLOR {index_bits} to {entry_bits}", arguments, palette_tags(palette, entry_bits)

    grey = (quantised(GREY, 12), "MONOCHROME2", 12)
    window = {"WindowCenter": [2000, 100], "WindowWidth": [1500, 50]}
    curve = quantised(np.linspace(0, 1, 4096) ** 2, 16)
    table = item(LUTDescriptor=[4096, 0, 16], LUTData=curve.tobytes())
    yield "window", grey, window
    yield "sigmoid window", grey, window | {"VOILUTFunction": "SIGMOID"}
    yield "rescaled window", grey, window | {"RescaleSlope": 2, "RescaleIntercept": -2500}
    yield "inverse", grey, {"PresentationLUTShape": "INVERSE"}
    yield "VOI table", grey, {"VOILUTSequence": [table]}
    yield "modality table", grey, {"ModalityLUTSequence": [table]}
    yield "high bit", (quantised(LESION, 12) << 4, "RGB", 12), {"HighBit": 15}
    yield "spare bits set", (quantised(LESION, 12) | 0xA000, "RGB", 12), {}
    yield "two frames", (quantised(np.stack([LESION, 1 - LESION]), 8), "RGB", 8), {"NumberOfFrames": 2}


def dicoms():
    for name, arguments, tags in plain_dicoms():
        plain = dicom(Path("plain.dcm"), *arguments, **tags)
        by_dcmtk(plain)
        # Lossless coding must not change the picture, though DCMTK's and GDCM's own decoders sometimes do.
        uncoded = Path("theirs.ppm").rename("uncoded.ppm")
        for coding in LOSSLESS_CODINGS + LOSSY_CODINGS:
            file = Path("coded.dcm")
            if not f"{name}, {coding}".endswith(MISCODED) and run(coding, plain, file):
                yield f"{name}, {coding}", file, copy_of(uncoded) if coding in LOSSLESS_CODINGS else by_dcmtk


def dicoms_of_others():
    """Yield the files that pydicom's makers collected from real devices and programs."""
    for file in sorted((Path(pydicom.__file__).parent / "data" / "test_files").glob("*.dcm")):
        if "PixelData" in pydicom.dcmread(file, force=True):
            yield file.name, file, by_dcmtk


def draw_sources():
    alpha = np.linspace(0, 1, WIDTH)[None, :].repeat(HEIGHT, axis=0)
    png(Path("opaque.png"), quantised(LESION, 16), 16)
    png(Path("clear.png"), quantised(np.dstack([LESION, alpha]), 16), 16)


def tiffs():
    kinds = {
        "grey": "opaque.png -colorspace Gray",
        "grey and alpha": "clear.png -colorspace Gray",
        "RGB": "opaque.png -type TrueColor",
        "RGB and alpha": "clear.png",
        "RGB and premultiplied alpha": "clear.png -define tiff:alpha=associated",
        "CMYK": "opaque.png -colorspace CMYK",
    }
    floating = "-define quantum:format=floating-point"
    depths = [f"-depth {bits}" for bits in (1, 2, 4, 8, 10, 12, 14, 16, 32)]
    depths += [f"-depth {bits} {floating}" for bits in (16, 32, 64)]
    layouts = ["-compress None", "-compress None -interlace plane", "-compress Zip -define tiff:endian=msb"]
    commands = [f"{kind} {depth} {layout}" for kind, depth, layout in product(kinds.values(), depths, layouts)]
    # ImageMagick misreads its own grey with alpha of one bit.
    commands = [command for command in commands if not command.startswith(kinds["grey and alpha"] + " -depth 1 ")]
    commands += [f"opaque.png -colors {2**bits} -type Palette -depth {bits}" for bits in (1, 2, 4, 8)]
    commands += [f"opaque.png -colorspace Lab -depth {bits}" for bits in (8, 16)]
    for compression, bits in product(("LZW", "RLE", "Zstd", "LZMA", "JPEG", "WebP"), (8, 16)):
        commands.append(f"opaque.png -depth {bits} -compress {compression}")
        commands.append(f"opaque.png -depth {bits} -compress {compression} -define tiff:tile-geometry=32x32")
    commands += [f"opaque.png -monochrome -compress {compression}" for compression in ("Fax", "Group4")]
    turns = "TopRight BottomRight BottomLeft LeftTop RightTop RightBottom LeftBottom"
    commands += [f"opaque.png -depth {bits} -orient {turn}" for bits, turn in product((8, 16), turns.split())]
    as_ycbcr = "opaque.png -depth 8 -colorspace YCbCr"
    commands += [f"{as_ycbcr} -sampling-factor 1x1 -orient {turn}" for turn in ("TopLeft", *turns.split())]
    commands += ["opaque.png clear.png -depth 8"]
    file = Path("made.tif")
    for command in commands:
        if run("magick", command, file):
            yield command, file, by_imagemagick

    run("magick opaque.png -depth 8 plain.tif")
    for options in ("-8", "-c jpeg -r 16", "-c jpeg:r -r 16", "-c lzw:2 -p separate", "-f lsb2msb -c packbits"):
        if run("tiffcp", options, "plain.tif", file):
            yield f"tiffcp {options}", file, by_libtiff
    from_white = "opaque.png -colorspace Gray -define quantum:polarity=min-is-white"
    commands = [f"{from_white} -depth {bits}" for bits in (1, 2, 4, 8, 16)]
    commands += [f"{as_ycbcr} -sampling-factor {sampling} -compress LZW" for sampling in ("2x1", "2x2")]
    for command in commands:
        if run("magick", command, file):
            yield command, file, by_libtiff


def pngs():
    file = Path("made.png")
    depths = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}
    sources = {0: "opaque.png -colorspace Gray", 2: "opaque.png", 4: "clear.png -colorspace Gray", 6: "clear.png"}
    for colour_type, interlace in product(depths, ("None", "PNG")):
        for bits in depths[colour_type]:
            source = sources.get(colour_type, f"opaque.png -colors {2**bits}")
            depth = "" if colour_type == 3 else f"-depth {bits}"
            kind = f"-define png:color-type={colour_type} -define png:bit-depth={bits}"
            command = f"{source} {depth} {kind} -interlace {interlace}"
            if run("magick", command, file):
                yield command, file, by_imagemagick

    for picture, bits in [*product([GREY], depths[0]), *product([LESION], depths[2])]:
        samples = quantised(picture, bits)
        transparent = png_chunk(b"tRNS", np.atleast_1d(samples[20, 24]).astype(">u2").tobytes())
        yield f"one of {samples.shape} in {bits} bits is clear", png(file, samples, bits, transparent), by_imagemagick
    for bits in depths[3]:
        indices, palette = palette_of_lesion(2**bits)
        chunks = png_chunk(b"PLTE", quantised(palette, 8).tobytes()) + png_chunk(b"tRNS", bytes([0, 128]))
        yield f"palette of {bits} bits with alpha", png(file, indices, bits, chunks, indexed=True), by_imagemagick


def other_formats():
    samplings = [f"-sampling-factor {factor}" for factor in ("1x1", "2x1", "1x2", "2x2", "4x1")]
    spaces = [f"-colorspace {space}" for space in ("Gray", "CMYK")]
    codings = ["-interlace JPEG", "-define jpeg:arithmetic-coding=true", "-compress LosslessJPEG"]
    chromas = [f"-define heic:chroma={chroma}" for chroma in (420, 422, 444)]
    heif = [f"opaque.png -depth {bits} {chroma}" for bits, chroma in product((8, 10, 12), chromas)]
    heif += [f"clear.png -depth {bits}" for bits in (8, 10)]
    heif += [f"opaque.png -depth {bits} -colorspace Gray" for bits in (8, 10)]
    heif += [f"opaque.png -depth 8 -orient {turn}" for turn in ("TopRight", "BottomRight", "RightTop", "LeftTop")]
    bmp = ["opaque.png", "clear.png", "opaque.png -monochrome"]
    bmp += [f"opaque.png -colors {count} -compress {kind}" for count, kind in product((16, 256), ("None", "RLE"))]
    bmp += [f"opaque.png -define bmp:subtype={subtype}" for subtype in ("RGB555", "RGB565")]
    bmp += [f"opaque.png -define bmp:format={version}" for version in ("bmp2", "bmp3")]
    commands = {
        "jpg": [f"opaque.png {option}" for option in samplings + spaces + codings],
        "bmp": bmp,
        "webp": [f"{source}.png -quality {quality}" for source, quality in product(("opaque", "clear"), (80, 100))],
        "avif": heif,
        "heic": heif,
    }
    for extension, variants in commands.items():
        file = Path(f"made.{extension}")
        for command in variants:
            if run("magick", command, file):
                yield f"{extension} {command}", file, by_imagemagick


def compare(file, decode):
    """Return a verdict, and what there is to say about it."""
    theirs = Path("theirs.ppm")
    theirs.unlink(missing_ok=True)
    they_can = decode(file)
    try:
        ours = np.asarray(load(file), float)
    except BalError as error:
        if they_can and "damaged" in str(error):
            return "wrongly called damaged", ""
        return "refused", str(error)
    if not they_can:
        return "only we read", ""
    expected = np.asarray(Image.open(theirs).convert("RGB"), float)
    if ours.shape != expected.shape:
        return "differ", f"{ours.shape} against {expected.shape}"
    difference = np.abs(ours - expected).mean()
    return "agree" if difference <= MAX_DIFFERENCE else "differ", f"by {difference:.1f}"


def main():
    warnings.simplefilter("ignore")
    faults = 0
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        draw_sources()
        for files in (dicoms, dicoms_of_others, tiffs, pngs, other_formats):
            if sys.argv[1:] and files.__name__ not in sys.argv[1:]:
                continue
            verdicts = Counter()
            for name, file, decode in files():
                verdict, remark = compare(file, decode)
                verdicts[verdict] += 1
                if verdict != "agree":
                    print(f"  {name}: {verdict} {remark}")
            print(f"{files.__name__}: {dict(verdicts)}")
            faults += verdicts["differ"] + verdicts["wrongly called damaged"]
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
