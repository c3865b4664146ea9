from collections import Counter

import numpy as np
import pytest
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


@pytest.mark.parametrize("extension", ["png", "tif", "webp"])
@pytest.mark.parametrize("orientation", AS_STORED)
def test_every_orientation_comes_upright(tmp_path, orientation, extension):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(AS_STORED[orientation]).save(tmp_path / f"a.{extension}", exif=exif, lossless=True)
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


def test_no_link_hides_or_renames_a_folder_or_brings_in_its_neighbours(tmp_path):
    for name in ("pool/a/1.jpg", "pool/2.jpg", "neighbour/3.jpg", "linked/4.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for link, target in {"a/loop": "loop", "latest": "a", "up": "..", "more": "../linked", "gone": "nowhere"}.items():
        (tmp_path / "pool" / link).symlink_to(target)
    assert list_files(tmp_path / "pool") == ["2.jpg", "a/1.jpg", "a/loop", "gone", "more/4.jpg"]


def test_ordinary_public_files_load(data, create):
    files = [file for file in (data / "formats").rglob("*") if file.is_file()]
    assert {load(file).mode for file in files} == {"RGB"}
    assert create(data / "formats").summary().skipped == []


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
