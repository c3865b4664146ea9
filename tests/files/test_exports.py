import base64
import errno
import re
import shutil
import socket
import xml.dom.minidom
from pathlib import Path

import numpy as np
import pytest
from helpers import answer_truly, labels_of, read_rows, write_dicom, write_table
from PIL import ExifTags, Image
from torchvision.datasets import ImageFolder

from bal_desktop import BalError
from bal_desktop.cli import main
from bal_desktop.exports import EXPORTS
from bal_desktop.images import load
from bal_desktop.learners import finetuning
from bal_desktop.learners import learner as learners

PLANTED = "Zofia_Kowalczyk"
AWKWARD_CLASSES = {"mel": "../<script>x</script>", "nv": "=SUM(A1)", "bcc": "$\\frac$ [a](b)", "bkl": "CON"}


@pytest.fixture
def study(create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 40, retrain=True)
    return study


def settled_labels(study):
    return {name: row["label"] for name, row in labels_of(study).items() if row["status"] == "settled"}


def test_the_three_forms_of_labels_agree(study, tmp_path):
    settled = settled_labels(study)
    study.export("isic", tmp_path / "isic.csv")
    rows = read_rows(tmp_path / "isic.csv")
    assert list(rows[0]) == ["image", "MEL", "NV", "BCC", "BKL"]
    assert {f"{row['image']}.jpg": name.lower() for row in rows for name in row if row[name] == "1.0"} == settled

    study.export("folders", tmp_path / "folders")
    dataset = ImageFolder(tmp_path / "folders")
    assert {Path(path).name: dataset.classes[index] for path, index in dataset.samples} == settled


def test_the_samples_average_to_the_scores(study, tmp_path):
    assert main(["export", str(study.path), f"--samples={tmp_path}/s.npz", f"--scores={tmp_path}/s.csv"]) == 0
    rows = read_rows(tmp_path / "s.csv")
    with np.load(tmp_path / "s.npz") as saved:
        assert saved["probs"].shape == (160, 64, 4)
        assert saved["images"].tolist() == [row["image"] for row in rows]
        scores = [[float(row[f"p_{name}"]) for name in saved["classes"]] for row in rows]
        np.testing.assert_allclose(saved["probs"].mean(1), scores, atol=1e-5)


@pytest.mark.parametrize("learner", ["default", "combined", "cnn", "finetune-ensemble"])
def test_an_exported_model_predicts_the_same_by_itself(
    learner, create, truth, own_images, tiny_backbone, cache, tmp_path, monkeypatch
):
    for name in ("CNN_SCHEDULE", "FINETUNE_SCHEDULE"):
        monkeypatch.setattr(learners, name, getattr(learners, name)._replace(steps=(3, 3)))
    # With equal scores in its trial, the fine-tuned backbone is kept.
    monkeypatch.setattr(finetuning, "balanced_accuracy_score", lambda *_: 1)
    backbone = shutil.copytree(tiny_backbone, tmp_path / "backbone")
    study = create(learner=learner, cache=cache, policy="trust", checks=False)
    answer_truly(study, truth, 110)
    if learner == "default":
        study.change(mix="pool", operating_point=("mel", 0.9))
    else:
        study.change(mix="pool", backbone=backbone)
    study.predict(own_images, tmp_path / "study.csv")
    study.export("model", tmp_path / "model")
    study.close()
    assert (tmp_path / "model" / "refined.safetensors").exists() == (learner == "combined")

    # The model has neither its study, its first place, the backbone's weights nor the network.
    shutil.rmtree(study.path)
    shutil.rmtree(backbone)
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    monkeypatch.setenv("BAL_DESKTOP_WEIGHTS", str(tmp_path))
    monkeypatch.setattr(socket.socket, "connect", None)
    command = ["predict", str(moved), str(own_images), f"--out={tmp_path}/model.csv"]
    assert main(command) == 0
    for by_study, by_model in zip(read_rows(tmp_path / "study.csv"), read_rows(tmp_path / "model.csv"), strict=True):
        assert by_model["label"] == by_study["label"]
        assert float(by_model["p_mel"]) == pytest.approx(float(by_study["p_mel"]), abs=0.01)

    (moved / "model.safetensors").write_bytes(b"damaged")
    assert main(command) == 1


def plant_images(folder, images, truth):
    """Write JPEGs, stored on their side, and DICOMs with the planted name in and on them, and return their classes."""
    folder.mkdir()
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = PLANTED
    exif[ExifTags.Base.Orientation] = 6
    labels = {}
    for index, name in enumerate(list(truth)[:70]):
        with Image.open(images / name) as image:
            if index % 2:
                file = folder / f"{PLANTED} {index}.jpg"
                image.save(file, exif=exif)
            else:
                file = folder / f"{PLANTED} {index}"
                write_dicom(file, np.asarray(image), PatientName=PLANTED, PatientID=f"{PLANTED}{index}")
        labels[file.name] = AWKWARD_CLASSES[truth[name]]
    return labels


@pytest.fixture
def planted_study(create, images, truth, tiny_backbone, tmp_path):
    """A study with awkward class names, and a person's name in its files, ids, reader, notes and backbone."""
    labels = plant_images(tmp_path / PLANTED, images, truth)
    study = create(
        tmp_path / PLANTED,
        list(AWKWARD_CLASSES.values()),
        groups=write_table(tmp_path / "ids.csv", [(name, name) for name in labels], ["image", "lesion_id"]),
        expert=PLANTED,
        reference=write_table(tmp_path / "reference.csv", list(labels.items())[:60]),
    )
    study.change(backbone=shutil.copytree(tiny_backbone, tmp_path / f"{PLANTED}'s model"))
    for question in answer_truly(study, labels, 10, retrain=True):
        study.note(question, PLANTED)
    return study


def test_what_leaves_the_clinic_names_nobody_and_keeps_class_names_as_text(planted_study, tmp_path):
    out = tmp_path / "out"
    for kind in ("report", "model", "plots"):
        planted_study.export(kind, out / kind)
    report = (out / "report").read_text("utf-8")
    plots = [base64.b64decode(plot) for plot in re.findall(r'base64,([^"]+)', report)]
    files = [file.read_bytes() for file in out.rglob("*") if file.is_file()]
    for content in plots + files:
        assert PLANTED.encode() not in content
        assert str(tmp_path).encode() not in content

    assert len(plots) >= 4
    for plot in plots:
        assert xml.dom.minidom.parseString(plot).documentElement.tagName == "svg"
    assert "<script" not in report
    assert "&lt;script&gt;x" in report
    assert not re.search(r'(?:src|href)="(?!data:)', report)
    assert "<script" not in (out / "model" / "README.md").read_text("utf-8")


def test_awkward_class_names_make_safe_columns_and_folders_of_upright_images(planted_study, tmp_path):
    planted_study.export("isic", tmp_path / "isic.csv")
    assert "'=SUM(A1)" in read_rows(tmp_path / "isic.csv")[0]

    planted_study.export("folders", tmp_path / "folders")
    dataset = ImageFolder(tmp_path / "folders")
    assert len(dataset) == len(settled_labels(planted_study))
    assert set(dataset.classes) == {"_.__script_x__script_", "=SUM(A1)", "$_frac$ [a](b)", "_CON"}
    (turned,) = [path for path, _ in dataset.samples if path.endswith(" 1.png")]
    assert dataset.loader(turned).tobytes() == load(tmp_path / PLANTED / f"{PLANTED} 1.jpg").tobytes()


@pytest.mark.parametrize("kind", [kind for kind in EXPORTS if kind not in ("labels", "answers", "scores")])
def test_an_export_replaces_only_its_earlier_self_and_never_in_part(kind, study, tmp_path, monkeypatch):
    target = tmp_path / "out" / f"export{EXPORTS[kind].suffix}"

    def times_of_change():
        return {file: file.stat().st_mtime_ns for file in target.parent.rglob("*")}

    def disk_is_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    for _ in range(2):
        study.export(kind, target, overwrite=kind == "isic")
    before = times_of_change()
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", disk_is_full)
        patch.setattr("pathlib.Path.write_text", disk_is_full)
        with pytest.raises(BalError, match="Could not write"):
            study.export(kind, target, overwrite=True)
    assert times_of_change() == before

    own_file = target / "notes.txt" if target.is_dir() else target
    own_file.write_text("my own work")
    with pytest.raises(BalError, match="Choose a"):
        study.export(kind, target)
    assert own_file.read_text() == "my own work"
