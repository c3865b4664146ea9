import hashlib
import io

import numpy as np
import pytest
from image_files import LESION, camera_jpeg, dicom, png, png_chunk, quantised
from PIL import ExifTags, Image, ImageCms

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images import load, write_anonymous

NAME = "Zofia_Kowalczyk"
PIXELS = quantised(LESION, 8)


def segment(marker, content):
    return bytes([0xFF, marker]) + (len(content) + 2).to_bytes(2, "big") + content


def named_exif(orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = NAME
    exif[ExifTags.Base.Orientation] = orientation
    return exif


def saved(file, kind, mode="RGB", **options):
    Image.fromarray(PIXELS).convert(mode).save(file, kind, **options)
    return file


def jpeg_with_a_name_everywhere(file, **options):
    """Put it in EXIF, a comment, a profile and a thumbnail, before the last scan, and in a second picture behind."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() + NAME.encode()
    content = saved(file, "JPEG", exif=named_exif(), comment=NAME, icc_profile=profile, **options).read_bytes()
    thumbnail = segment(0xE0, b"JFIF\0\1\1\0\0\1\0\1\5\1" + NAME.encode())
    last_scan = content.rindex(b"\xff\xda")
    comment = segment(0xFE, b"\xff\xd9" + NAME.encode())
    file.write_bytes(content[:2] + thumbnail + content[2:last_scan] + comment + content[last_scan:] + content)
    return file


WRITERS = {
    "baseline": (".jpg", jpeg_with_a_name_everywhere),
    "progressive": (".jpg", lambda file: jpeg_with_a_name_everywhere(file, progressive=True)),
    "restarts": (".jpg", lambda file: jpeg_with_a_name_everywhere(file, restart_marker_blocks=1)),
    "grey": (".jpg", lambda file: saved(file, "JPEG", "L", comment=NAME)),
    "on its side": (".png", lambda file: saved(file, "JPEG", exif=named_exif(orientation=6))),
    "upside down": (".png", lambda file: saved(file, "JPEG", exif=named_exif(orientation=3))),
    "Adobe RGB": (".png", lambda file: camera_jpeg(file, PIXELS, 2, tags={ExifTags.Base.Artist: NAME})),
    "coded as RGB": (".png", lambda file: saved(file, "JPEG", keep_rgb=True, comment=NAME)),
    "CMYK": (".png", lambda file: saved(file, "JPEG", "CMYK", comment=NAME)),
    "PNG": (".png", lambda file: png(file, PIXELS, 8, after=png_chunk(b"tEXt", b"Author\0" + NAME.encode()))),
    "TIFF": (".png", lambda file: saved(file, "TIFF", description=NAME)),
    "WebP": (".png", lambda file: saved(file, "WEBP", exif=named_exif())),
    "DICOM": (".png", lambda file: dicom(file, PIXELS, "RGB", PatientName=NAME)),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_copy_has_the_same_pixels_and_nothing_else(kind, tmp_path):
    suffix, write = WRITERS[kind]
    original = write(tmp_path / "original")
    assert NAME.encode() in original.read_bytes()

    copy = write_anonymous(original, hashlib.sha256(original.read_bytes()).hexdigest(), tmp_path / "case.1")
    assert copy == tmp_path / f"case.1{suffix}"
    assert NAME.encode() not in copy.read_bytes()
    plain = Image.open(io.BytesIO(copy.read_bytes()))
    assert not plain.info.keys() & {"exif", "icc_profile", "comment", "xmp"}
    np.testing.assert_array_equal(plain.convert("RGB"), load(original))
    np.testing.assert_array_equal(load(copy), load(original))


def test_a_file_that_was_replaced_is_not_copied(tmp_path):
    with pytest.raises(UnreadableImageError, match="changed since"):
        write_anonymous(saved(tmp_path / "original", "JPEG"), "0" * 64, tmp_path / "copy")
    assert not list(tmp_path.glob("copy*"))
