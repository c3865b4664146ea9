"""Exported models of every format still predict. The fixtures are never made again.

Those of format 1 were exported by commit e125962 from 110 labelled demo images, on a two-block vision transformer with
random weights. The tables beside them are what that version predicted for `images`, in float32. Those of later formats
come from `tests/formats/make_models.py`.
"""

import json
import shutil

import numpy as np
import pytest
import torch
from helpers import ROOT, read_rows, write_table

from bal_desktop import BalError
from bal_desktop.learners.device import Device
from bal_desktop.study.saved_model import evaluate_with, predict_with
from bal_desktop.training.model_io import FORMAT

MODELS = ROOT / "tests" / "formats" / "models"
IMAGES = MODELS / "1" / "images"
TOLERANCES = {torch.float32: 0.01, torch.float16: 0.03, torch.bfloat16: 0.1}


def numbers_of(rows):
    columns = [name for name in rows[0] if name.startswith("p_")] + ["entropy", "bald"]
    return np.array([[float(row[column]) for column in columns] for row in rows])


@pytest.mark.parametrize("precision", TOLERANCES, ids=str)
@pytest.mark.parametrize("learner", ["head", "combined", "finetune"])
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_model_of_every_format_predicts_what_it_did(version, learner, precision, tmp_path, monkeypatch):
    monkeypatch.setattr(Device, "precision", precision)
    fixtures = MODELS / str(version)
    predict_with(fixtures / learner, IMAGES, tmp_path / "now.csv")
    now = read_rows(tmp_path / "now.csv")
    then = read_rows(fixtures / f"{learner}.csv")
    assert list(now[0])[: len(then[0])] == list(then[0])
    assert [row["image"] for row in now] == [row["image"] for row in then]
    np.testing.assert_allclose(numbers_of(now), numbers_of(then), atol=TOLERANCES[precision])


def test_an_old_model_keeps_its_class_mix_and_its_operating_point(tmp_path):
    fixtures = MODELS / "1"
    point = json.loads((fixtures / "head" / "model.json").read_bytes())["operating_point"]
    note = predict_with(fixtures / "head", fixtures / "images", tmp_path / "now.csv").note
    assert "the pool's estimated class mix" in note
    assert f"The label is bkl from a probability of {point['threshold']:.1%}" in note
    for row in read_rows(tmp_path / "now.csv"):
        assert (row["label"] == "bkl") == (float(row["p_bkl"]) >= point["threshold"])
        assert row["unfamiliar"] == ""
        assert row["label_rule"].endswith("else most probable")
    assert "cannot tell which images are unfamiliar" in note


@pytest.mark.parametrize("version", range(2, FORMAT + 1))
def test_a_model_of_every_later_format_still_knows_its_pool(version, tmp_path):
    table = write_table(tmp_path / "truth.csv", [(file.name, "nv") for file in IMAGES.iterdir()])
    with pytest.raises(BalError, match="8 because they are near-duplicates"):
        evaluate_with(MODELS / str(version) / "head", IMAGES, table)


def test_a_model_of_a_newer_format_is_refused_as_such(tmp_path):
    model = shutil.copytree(MODELS / "1" / "head", tmp_path / "model")
    (model / "model.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(BalError, match="exported by a newer BAL Desktop"):
        predict_with(model, MODELS / "1" / "images", tmp_path / "out.csv")
