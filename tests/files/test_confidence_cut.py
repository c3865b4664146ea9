import numpy as np
import pytest
from helpers import answer_truly, labels_of, read_rows, wrong_class

from bal_desktop import BalError
from bal_desktop.cli import main


@pytest.fixture
def study(create, truth, reference):
    """A study whose reader calls every melanoma a nevus."""
    study = create(reference=reference)
    answer_truly(study, {name: wrong_class(label, int(label == "mel")) for name, label in truth.items()}, 80)
    return study


def by_readers(rows):
    return [row for row in rows if (row["status"], row["source"]) == ("settled", "expert")]


def test_the_expected_share_is_the_mean_chance_of_being_wrong_and_bounds_the_true_one(study, truth, tmp_path):
    note = study.export_labels(tmp_path / "labels.csv")
    rows = by_readers(read_rows(tmp_path / "labels.csv"))
    expected = np.mean([1 - float(row["confidence"]) for row in rows])
    assert [float(row["expected_share_wrong"]) for row in rows] == pytest.approx([expected] * len(rows), abs=1e-5)
    assert f"Of the {len(rows)} cases that readers settled, about {expected:.0%}" in note
    assert 0 < np.mean([row["label"] != truth[row["image"]] for row in rows]) < study.label_quality().wrong.at_most


def test_every_form_of_labels_is_cut_alike_and_carries_the_confidence(study, tmp_path):
    whole = labels_of(study)
    cut = float(np.mean([float(row["confidence"]) for row in by_readers(whole.values())]))
    kept = {name: row["confidence"] for name, row in whole.items() if float(row["confidence"]) >= cut}
    settled = {name: confidence for name, confidence in kept.items() if whole[name]["status"] == "settled"}
    assert 24 < len(kept) < len(whole)

    targets = [f"--labels={tmp_path}/labels.csv", f"--isic={tmp_path}/isic.csv", f"--folders={tmp_path}/folders"]
    assert main(["export", str(study.path), *targets, f"--min-confidence={cut}"]) == 0
    rows = read_rows(tmp_path / "labels.csv")
    assert {row["image"]: row["confidence"] for row in rows} == kept
    assert float(rows[0]["expected_share_wrong"]) < float(whole[rows[0]["image"]]["expected_share_wrong"])
    assert {f"{row['image']}.jpg" for row in read_rows(tmp_path / "isic.csv")} == set(settled)
    assert {f"{row['image']}.jpg": row["confidence"] for row in read_rows(tmp_path / "isic_confidence.csv")} == settled
    listed = {row["image"]: row["confidence"] for row in read_rows(tmp_path / "folders" / "confidence.csv")}
    assert listed == {f"{whole[name]['label']}/{name}": confidence for name, confidence in settled.items()}
    assert len(list((tmp_path / "folders").rglob("*.jpg"))) == len(settled)


def test_without_references_there_is_no_figure_and_no_cut(create, truth, tmp_path):
    study = create()
    answer_truly(study, truth, 20)
    note = study.export_labels(tmp_path / "labels.csv")
    assert "unknown" in note
    assert "%" not in note
    assert {row["expected_share_wrong"] for row in read_rows(tmp_path / "labels.csv")} == {""}
    with pytest.raises(BalError, match="cannot be cut"):
        study.export("labels", tmp_path / "labels.csv", min_confidence=0.5)
    assert len(read_rows(tmp_path / "labels.csv")) == 20


def test_a_bad_cut_or_a_file_in_the_way_is_refused(study, tmp_path):
    for cut in (80, -0.1, float("nan"), "high"):
        with pytest.raises(BalError, match="from 0 to 1"):
            study.export("labels", tmp_path / "labels.csv", min_confidence=cut)
    assert main(["export", str(study.path), f"--answers={tmp_path}/answers.csv", "--min-confidence=0.5"]) == 1

    (tmp_path / "isic_confidence.csv").write_text("my own work")
    with pytest.raises(BalError, match="not an earlier export"):
        study.export("isic", tmp_path / "isic.csv", overwrite=True)
    assert not (tmp_path / "isic.csv").exists()
