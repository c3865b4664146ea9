import hashlib
import math
import shutil
import socket

import pytest
from helpers import answer_truly, labels_of, read_rows, write_table
from PIL import Image
from sklearn.metrics import roc_auc_score

from bal_desktop import BalError, Study
from bal_desktop.demo.practice import CLASSES, draw_practice_images
from bal_desktop.errors import WeightsMissingError


def test_the_model_learns_and_predicts_on_a_new_folder(create, truth, reference, cache, tmp_path):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 60, retrain=True)
    unseen = draw_practice_images(tmp_path / "new", 24, seed=1)
    (tmp_path / "new" / "notes.txt").write_text("no image")
    predicted = study.predict(tmp_path / "new", tmp_path / "p.csv")
    rows = read_rows(tmp_path / "p.csv")
    assert predicted.images == 24
    assert [skipped.path for skipped in predicted.skipped] == ["notes.txt"]
    assert sum(row["label"] == unseen[row["image"]] for row in rows) >= 20
    for row in rows:
        probs = {name: float(row[f"p_{name}"]) for name in CLASSES}
        assert row["label"] == max(probs, key=probs.get)
        assert sum(probs.values()) == pytest.approx(1, abs=1e-4)
        assert float(row["entropy"]) == pytest.approx(-sum(p * math.log(p) for p in probs.values()), abs=1e-4)
        assert 0 <= float(row["bald"]) <= float(row["entropy"])
    rounds = study.rounds()
    assert [point.answers for point in rounds] == [0, 20, 40]
    assert rounds[-1].accuracy.cases == 24
    assert rounds[-1].model_entropy < rounds[0].model_entropy
    study.close()
    with Study.open(study.path) as reopened:
        assert reopened.rounds() == rounds


def test_accuracy_is_at_chance_when_only_a_leak_could_raise_it(create, images, truth, tiny_backbone, tmp_path):
    """Each image has a near copy in its group, and a class that has nothing to do with its look."""
    folder = tmp_path / "near copies"
    folder.mkdir()
    rows = []
    for patient, name in enumerate(list(truth)[:40]):
        label = CLASSES[hashlib.sha256(name.encode()).digest()[0] % 2]
        for quality in (90, 95):
            Image.open(images / name).save(folder / f"{quality}-{name}", quality=quality)
            rows.append((f"{quality}-{name}", label, patient))
    table = write_table(tmp_path / "truth.csv", rows, ["image", "label", "patient_id"])
    study = create(folder, CLASSES[:2], reference=table, groups=table, backbone=tiny_backbone)
    last = study.retrain()
    assert last.trained_on == 80
    assert last.accuracy.cases == 40
    assert last.accuracy.value < 0.7


def test_acquisition_has_no_say_in_which_images_are_checks(create, truth, cache):
    def images_of(asked, role):
        return {question.sha256 for question in asked if question.role == role}

    by_model = answer_truly(create(cache=cache), truth, 60, retrain=True)
    at_random = answer_truly(create(cache=cache, strategy="random"), truth, 60, retrain=True)
    assert images_of(by_model, "check")
    assert images_of(by_model, "check") == images_of(at_random, "check")
    assert images_of(by_model, "new") != images_of(at_random, "new")


def test_rounds_work_with_no_labels_one_class_and_an_empty_pool(create, own_images, cache, tmp_path):
    study = create(own_images, cache=cache)
    assert study.retrain().trained_on == 0
    study.answer(study.next_question(), "nv")
    assert study.retrain().accuracy is None
    with pytest.raises(BalError, match="fewer than two classes"):
        study.predict(own_images, tmp_path / "p.csv")
    while question := study.next_question():
        study.answer(question, "nv")
    assert study.retrain().answers == len(labels_of(study)) == 12
    assert study.next_question() is None


def test_a_round_replaces_what_was_not_yet_asked(create, reference, cache):
    study = create(reference=reference, cache=cache)
    shown = study.next_question()
    before = study.batch_of(shown)
    study.retrain()
    after = study.batch_of(shown)
    assert study.next_question() == shown
    assert [question.role for question in after] == [question.role for question in before]
    newly_chosen = {question.sha256 for question in after} - {question.sha256 for question in before}
    assert len(newly_chosen) >= 10


def test_without_weights_the_cause_is_named_and_labelling_goes_on(create, own_images, tmp_path, monkeypatch):
    monkeypatch.setenv("BAL_DESKTOP_WEIGHTS", str(tmp_path))
    study = create(own_images)
    with pytest.raises(WeightsMissingError, match="cannot be read"):
        study.retrain()
    (tmp_path / "model.safetensors").write_bytes(b"something else")
    with pytest.raises(WeightsMissingError, match="another model"):
        study.retrain()
    study.answer(study.next_question(), "nv")
    assert study.answers == 1


@pytest.mark.usefixtures("cache")
def test_nothing_connects_once_the_weights_are_there(create, own_images, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda *address: attempts.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address))
    assert create(own_images).retrain().answers == 0
    assert attempts == []


def test_a_file_that_breaks_after_it_was_found_stops_no_round(create, own_images, truth):
    study = create(own_images)
    next(own_images.iterdir()).write_bytes(b"gone bad")
    study.retrain()
    assert len(answer_truly(study, truth, 100)) == 11
    assert study.retrain().answers == 11


def test_real_melanomas_are_told_from_benign_lesions(create, data, tmp_path):
    truth = {row["image"]: row["label"] for row in read_rows(data / "melanoma" / "truth.csv")}
    classes = ["benign", "malignant"]
    pool = tmp_path / "pool"
    test = tmp_path / "test"
    pool.mkdir()
    test.mkdir()
    # A third of the images is enough, and extracting their features is nearly all of this test's time.
    for label in classes:
        names = [name for name in truth if truth[name] == label][:96]
        for index, name in enumerate(names):
            shutil.copy(data / "melanoma" / "images" / name, test if index % 3 == 0 else pool)
    study = create(pool, classes)
    answer_truly(study, truth, 120, retrain=True)
    study.predict(test, tmp_path / "predictions.csv")
    rows = read_rows(tmp_path / "predictions.csv")
    is_malignant = [truth[row["image"]] == "malignant" for row in rows]
    scores = [float(row["p_malignant"]) for row in rows]
    assert roc_auc_score(is_malignant, scores) > 0.75
