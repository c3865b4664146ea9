"""What a table of predictions claims: calibrated probabilities, a balanced label, and no label for a stranger."""

import shutil

import numpy as np
import pytest
import torch
from helpers import answer_truly, draw_noise, read_rows, write_table
from PIL import Image
from scipy.stats import entropy

from bal_desktop.arrays import softmax
from bal_desktop.demo.practice import first_of_each_class
from bal_desktop.reports.inspection import Query, ReadyList, select
from bal_desktop.study.saved_model import predict_with
from bal_desktop.text.inspection import tile_lines
from bal_desktop.training.calibration import offsets_for, recalibrated


def test_recalibration_finds_the_count_of_a_class_from_labels_chosen_by_appearance():
    random = np.random.default_rng(0)
    logits = random.normal([-3, 1, -1], 2, (20_000, 3))
    true_probs = softmax(logits)
    truth = (true_probs.cumsum(1) < random.random((20_000, 1))).sum(1)
    stated = softmax(0.6 * logits + [1, 0, 0.5])
    chosen = random.random(20_000) < 0.02 + 0.5 * stated[:, 0]
    corrected = recalibrated(
        stated, held_out_nc=stated[chosen], targets_nc=np.eye(3)[truth[chosen]], weight_n=np.ones(chosen.sum())
    )
    assert stated[:, 0].sum() > 2 * true_probs[:, 0].sum()
    np.testing.assert_allclose(corrected.sum(0), true_probs.sum(0), rtol=0.1)


def test_offsets_give_the_wanted_shares():
    logits = 4 * torch.randn(500, 8, 3, generator=torch.Generator().manual_seed(0))
    shares = torch.tensor([0.02, 0.9, 0.08])
    reached = (logits + offsets_for(shares, logits)).softmax(-1).mean((0, 1))
    np.testing.assert_allclose(reached, shares, rtol=0.01)


def test_probabilities_add_up_to_a_rare_class_and_the_label_stays_balanced(create, images, truth, cache, tmp_path):
    melanomas = [name for name in truth if truth[name] == "mel"]
    kept = {name: truth[name] for name in truth if name not in melanomas[8:]}
    shutil.copytree(images, tmp_path / "pool", ignore=lambda *_: melanomas[8:])
    reference = write_table(tmp_path / "reference.csv", first_of_each_class(kept, 5))
    study = create(tmp_path / "pool", reference=reference, cache=cache, policy="trust")
    answer_truly(study, truth, 80, retrain=True)
    note = study.export_scores(tmp_path / "pool.csv")
    trained_on = study.retrain().trained_on
    study.change(mix="equal")
    study.export_scores(tmp_path / "equal.csv")

    rows = read_rows(tmp_path / "pool.csv")
    equal_rows = read_rows(tmp_path / "equal.csv")
    for name in study.classes:
        count = list(kept.values()).count(name)
        assert sum(float(row[f"p_{name}"]) for row in rows) == pytest.approx(count, rel=0.25)
    for row, equal_row in zip(rows, equal_rows, strict=True):
        assert row["label"] == max(study.classes, key=lambda name: float(equal_row[f"p_{name}"]))
        assert (row["class_mix"], row["label_rule"], row["entropy_unit"]) == ("pool", "balanced", "nats")
        probs = [float(row[f"p_{name}"]) for name in study.classes]
        assert float(row["entropy"]) == pytest.approx(entropy(probs), abs=1e-4)
    assert "The label is balanced" in note

    marked = {row["image"] for row in rows if row["trained_on"] == "true"}
    assert len(marked) == trained_on
    assert marked >= {row["image"] for row in read_rows(reference)}


def test_pictures_of_another_kind_get_no_label_even_within_the_pool(create, images, truth, cache, tmp_path):
    strangers = tmp_path / "strangers"
    draw_noise(strangers / "noise.png", seed=0, side=200)
    Image.new("RGB", (300, 200)).save(strangers / "black.png")
    study = create(cache=cache, policy="trust")
    answer_truly(study, truth, 40)
    study.edit.add_images(strangers)

    assert "Unfamiliar images, which get no label: 2." in study.export_scores(tmp_path / "scores.csv")
    for row in read_rows(tmp_path / "scores.csv"):
        is_lesion = row["image"] in truth
        assert row["unfamiliar"] == ("false" if is_lesion else "true")
        assert bool(row["label"]) == is_lesion

    study.export("model", tmp_path / "model")
    predict_with(tmp_path / "model", strangers, tmp_path / "by_model.csv")
    assert [(row["label"], row["unfamiliar"]) for row in read_rows(tmp_path / "by_model.csv")] == [("", "true")] * 2

    inspection = study.inspect(with_model=True)
    listed = select(inspection, Query(ReadyList.UNFAMILIAR)).images
    assert len(listed) == 2
    assert [tile_lines(inspection, image, np.nan)[0] for image in listed] == ["unfamiliar"] * 2


def test_a_labelled_class_is_familiar_however_unlike_the_pool_it_is(create, truth, cache, tmp_path):
    files = [draw_noise(tmp_path / "charts" / f"chart {seed}.png", seed, side=200) for seed in range(7)]
    study = create(cache=cache, policy="trust", checks=False)
    answer_truly(study, truth, 20)
    study.edit.add_images(tmp_path / "charts")
    assert study.probabilities(tmp_path / "charts").unfamiliar_n.all()
    study.edit.add_class("chart")
    study.edit.import_labels(write_table(tmp_path / "charts.csv", [(file.name, "chart") for file in files[:5]]))
    assert not study.probabilities(tmp_path / "charts").unfamiliar_n.any()


def test_a_table_that_the_first_release_wrote_is_replaced_unasked(create, own_images, truth, cache, tmp_path):
    study = create(own_images, cache=cache, policy="trust", checks=False)
    answer_truly(study, truth, 12)
    earlier = write_table(tmp_path / "scores.csv", [], ["image", "label", "p_mel", "entropy", "bald"])
    assert "cannot tell which images are unfamiliar" in study.export_scores(earlier)  # Twelve images are too few.
    assert [row["unfamiliar"] for row in read_rows(earlier)] == [""] * 12
