import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from helpers import answer_truly, answers_of, labels_of, write_table

from bal_desktop import BalError, Study
from bal_desktop.errors import ImagesMissingError, StudyInUseError


def test_a_second_writer_is_refused_and_a_reader_is_not(create, truth):
    study = create()
    answer_truly(study, truth, 3)
    with pytest.raises(StudyInUseError, match="already open"):
        Study.open(study.path)
    with Study.open(study.path, read_only=True) as reader:
        assert reader.answers == 3
        with pytest.raises(BalError, match="read-only"):
            reader.undo()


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


def test_a_study_from_a_newer_version_is_refused_untouched(create):
    study = create()
    study.close()
    with closing(sqlite3.connect(study.path / "study.sqlite")) as database:
        database.execute("PRAGMA user_version = 999")
    before = (study.path / "study.sqlite").read_bytes()
    with pytest.raises(BalError, match="newer BAL Desktop"):
        Study.open(study.path)
    assert (study.path / "study.sqlite").read_bytes() == before
