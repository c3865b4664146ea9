"""What was made of a file that version 0.1.0 decoded wrongly: its features go, and its answers stay."""

import hashlib
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from helpers import answer_truly, answers_of, draw_noise, labels_of, run_sql
from image_files import LESION, camera_jpeg, dicom, png, quantised, raw_file
from PIL import Image

from bal_desktop import Study
from bal_desktop.images import load, signature
from bal_desktop.learners import features
from bal_desktop.learners.features import Features, ImageFile, central_square
from bal_desktop.learners.pixels import Pixels
from bal_desktop.progress import Stage, silent
from bal_desktop.store.catalogue import FileRecord
from bal_desktop.store.schema import FILE_NAME

RGB = quantised(LESION, 8)
OLD_ROW = b"from an earlier version"


def sha256_of(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


@pytest.fixture
def corrected(tmp_path):
    """Files whose picture is another one now."""
    folder = tmp_path / "pool"
    folder.mkdir()
    return [
        camera_jpeg(folder / "adobe.jpg", RGB, 0xFFFF, "R03"),
        png(folder / "deep.png", quantised(LESION[::-1], 12), 16),
        dicom(folder / "kept its tag.dcm", RGB[:, ::-1], "YBR_FULL_422"),
    ]


def test_only_the_old_features_of_a_corrected_picture_are_extracted_again(corrected, tmp_path, monkeypatch):
    monkeypatch.setattr(features, "CHECKED_AT_ONCE", 4)
    ordinary = [draw_noise(tmp_path / "a.jpg", 0), draw_noise(tmp_path / "b.png", 1)]
    ordinary.append(camera_jpeg(tmp_path / "c.jpg", RGB, 1, "R98"))
    files = [ImageFile(file, sha256_of(file)) for file in ordinary + corrected]
    hashes = [file.sha256 for file in files]
    encoder = Pixels(8)
    with closing(sqlite3.connect(tmp_path / f"{encoder.recipe}.sqlite")) as old, old:
        old.execute("CREATE TABLE features (sha256 TEXT PRIMARY KEY, content BLOB NOT NULL)")
        old.execute("CREATE TABLE projections (key TEXT UNIQUE, content BLOB NOT NULL)")
        old.executemany("INSERT INTO features VALUES (?, ?)", [(sha256, OLD_ROW) for sha256 in hashes])
        old.execute("INSERT INTO projections VALUES ('pool', ?)", (OLD_ROW,))

    Features(tmp_path, encoder).extract_missing(files, silent, Stage.READING)

    reopened = Features(tmp_path, encoder)
    assert reopened.cached == set(hashes)
    new_rows = [central_square(file, 8).tobytes() for file in files[3:]]
    assert reopened.cache.features(hashes) == [OLD_ROW] * 3 + new_rows
    assert reopened.cache.projection("pool") is None


def test_the_old_features_of_a_file_that_is_gone_still_train(create, own_images, truth, tiny_backbone):
    study = create(own_images, backbone=tiny_backbone, policy="trust", checks=False)
    answer_truly(study, truth, 12)
    trained_on = study.retrain().trained_on
    study.close()
    run_sql(next((study.path / "cache").glob("*.sqlite")), "DROP TABLE unchecked; PRAGMA user_version = 0")
    next(own_images.iterdir()).unlink()

    with Study.open(study.path) as reopened:
        assert reopened.retrain().trained_on == trained_on == 12


def test_answers_on_wrong_pictures_and_on_a_raw_thumbnail_are_kept(corrected, create, monkeypatch):
    raw = raw_file(corrected[0].with_name("sensor.nef"), RGB)

    def identify_wrongly(root, path):
        return FileRecord(path, signature(root / path), sha256_of(root / path), picture=f"a wrong picture of {path}")

    given = {file.name: label for file, label in zip([*corrected, raw], ["nv", "mel", "nv", "mel"], strict=True)}
    with monkeypatch.context() as patch:
        patch.setattr("bal_desktop.images.identifying.identify", identify_wrongly)
        study = create(raw.parent)
        for _ in given:
            question = study.next_question()
            study.answer(question, given[question.path.name])
        study.close()
    run_sql(
        study.path / FILE_NAME, "UPDATE files SET signature = ''"
    )  # As the migration does, to have them read again.

    with Study.open(study.path) as reopened:
        labels = {image: row["label"] for image, row in labels_of(reopened).items()}
        assert labels == {file.name: given[file.name] for file in corrected}
        assert {row["sha256"]: row["answer"] for row in answers_of(reopened)}[sha256_of(raw)] == "mel"
        summary = reopened.summary()
        assert "RAW" in dict(summary.skipped)[raw.name]
        assert any(f"cannot be read: 1, such as {raw.name}" in warning for warning in summary.warnings)


def test_exported_copies_show_the_corrected_picture_in_any_library(corrected, create, tmp_path):
    study = create(corrected[0].parent, policy="trust")
    while question := study.next_question():
        study.answer(question, "nv")
    study.export("folders", tmp_path / "out")
    for file in corrected:
        np.testing.assert_array_equal(Image.open(tmp_path / "out" / "nv" / f"{file.stem}.png"), load(file))
