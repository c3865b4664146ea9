from collections import Counter

import numpy as np
import pytest
from helpers import write_dicom
from PIL import ExifTags, Image, ImageCms

from bal_desktop import BalError
from bal_desktop.images import list_files, load

UPRIGHT = np.random.default_rng(0).integers(0, 256, (6, 9, 3), dtype=np.uint8)
# The pixels that a file holds, for each EXIF orientation.
AS_STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(UPRIGHT, -1),
}


@pytest.mark.parametrize("extension", ["png", "tif"])
@pytest.mark.parametrize("orientation", AS_STORED)
def test_every_orientation_comes_upright(tmp_path, orientation, extension):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(AS_STORED[orientation]).save(tmp_path / f"a.{extension}", exif=exif)
    np.testing.assert_array_equal(load(tmp_path / f"a.{extension}"), UPRIGHT)


def test_sixteen_bit_grey_is_scaled_not_clipped(tmp_path):
    Image.fromarray(np.array([[0, 257 * 100, 65535]], dtype=np.uint16)).save(tmp_path / "a.png")
    assert np.asarray(load(tmp_path / "a.png"))[0, :, 0].tolist() == [0, 100, 255]


def test_a_colour_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_green = srgb.replace(b"rXYZ", b"____").replace(b"gXYZ", b"rXYZ").replace(b"____", b"gXYZ")
    Image.new("RGB", (2, 2), (255, 0, 0)).save(tmp_path / "a.png", icc_profile=red_for_green)
    assert load(tmp_path / "a.png").getpixel((0, 0)) == pytest.approx((0, 255, 0), abs=2)


def test_transparency_shows_white(tmp_path):
    Image.new("RGBA", (2, 2), (10, 20, 30, 0)).save(tmp_path / "a.png")
    assert load(tmp_path / "a.png").getpixel((0, 0)) == (255, 255, 255)


def test_half_a_jpeg_is_refused(own_images):
    file = next(own_images.iterdir())
    file.write_bytes(file.read_bytes()[:9000])
    with pytest.raises(BalError, match="cut short"):
        load(file)


def test_listing_passes_over_litter_and_survives_a_circle_of_links(tmp_path):
    for name in ("a.jpg", "deep/er/b.JPG", "._a.jpg", "Thumbs.db", ".git/c.jpg", "old/study.sqlite"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "deep" / "up").symlink_to(tmp_path)
    assert list_files(tmp_path) == ["a.jpg", "deep/er/b.JPG"]


def test_ordinary_public_files_load(data, create):
    files = [file for file in (data / "formats").rglob("*") if file.is_file()]
    assert {load(file).mode for file in files} == {"RGB"}
    assert create(data / "formats").summary().skipped == []


def test_a_lossy_dicom_shows_the_same_picture_as_a_lossless_one(data):
    folder = data / "formats" / "dicom"
    lossy = np.asarray(load(folder / "SC_rgb_jpeg_dcmtk.dcm"), int)
    lossless = np.asarray(load(folder / "SC_rgb_rle.dcm"), int)
    assert np.abs(lossy - lossless).mean() < 2


@pytest.mark.parametrize(
    ("kind", "tags", "shown"),
    [
        ("MONOCHROME2", {}, [0, 85, 170, 255]),
        ("MONOCHROME1", {}, [255, 170, 85, 0]),
        (
            "MONOCHROME2",
            {"RescaleSlope": 2, "RescaleIntercept": -200, "WindowCenter": 128, "WindowWidth": 256},
            [0, 0, 200, 255],
        ),
    ],
)
def test_grey_dicom_is_shown_as_its_tags_say(tmp_path, kind, tags, shown):
    file = write_dicom(tmp_path / "IM0001", np.array([[0, 100, 200, 300]], np.uint16), kind, **tags)
    assert np.asarray(load(file))[0, :, 0].tolist() == shown


def test_a_colour_dicom_keeps_its_pixels(tmp_path):
    file = write_dicom(tmp_path / "IM0001", UPRIGHT)
    np.testing.assert_array_equal(load(file), UPRIGHT)


def test_dicom_patients_make_groups_unless_their_id_is_a_placeholder(create, tmp_path):
    folder = tmp_path / "pacs"
    folder.mkdir()
    patients = ["P7", "P7", "P8", "ANONYMOUS", "ANONYMOUS", "", ""]
    for index, patient in enumerate(patients):
        write_dicom(folder / f"{index}", UPRIGHT + index, PatientID=patient)
    pool = create(folder).inspect().snapshot.pool
    group_sizes = Counter(pool.group)
    grouped = {path for path, group in zip(pool.paths, pool.group, strict=True) if group_sizes[group] > 1}
    assert grouped == {"0", "1"}
    assert len(set(pool.lesion)) == len(patients)


def test_near_duplicates_join_one_group_and_share_no_label(create, own_images):
    study = create(own_images)
    original = Image.open(min(own_images.iterdir()))
    for turn in Image.Transpose:
        copy = original.transpose(turn).reduce(1 + turn % 3)
        copy.save(own_images / f"copy {turn.name}.JPG", quality=50)
    for shade in ("white", "black"):
        Image.new("RGB", (200, 200), shade).save(own_images / f"{shade}.png")
    study.edit.add_images()
    pool = study.inspect().snapshot.pool
    # The original has seven copies. The eleven other images and the two blank ones stay alone.
    assert sorted(Counter(pool.group).values()) == [1] * 13 + [8]
    assert len(set(pool.lesion)) == 21
