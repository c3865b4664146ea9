"""The pool's files: renamed, edited, replaced, moved, missing and unreadable."""

import hashlib
import os
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pydicom
import pytest
from helpers import answer_truly, answers_of, draw_noise, labels_of, tag_jpeg, write_dicom, write_table
from PIL import ExifTags, Image, PngImagePlugin

from bal_desktop import BalError, Study
from bal_desktop.errors import ImagesMissingError


def test_a_label_follows_the_content_not_the_name(create, own_images, images, truth):
    study = create(own_images)
    renamed, replaced = answer_truly(study, truth, 2)
    (own_images / "sub").mkdir()
    renamed.path.rename(own_images / "sub" / "痣 é.jpg")
    shutil.copy(own_images / "sub" / "痣 é.jpg", own_images / "twin.jpg")
    before = replaced.path.stat()
    replaced.path.write_bytes((images / list(truth)[-1]).read_bytes())
    os.utime(replaced.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert set(labels_of(study)) == {"sub/痣 é.jpg", "twin.jpg"}
    assert [row["image"] for row in answers_of(study)] == ["sub/痣 é.jpg", f"{replaced.path.name} (missing)"]
    assert study.summary().images == 12
    assert "no longer in the folder: 1" in study.summary().warnings[0]


def test_files_renamed_while_the_study_is_open_are_still_asked_once(create, own_images, truth):
    study = create(own_images)
    answer_truly(study, truth, 2)
    files = list(own_images.iterdir())
    (own_images / "moved").mkdir()
    for file in files:
        file.rename(own_images / "moved" / file.name)
    assert len(answer_truly(study, truth, 100)) == 10


def test_a_missing_folder_is_named_and_can_be_found_again(create, own_images, truth, tmp_path):
    study = create(own_images)
    answer_truly(study, truth, 4)
    own_images.rename(tmp_path / "elsewhere")
    with pytest.raises(ImagesMissingError, match="Reconnect"):
        study.next_question()
    assert len(labels_of(study)) == 4
    study.relocate(tmp_path / "elsewhere")
    assert len(answer_truly(study, truth, 100)) == 8


def test_bad_files_are_listed_and_stop_nothing(create, own_images):
    (own_images / "empty.jpg").touch()
    (own_images / "half.jpg").write_bytes(next(own_images.glob("s*")).read_bytes()[:5000])
    (own_images / "link.jpg").symlink_to("nowhere")
    os.mkfifo(own_images / "pipe.jpg")
    summary = create(own_images).summary()
    assert summary.images == 12
    assert [(path, reason.split()[0]) for path, reason in summary.skipped] == [
        ("empty.jpg", "not"),
        ("half.jpg", "damaged"),
        ("link.jpg", "cannot"),
        ("pipe.jpg", "not"),
    ]


def test_one_picture_with_two_confirmed_diagnoses_is_no_reference(create, own_images, tmp_path):
    first = next(own_images.iterdir())
    shutil.copy(first, own_images / "twin.jpg")
    reference = write_table(tmp_path / "r.csv", [(first.name, "nv"), ("twin.jpg", "mel")])
    with pytest.raises(BalError, match="and its copy"):
        create(own_images, reference=reference)

    tag_jpeg(own_images / "twin.jpg", "Now only a scan can tell that it is the same picture.")
    summary = create(own_images, reference=reference).summary()
    assert summary.references == 0
    assert "different confirmed diagnoses" in summary.warnings[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"images": "nowhere"}, "There is no folder"),
        ({"images": "empty"}, "is empty"),
        ({"images": "papers"}, "no readable image"),
        ({"path": "papers"}, "already holds other things"),
        ({"classes": ["one"]}, "2 to 200 classes"),
        ({"classes": ["nv", "NV "]}, "listed twice"),
        ({"reference": "papers/t.csv"}, "No row of t.csv matches"),
        ({"groups": "none.csv"}, "cannot be read"),
        ({"strategy": "best"}, "no strategy"),
    ],
)
def test_a_bad_start_names_the_cause_and_leaves_nothing(own_images, tmp_path, monkeypatch, change, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "papers").mkdir()
    write_table(tmp_path / "papers" / "t.csv", [("other.jpg", "nv")])
    before = set(tmp_path.rglob("*"))
    with pytest.raises(BalError, match=cause):
        Study.create(**{"path": "s", "images": own_images, "classes": ["nv", "mel"]} | change)
    assert set(tmp_path.rglob("*")) == before


def test_no_export_replaces_the_study_or_an_image(create, own_images):
    study = create(own_images)
    for file in (study.path / "study.sqlite", study.next_question().path):
        before = file.read_bytes()
        with pytest.raises(BalError, match="left as it is"):
            study.export_labels(file, overwrite=True)
        assert file.read_bytes() == before


def tag_png(file):
    info = PngImagePlugin.PngInfo()
    info.add_text("Keywords", "follow up")
    with Image.open(file) as image:
        image.copy().save(file, pnginfo=info, compress_level=1)


def tag_tiff(file, orientation):
    with Image.open(file) as image:
        image.copy().save(file, description="follow up", tiffinfo={ExifTags.Base.Orientation: orientation})


def strip_jpeg_and_append(file):
    """Drop the JFIF segment, and add a trailer such as phones write."""
    content = file.read_bytes()
    length = int.from_bytes(content[4:6], "big")
    file.write_bytes(content[:2] + content[4 + length :] + b"trailer")


def anonymise(file):
    dataset = pydicom.dcmread(file)
    dataset.PatientID = str(int(dataset.PatientID) + 1)
    dataset.WindowCenter = 100
    dataset.WindowWidth = 150
    dataset.SOPInstanceUID = pydicom.uid.generate_uid()
    dataset.save_as(file)


def draw(file, seed):
    if file.suffix == ".dcm":
        pixels = np.random.default_rng(seed).integers(0, 256, (50, 60), dtype=np.uint8)
        write_dicom(file, pixels, "MONOCHROME2", PatientID=str(seed + 1))
    else:
        draw_noise(file, seed)


@pytest.mark.parametrize(
    ("suffix", "edit"),
    [
        (".jpg", lambda file: tag_jpeg(file, "follow up")),
        (".jpg", strip_jpeg_and_append),
        (".png", tag_png),
        *((".tif", partial(tag_tiff, orientation=orientation)) for orientation in range(1, 9)),
        (".dcm", anonymise),
    ],
)
def test_a_label_survives_a_metadata_edit_and_another_picture_does_not_inherit_it(suffix, edit, create, tmp_path):
    folder = tmp_path / "pool"
    folder.mkdir()
    files = [folder / f"{index}{suffix}" for index in range(4)]
    for seed, file in enumerate(files):
        draw(file, seed)
    study = create(folder, reference=write_table(tmp_path / "known.csv", [(files[0].name, "mel")]))
    answer_truly(study, dict.fromkeys(study.files(), "nv"), 3)
    study.close()

    for file in files[:3]:
        before = file.read_bytes()
        edit(file)
        assert file.read_bytes() != before
    files[2] = files[2].rename(folder / f"renamed{suffix}")
    draw(files[3], 99)

    with Study.open(study.path) as reopened:
        labels = labels_of(reopened)
        assert {image: row["label"] for image, row in labels.items()} == {
            files[0].name: "mel",
            files[1].name: "nv",
            files[2].name: "nv",
        }
        assert labels[files[1].name]["sha256"] == hashlib.sha256(files[1].read_bytes()).hexdigest()
        assert reopened.next_question().path == files[3]


def test_a_picture_that_differs_in_one_pixel_is_another_image(create, tmp_path):
    file = draw_noise(tmp_path / "pool" / "a.png", 0)
    study = create(file.parent)
    study.answer(study.next_question(), "nv")
    pixels = np.array(Image.open(file))
    pixels[0, 0, 0] ^= 1
    Image.fromarray(pixels).save(file)
    assert labels_of(study) == {}


def test_a_question_whose_file_is_tagged_meanwhile_can_be_answered_and_learned_from(create, own_images, truth, cache):
    study = create(own_images, cache=cache)
    answer_truly(study, truth, 8, retrain=True)
    trained_on = study.retrain().trained_on
    shown = study.next_question()
    for file in own_images.iterdir():
        tag_jpeg(file, "follow up")

    again = study.next_question()
    assert again.id == shown.id
    assert again.sha256 == hashlib.sha256(again.path.read_bytes()).hexdigest() != shown.sha256
    assert study.retrain().trained_on == trained_on
    study.answer(shown, "nv")
    assert study.summary().images == 12


def test_two_files_of_one_picture_with_different_tags_are_asked_once(create, tmp_path):
    first = draw_noise(tmp_path / "pool" / "a.jpg", 0)
    tag_jpeg(shutil.copyfile(first, first.with_name("b.jpg")), "copy")
    study = create(first.parent)
    assert len(answer_truly(study, {"a.jpg": "nv"}, 5)) == 1
    assert set(labels_of(study)) == {"a.jpg", "b.jpg"}


@pytest.mark.parametrize("moves", [1, 2])
def test_folders_that_were_added_move_with_the_study(moves, tmp_path):
    place = tmp_path / "place 0"
    Study.create(place / "study", draw_noise(place / "pool" / "0.jpg", 0).parent, ["nv", "mel"]).close()
    for move in range(1, moves + 1):
        with Study.open(place / "study") as study:
            study.edit.add_images(draw_noise(place / f"more {move}" / f"{move}.jpg", move).parent)
            while question := study.next_question():
                study.answer(question, "nv")
        place = place.rename(tmp_path / f"place {move}")
    with Study.open(place / "study") as study:
        assert sorted(Path(image).name for image in labels_of(study)) == [f"{index}.jpg" for index in range(moves + 1)]
        assert study.summary().warnings == []


def test_pseudonyms_that_are_dealt_out_again_join_no_strangers(create, tmp_path):
    (tmp_path / "pool").mkdir()
    files = [tmp_path / "pool" / f"{seed}.dcm" for seed in range(6)]
    for seed, file in enumerate(files):
        draw(file, seed)
    study = create(tmp_path / "pool")
    for file in files:
        anonymise(file)
    study.edit.add_images()
    with Study.open(study.path, read_only=True) as saved:
        assert len(set(saved.snapshot().pool.group)) == 6
    assert len(study.batch_of(study.next_question())) == 6
