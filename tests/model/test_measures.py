"""The two live figures, the classes' shares and the forecast: what each says, and what it says when it is missing."""

import json
import shutil
from collections import Counter

import pytest
from helpers import answer_truly, write_table, wrong_class
from PIL import Image, ImageFilter, ImageOps

from bal_desktop.cli import main
from bal_desktop.core.measures import Forecast, Gap
from bal_desktop.demo.practice import CLASSES, first_of_each_class
from bal_desktop.reports.stopping import Verdict, outlook_for


@pytest.fixture
def status(capsys):
    def status(study, *options):
        assert main(["status", str(study.path), *options]) == 0
        return capsys.readouterr().out

    return status


def references_of(truth, **counts):
    return [row for name, count in counts.items() for row in first_of_each_class(truth, count) if row[1] == name]


def test_a_study_with_references_has_both_figures_and_its_checks_train(create, truth, reference, cache, status):
    study = create(reference=reference, cache=cache)
    roles = Counter(question.role for question in answer_truly(study, truth, 60))
    last = study.retrain()
    assert last.accuracy.cases == 24
    assert last.agreement.cases == roles["check"] == 12
    assert last.trained_on == 24 + roles["new"] + roles["check"]
    assert "Accuracy on cases like your references" in status(study)
    assert "Agreement with the reader on your pool" in status(study)
    assert json.loads(status(study, "--json"))["model_agreement"] == last.agreement._asdict()


def test_agreement_is_at_chance_with_a_reader_who_guesses_and_is_never_called_accuracy(create, truth, cache, tmp_path):
    guesses = {name: wrong_class(own, index) for index, (name, own) in enumerate(truth.items())}
    study = create(cache=cache, policy="trust")
    answer_truly(study, guesses, 120)
    last = study.retrain()
    assert last.accuracy is None
    assert last.agreement.cases == 24
    assert last.agreement.low < 1 / len(CLASSES)
    study.export("report", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert f"Agreement with the reader on your pool: {last.agreement.value:.0%}" in report
    assert "Accuracy on cases like your references: Not yet measurable" in report
    assert "Balanced" not in report


def test_another_diagnosis_on_a_check_is_a_disagreement_and_cannot_tell_is_none(create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answers = iter(["unsure"] * 3 + ["other"] * 20)
    while study.answers < 80:
        question = study.next_question()
        study.answer(question, next(answers) if question.role == "check" else truth[question.path.name])
    agreement = study.retrain().agreement
    assert (agreement.value, agreement.cases) == (0, 13)


def test_the_references_have_no_say_in_the_choice_of_images(create, truth, reference, cache, tmp_path):
    swapped = [(image, wrong_class(name, 1)) for image, name in first_of_each_class(truth, 6)]
    asked = []
    for table in (reference, write_table(tmp_path / "swapped.csv", swapped)):
        study = create(reference=table, cache=cache, policy="trust")
        asked.append([question.path for question in answer_truly(study, truth, 60, retrain=True)])
    assert asked[0] == asked[1]


def test_short_classes_are_named_with_what_they_lack_and_the_rest_are_measured(create, truth, cache, status, tmp_path):
    rows = references_of(truth, mel=6, nv=6, bcc=4, bkl=6)
    bkl = [image for image, name in rows if name == "bkl"]
    patients = write_table(tmp_path / "ids.csv", zip(bkl, "AABBCD", strict=True), ["image", "patient_id"])
    study = create(reference=write_table(tmp_path / "short.csv", rows), groups=patients, cache=cache)
    last = study.retrain()
    assert last.accuracy.cases == 12
    assert last.measures.gaps == (Gap("bcc", references=4, groups=4), Gap("bkl", references=6, groups=4))
    text = status(study)
    assert "Accuracy over 2 of 4 classes" in text
    assert "still needed: 1 of Basal cell carcinoma, 1 of Benign keratosis (its 6 references come from 4 " in text
    assert [gap["name"] for gap in json.loads(status(study, "--json"))["left_out"]] == ["bcc", "bkl"]


def test_references_of_one_class_give_its_sensitivity(create, truth, cache, status, tmp_path):
    study = create(reference=write_table(tmp_path / "mel.csv", references_of(truth, mel=6)), cache=cache)
    assert study.retrain().measures.sensitivity is None  # A model of one class would find them all.
    answer_truly(study, truth, 30)
    last = study.retrain()
    assert last.accuracy is None
    assert last.measures.sensitivity[1].cases == 6
    assert "Sensitivity for Melanoma" in status(study)


def test_references_from_another_source_are_withheld_until_they_stop_training(
    create, images, truth, cache, status, tmp_path
):
    folder = shutil.copytree(images, tmp_path / "two sources")
    rows = first_of_each_class(truth, 6)
    for image, _ in references_of(truth, mel=6):
        other_camera = ImageOps.posterize(Image.open(images / image), 4).filter(ImageFilter.EDGE_ENHANCE_MORE)
        other_camera.save(folder / image, quality=30)
    study = create(folder, reference=write_table(tmp_path / "mixed.csv", rows), cache=cache)
    last = study.retrain()
    assert last.measures.gaps == (Gap("mel", references=6, groups=6, other_source=True),)
    assert last.accuracy.cases == 18
    assert "Withheld for Melanoma" in status(study)
    assert study.results().cases.of_class(CLASSES.index("mel")).sensitivity is None
    study.change(test_references=True)
    assert study.retrain().measures.gaps == ()


def test_views_without_ids_do_not_leak_across_folds(create, images, truth, cache, tmp_path):
    """Each reference has a second view, and a class that has nothing to do with its look."""
    folder = shutil.copytree(images, tmp_path / "views")
    rows = []
    for index, (name, _) in enumerate(references_of(truth, nv=16)):
        image = Image.open(images / name)
        image.crop((image.width // 8, 0, image.width, image.height * 7 // 8)).save(folder / f"again-{name}", quality=92)
        rows += [(name, CLASSES[index % 2]), (f"again-{name}", CLASSES[index % 2])]
    study = create(folder, CLASSES[:2], reference=write_table(tmp_path / "views.csv", rows), cache=cache)
    accuracy = study.retrain().accuracy
    assert accuracy.cases > 24  # They are no near-duplicates, which would be grouped anyway.
    assert accuracy.value < 0.7


def test_the_classes_shares_hold_the_truth_and_end_as_a_count(create, truth, reference, status):
    true_shares = {name: count / len(truth) for name, count in Counter(truth.values()).items()}
    study = create(reference=reference, policy="trust")
    assert study.summary().class_shares == {}
    answer_truly(study, truth, 80)
    shares = study.summary().class_shares
    assert sum(share.value for share in shares.values()) == pytest.approx(1)
    assert all(shares[name].low < true < shares[name].high for name, true in true_shares.items())
    assert "from 16 random checks" in status(study)

    answer_truly(study, truth, 200)
    for name, share in study.summary().class_shares.items():
        assert share.low == share.high == pytest.approx(true_shares[name])
    assert study.outlook().verdict == Verdict.FINISHED


def test_a_forecast_is_made_only_where_the_answers_can_double(create, truth, reference, cache):
    study = create(reference=reference, cache=cache, policy="trust")
    answer_truly(study, truth, 40)
    assert study.retrain().forecast is None
    assert study.outlook().verdict == Verdict.TOO_EARLY
    verdicts = {Forecast(0.06, 0.04): Verdict.HELPS, Forecast(0.02, 0.03): Verdict.UNCLEAR, (0, 0.02): Verdict.LEVEL}
    for forecast, verdict in verdicts.items():
        assert outlook_for(study.snapshot(), forecast).verdict == verdict

    answer_truly(study, truth, 60)
    forecast = study.retrain().forecast
    assert 0 <= forecast.gain < 0.1
    assert study.outlook() == (Verdict.FEW_LEFT, 0, 0)
