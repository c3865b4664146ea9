import base64
import re
import shutil
import socket
import xml.dom.minidom

import numpy as np
import pytest
from helpers import answer_truly, labels_of, read_rows, write_dicom, write_table
from PIL import Image
from torchvision.datasets import ImageFolder

from bal_desktop import BalError
from bal_desktop.cli import main
from bal_desktop.exports import EXPORTS
from bal_desktop.images import load
from bal_desktop.learners import learner as learners

PLANTED = "Zofia_Kowalczyk"
HOSTILE = {"mel": "../<script>x</script>", "nv": "=SUM(A1)", "bcc": "$\\frac$ [a](b)", "bkl": "CON"}


@pytest.fixture
def study(create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 40, retrain=True)
    return study


def test_the_three_forms_of_labels_agree(study, tmp_path):
    settled = {name: row["label"] for name, row in labels_of(study).items() if row["status"] == "settled"}
    study.export("isic", tmp_path / "isic.csv")
    study.export("folders", tmp_path / "folders")
    rows = read_rows(tmp_path / "isic.csv")
    assert list(rows[0]) == ["image", "MEL", "NV", "BCC", "BKL"]
    assert {f"{row['image']}.jpg": name.lower() for row in rows for name in row if row[name] == "1.0"} == settled
    dataset = ImageFolder(tmp_path / "folders")
    assert {path.rpartition("/")[2]: dataset.classes[index] for path, index in dataset.samples} == settled


def test_the_samples_average_to_the_scores(study, tmp_path):
    assert main(["export", str(study.path), f"--samples={tmp_path}/s.npz", f"--scores={tmp_path}/s.csv"]) == 0
    rows = read_rows(tmp_path / "s.csv")
    with np.load(tmp_path / "s.npz") as saved:
        assert (saved["probs"].shape, saved["images"].tolist()) == ((160, 64, 4), [row["image"] for row in rows])
        np.testing.assert_allclose(
            saved["probs"].mean(1), [[float(row[f"p_{name}"]) for name in saved["classes"]] for row in rows], atol=1e-5
        )


@pytest.mark.parametrize("learner", ["default", "combined", "cnn", "finetune-ensemble"])
def test_an_exported_model_predicts_the_same_by_itself(
    learner, create, truth, own_images, tiny_backbone, cache, tmp_path, monkeypatch
):
    for name in ("CNN_SCHEDULE", "FINETUNE_SCHEDULE"):
        monkeypatch.setattr(learners, name, getattr(learners, name)._replace(steps=(3, 3)))
    monkeypatch.setattr("bal_desktop.learners.finetuning._trial_score", lambda *_: 1)
    backbone = None if learner == "default" else shutil.copytree(tiny_backbone, tmp_path / "backbone")
    study = create(learner=learner, backbone=backbone, cache=cache, policy="trust", checks=False)
    answer_truly(study, truth, 110)
    study.change(mix="pool", operating_point=("mel", 0.9) if learner == "default" else None)
    study.predict(own_images, tmp_path / "study.csv")
    study.export("model", tmp_path / "model")
    study.close()
    assert (tmp_path / "model" / "refined.safetensors").exists() == (learner == "combined")
    for gone in filter(None, (study.path, backbone)):
        shutil.rmtree(gone)
    monkeypatch.setenv("BAL_DESKTOP_WEIGHTS", str(tmp_path))
    monkeypatch.setattr(socket.socket, "connect", None)
    command = [
        "predict",
        str((tmp_path / "model").rename(tmp_path / "moved")),
        str(own_images),
        f"--out={tmp_path}/model.csv",
    ]
    assert main(command) == 0
    for ours, theirs in zip(read_rows(tmp_path / "study.csv"), read_rows(tmp_path / "model.csv"), strict=True):
        assert (ours["label"], float(ours["p_mel"])) == (
            theirs["label"],
            pytest.approx(float(theirs["p_mel"]), abs=0.01),
        )
    (tmp_path / "moved" / "model.safetensors").write_bytes(b"damaged")
    assert main(command) == 1


def test_what_leaves_the_clinic_names_nobody_and_text_stays_text(create, images, truth, tiny_backbone, tmp_path):
    (folder := tmp_path / PLANTED).mkdir()
    exif, labels = Image.Exif(), {}
    exif[0x010E], exif[0x0112] = PLANTED, 6
    for index, name in enumerate(list(truth)[:70]):
        labels[file := f"{PLANTED} {index}" + ".jpg" * (index % 2)] = HOSTILE[truth[name]]
        if index % 2:
            Image.open(images / name).save(folder / file, exif=exif)
        else:
            write_dicom(
                folder / file, np.asarray(Image.open(images / name)), PatientName=PLANTED, PatientID=f"{PLANTED}{index}"
            )
    ids = write_table(tmp_path / "ids.csv", [(name, name) for name in labels], ["image", "lesion_id"])
    study = create(
        folder,
        list(HOSTILE.values()),
        groups=ids,
        expert=PLANTED,
        reference=write_table(tmp_path / "r.csv", list(labels.items())[:60]),
    )
    study.change(backbone=shutil.copytree(tiny_backbone, tmp_path / f"{PLANTED}'s model"))
    for question in answer_truly(study, labels, 10, retrain=True):
        study.note(question, PLANTED)
    for kind in ("report", "model", "plots", "folders", "isic"):
        study.export(kind, tmp_path / "out" / kind)
    report = (tmp_path / "out" / "report").read_text("utf-8")
    plots = [base64.b64decode(plot) for plot in re.findall(r'base64,([^"]+)', report)]
    files = [file for kind in ("model", "plots") for file in (tmp_path / "out" / kind).rglob("*") if file.is_file()]
    for content in (report.encode(), *plots, *(file.read_bytes() for file in files)):
        assert PLANTED.encode() not in content
        assert str(tmp_path).encode() not in content
    assert len(plots) == len([xml.dom.minidom.parseString(plot) for plot in plots]) >= 4
    assert ("<script" in report, "&lt;script&gt;x" in report, re.findall(r'(?:src|href)="(?!data:)', report)) == (
        False,
        True,
        [],
    )
    assert "<script" not in (tmp_path / "out" / "model" / "README.md").read_text("utf-8")
    assert "'=SUM(A1)" in read_rows(tmp_path / "out" / "isic")[0]
    dataset = ImageFolder(tmp_path / "out" / "folders")
    assert (len(dataset), sorted(dataset.classes)) == (
        sum(row["status"] == "settled" for row in labels_of(study).values()),
        sorted(["_.__script_x__script_", "=SUM(A1)", "$_frac$ [a](b)", "_CON"]),
    )
    turned = next(path for path, _ in dataset.samples if path.endswith(" 1.png"))
    assert dataset.loader(turned).tobytes() == load(folder / f"{PLANTED} 1.jpg").tobytes()


@pytest.mark.parametrize("kind", [kind for kind in EXPORTS if kind not in ("labels", "answers", "scores")])
def test_an_export_replaces_only_its_earlier_self_and_never_in_part(kind, study, tmp_path, monkeypatch):
    target = tmp_path / "out" / f"export{EXPORTS[kind].suffix}"

    def contents():
        return {file: file.stat().st_mtime_ns for file in target.parent.rglob("*")}

    for _ in range(2):
        study.export(kind, target, overwrite=kind == "isic")
    before = contents()
    with monkeypatch.context() as full_disk:
        for call in ("os.fsync", "pathlib.Path.write_text"):
            full_disk.setattr(call, lambda *_: open("/dev/null/none").close())  # noqa: PTH123
        with pytest.raises(BalError, match="Could not write"):
            study.export(kind, target, overwrite=True)
    assert contents() == before
    (own := target / "notes.txt" if target.is_dir() else target).write_text("my own work")
    with pytest.raises(BalError, match="Choose a"):
        study.export(kind, target)
    assert own.read_text() == "my own work"
