"""Measuring a model on an outside folder: by case, without overlap with the pool, and with nothing unexplained."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest
from helpers import ROOT, read_rows, tag_jpeg, write_dicom, write_table
from PIL import Image
from sklearn import metrics

from bal_desktop import BalError, Study
from bal_desktop.cli import main
from bal_desktop.demo.practice import CLASSES
from bal_desktop.reports.external.subgroups import subgroups
from bal_desktop.study.saved_model import evaluate_with

POOL = 80
IDS = ("image", "lesion_id", "patient_id")


@pytest.fixture(scope="module")
def study(images, truth, cache, tmp_path_factory):
    """A study of half of the practice images, all with labels and ids."""
    root = tmp_path_factory.mktemp("evaluated")
    names = list(truth)[:POOL]
    shutil.copytree(images, root / "pool", ignore=lambda *_: list(truth)[POOL:])
    ids = [(name, f"LES_{10_000 + number}", f"PAT_{10_000 + number // 2}") for number, name in enumerate(names)]
    groups = write_table(root / "ids.csv", ids, IDS)
    with Study.create(root / "study", root / "pool", CLASSES, groups=groups, cache=cache) as study:
        study.edit.import_labels(write_table(root / "labels.csv", [(name, truth[name]) for name in names]))
        yield study


@pytest.fixture
def outside(images, truth, tmp_path):
    """A folder with the other half."""
    return shutil.copytree(images, tmp_path / "outside", ignore=lambda *_: list(truth)[:POOL])


@pytest.fixture
def names(truth):
    return list(truth)[POOL:]


def reasons_of(evaluation):
    return {path: reason.name.lower() for path, reason in evaluation.left_out.items()}


def test_the_figures_are_those_of_the_predictions_and_of_the_table_of_cases(study, outside, names, truth, tmp_path):
    # Every fifth diagnosis is changed, so that no figure is simply 100%.
    given = {name: CLASSES[number % 4] if number % 5 == 0 else truth[name] for number, name in enumerate(names)}
    rows = [(name, given[name], ["back", "Back", "face", ""][number % 4]) for number, name in enumerate(names)]
    evaluation = study.evaluate(outside, write_table(tmp_path / "truth.csv", rows, ["image", "label", "site"]))
    evaluation.write_cases(tmp_path / "cases.csv", by=["Site"])
    study.predict(outside, tmp_path / "predictions.csv")
    cases = read_rows(tmp_path / "cases.csv")
    predicted = {row["image"]: row["label"] for row in read_rows(tmp_path / "predictions.csv")}
    assert {row["image"]: row["label"] for row in cases} == predicted
    assert {row["image"]: row["truth"] for row in cases} == given

    by_site = evaluation.by("site")
    assert {site: own.cases for site, own in by_site.items()} == {"back": 40, "face": 20, "(not given)": 20}
    for performance, own in [
        (evaluation.overall, cases),
        (by_site["back"], [r for r in cases if r["by_site"] == "back"]),
    ]:
        sick = [row["truth"] in ("mel", "bcc") for row in own]
        called = [row["label"] in ("mel", "bcc") for row in own]
        assert [figure.estimate.value for figure in performance.malignant] == pytest.approx([
            metrics.recall_score(sick, called),
            metrics.recall_score(sick, called, pos_label=False),
            metrics.precision_score(sick, called),
            metrics.precision_score(sick, called, pos_label=False),
            metrics.roc_auc_score(sick, [float(row["p_mel"]) + float(row["p_bcc"]) for row in own]),
        ], abs=0.005)  # fmt: skip
        assert performance.malignant.ppv.estimate.cases == sum(called)
        assert performance.malignant.sensitivity.errors.sum() == sum(np.array(sick) & ~np.array(called))
    score = metrics.balanced_accuracy_score([row["truth"] for row in cases], [row["label"] for row in cases])
    assert evaluation.overall.balanced_accuracy.estimate.value == pytest.approx(score)


def test_views_make_one_case_and_every_file_is_accounted_for(study, outside, names, truth, tmp_path):
    first, second, third, fourth, *_ = [name for name in names if truth[name] == "mel"]
    nevus, without_diagnosis, *_ = [name for name in names if truth[name] == "nv"]
    shutil.copy(outside / fourth, outside / "copy.jpg")
    Image.new("RGB", (300, 200)).save(outside / "black view.png")
    Image.new("RGB", (300, 200), "white").save(outside / "white.png")
    (outside / "broken.jpg").write_bytes(b"no picture")
    lesions = dict.fromkeys([first, second, "black view.png"], "LES_20001") | dict.fromkeys([third, nevus], "LES_20002")
    given = {name: truth[name] for name in names} | {second: "", without_diagnosis: "", "absent.jpg": "nv"}
    given |= {"white.png": "mel", "black view.png": ""}
    rows = [(name, label, lesions.get(name)) for name, label in given.items()]
    evaluation = study.evaluate(outside, write_table(tmp_path / "truth.csv", rows, ["image", "label", "lesion_id"]))

    assert reasons_of(evaluation) == {third: "two_diagnoses", nevus: "two_diagnoses", without_diagnosis: "no_diagnosis"}
    assert evaluation.tables[-1].unmatched.total == 1
    evaluation.write_cases(tmp_path / "cases.csv")
    cases = {row["image"]: row for row in read_rows(tmp_path / "cases.csv")}
    assert set(cases) == {file.name for file in outside.iterdir()}
    assert cases["broken.jpg"]["left_out"] == "unreadable"
    assert cases[first]["case"] == cases[second]["case"] == cases["black view.png"]["case"]
    assert cases[fourth]["case"] == cases["copy.jpg"]["case"]
    assert evaluation.overall.cases == len(names) - 3

    alone = study.probabilities(outside)
    familiar_views = alone.probs_nc[[alone.paths.index(first), alone.paths.index(second)]]
    assert float(cases[first]["p_mel"]) == pytest.approx(familiar_views[:, 0].mean(), abs=1e-4)
    assert (cases["white.png"]["label"], cases["white.png"]["right"]) == ("", "false")
    melanomas = {row["case"]: row["label"] for row in cases.values() if row["truth"] == "mel"}
    sensitivity = evaluation.overall.classes["mel"].sensitivity
    assert (sensitivity.hits, sensitivity.estimate.cases) == (Counter(melanomas.values())["mel"], len(melanomas))


def test_overlap_is_left_out_however_it_is_disguised(study, images, outside, names, truth, tmp_path):
    pool = list(truth)[:POOL]
    shutil.copy(images / pool[0], outside / "renamed.jpg")
    tag_jpeg(outside / "renamed.jpg", "edited")
    with Image.open(images / pool[1]) as image:
        smaller = image.resize((image.width // 2, image.height // 2))
    smaller.transpose(Image.Transpose.ROTATE_90).save(outside / "turned.jpg", quality=70)
    table = write_table(tmp_path / "truth.csv", [*((name, truth[name]) for name in names), ("turned.jpg", "nv")])
    rows = [
        (names[0], "LES_10005", ""),
        (names[1], "LES_20001", "PAT_10007"),
        (names[2], "LES_20002", "PAT_20001"),
        ("renamed.jpg", "LES_20003", "PAT_20001"),
    ]
    groups = write_table(tmp_path / "ids.csv", rows, IDS)
    by_picture = {"renamed.jpg": "in_pool", "turned.jpg": "near_duplicate", names[2]: "related_to_pool"}
    by_id = {names[0]: "lesion_in_pool", names[1]: "patient_in_pool"}

    evaluation = study.evaluate(outside, table, groups=groups)
    assert reasons_of(evaluation) == by_picture | by_id
    assert evaluation.overall.cases == len(names) - 3
    assert reasons_of(study.evaluate(outside, table, groups=groups, other_clinic=True)) == by_picture
    with pytest.raises(BalError, match="80 because they are in the model's pool"):
        study.evaluate(study.settings.images, write_table(tmp_path / "all.csv", truth.items()))

    for name in names[8:]:  # An exported model has no cache.
        (outside / name).unlink()
    study.export("model", tmp_path / "model")
    exported = evaluate_with(tmp_path / "model", outside, table, groups=groups)
    assert reasons_of(exported) == by_picture
    assert not exported.sought.lesions
    same = study.evaluate(outside, table, groups=groups, other_clinic=True)
    np.testing.assert_allclose(exported.outcomes.probs_nc, same.outcomes.probs_nc, atol=0.05)


def test_a_study_recognises_a_cropped_copy(study, images, outside, names, truth, tmp_path):
    with Image.open(images / next(iter(truth))) as image:
        image.crop((image.width // 12, 0, image.width, image.height * 19 // 20)).save(outside / "cropped.png")
    table = write_table(tmp_path / "truth.csv", [*((name, truth[name]) for name in names), ("cropped.png", "nv")])
    evaluation = study.evaluate(outside, table)
    assert reasons_of(evaluation) == {"cropped.png": "likely_view"}
    assert evaluation.overall.cases == len(names)


def test_a_dicom_patient_of_the_pool_is_left_out(create, own_images, images, names, truth, tiny_backbone, tmp_path):
    def save(folder, name, patient):
        folder.mkdir(exist_ok=True)
        return write_dicom(folder / f"{name}.dcm", np.array(Image.open(images / name)), PatientID=patient).name

    save(own_images, names[0], "A17")
    study = create(own_images, backbone=tiny_backbone)
    study.edit.import_labels(write_table(tmp_path / "labels.csv", list(truth.items())[:12]))
    known, new = (save(tmp_path / "outside", name, patient) for name, patient in [(names[1], "A17"), (names[2], "B4")])
    table = write_table(tmp_path / "truth.csv", [(known, "nv"), (new, "nv")])
    assert reasons_of(study.evaluate(tmp_path / "outside", table)) == {known: "patient_in_pool"}


def test_a_model_without_a_record_of_its_pool_is_not_measured_unasked(tmp_path):
    fixtures = ROOT / "tests" / "formats" / "models" / "1"
    table = write_table(tmp_path / "truth.csv", [(file.name, "nv") for file in (fixtures / "images").iterdir()])
    with pytest.raises(BalError, match="no record of its pool"):
        evaluate_with(fixtures / "head", fixtures / "images", table)
    assert not evaluate_with(fixtures / "head", fixtures / "images", table, other_clinic=True).sought.pictures


def test_the_command_takes_the_tables_choices_and_prints_counts_and_intervals(study, outside, names, truth, capsys):
    def evaluate(*words, status=0):
        assert main(["evaluate", str(study.path), str(outside), f"--truth={table}", *words]) == status
        return capsys.readouterr()

    rows = [(name, "SCC" if number < 2 else truth[name], 20 + number) for number, name in enumerate(names)]
    table = write_table(outside.with_name("truth.csv"), rows, ["image", "label", "age"])
    assert "“SCC” in row 2" in evaluate(status=1).err
    assert "Choose from: label, age" in evaluate("--map=SCC=", "--by=sex", status=1).err
    assert "must be some of these" in evaluate("--map=SCC=", "--malignant=mel,scc", status=1).err
    assert "not an earlier export" in evaluate("--map=SCC=", f"--cases={table}", status=1).err

    result = json.loads(evaluate("--map=SCC=", "--by=age", "--malignant=mel", "--json").out)
    assert (result["cases"], result["overlap"], result["tables"][0]["left_out"]) == (78, 0, {"by_choice": 2})
    assert result["malignant"] == result["classes"]["mel"]
    assert list(result["by"]["age"]) == ["22 to 41", "42 to 60", "61 to 79", "80 to 99"]
    found = result["malignant"]["sensitivity"]
    printed = evaluate("--map=SCC=", "--by=age").out
    assert "78 of 80 rows used" in printed
    assert "2 because they have no diagnosis" in printed
    assert f"{found['value']:.1%} ({100 * found['low']:.1f}–{100 * found['high']:.1f})" in printed
    assert f"{found['hits']} of {found['cases']}" in printed


def test_subgroups_hold_each_case_once():
    grades = subgroups([["10"], ["2"], ["2", "2"], ["2", "3"], []])
    assert {title: mask.sum() for title, mask in grades.items()} == {
        "2": 2,
        "10": 1,
        "(views differ)": 1,
        "(not given)": 1,
    }
    ages = subgroups([[str(age)] for age in [*range(20), *[50] * 30, "90+"]])
    assert list(ages) == ["0 to 12", "13 to 50", "90+"]
    notes = subgroups([[f"note {number}"] for number in range(100)])
    assert notes["(rarer values)"].sum() == 84
    for masks in (grades, ages, notes):
        assert (np.sum(list(masks.values()), axis=0) == 1).all()
