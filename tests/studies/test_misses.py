"""A reader's figures: misses that stay, corrected diagnoses, and repeats drawn at random."""

import json

import pytest
from helpers import answer_truly, answers_of, labels_of, read_rows, write_table, wrong_class

from bal_desktop import BalError, Study
from bal_desktop.cli import main
from bal_desktop.scheduling.repeats import drawn_for_repeat
from bal_desktop.text import wording

HARD_REFERENCES = 4


@pytest.fixture
def references(reference):
    """Eight references, so that a short study asks each of them more than once."""
    return [tuple(row.values()) for row in read_rows(reference)][::3]


@pytest.fixture
def hard(references):
    return {name for name, _ in references[:: len(references) // HARD_REFERENCES]}


@pytest.fixture
def perceived(truth, hard):
    return truth | {name: wrong_class(truth[name], 1) for name in hard}


@pytest.fixture
def study(create, references, perceived, cache, tmp_path):
    """A study whose reader has missed half of the references, always in the same way."""
    study = create(reference=write_table(tmp_path / "r.csv", references), cache=cache, checks=False)
    answer_truly(study, perceived, 121)
    return study


def case_named(study, name):
    return next(case for case in study.review.references() if case.path.name == name)


def figures(study):
    report = study.expert_report()
    return study.feedback(), report.on_controls, report.confusion.counts.tolist()


def test_retiring_and_discarding_leave_every_miss(study):
    before = figures(study)
    assert (study.last_feedback().missed, study.last_feedback().overall.value) == (HARD_REFERENCES, 0.5)
    labels = labels_of(study)
    for case in study.review.references():
        study.review.retire(case)
    assert (figures(study), labels_of(study)) == (before, labels)
    study.review.discard(sitting=1)
    assert figures(study) == before


def test_a_second_reader_is_not_spared_what_the_first_missed(study, perceived, hard):
    flagged = [case for case in study.review.references() if case.contradicted]
    assert flagged
    for name in hard:
        study.review.retire(case_named(study, name))
    study.begin_sitting("Second reader")
    assert all(case.blinded for case in study.review.references())
    asked = answer_truly(study, perceived, 1000)
    assert flagged[0].path in {question.path for question in asked}


def test_a_corrected_diagnosis_lifts_a_miss_and_the_report_counts_both(study, perceived, hard, tmp_path, capsys):
    name = min(hard)
    study.review.correct_reference(case_named(study, name), perceived[name], reason="Report 4711 was amended")
    feedback = study.last_feedback()
    assert (feedback.missed, feedback.lifted, feedback.overall.value) == (HARD_REFERENCES - 1, 1, 5 / 8)
    assert study.expert_report().confusion.counts.trace() == 5
    assert labels_of(study)[name]["label"] == perceived[name]

    study.export("report", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "3 missed. Misses lifted by a corrected diagnosis: 1." in report
    assert "<th>References whose diagnosis was corrected</th><td>1</td>" in report
    assert "Report 4711" not in report
    assert main(["status", str(study.path), "--json"]) == 0
    status = json.loads(capsys.readouterr().out)
    assert (status["missed"], status["lifted"]) == (3, 1)


def test_a_correction_covers_its_lesion_and_outlasts_tables_renaming_and_an_older_file(create, own_images, tmp_path):
    first, second, other = sorted(file.name for file in own_images.iterdir())[:3]
    table = write_table(tmp_path / "r.csv", [(first, "nv"), (second, "nv"), (other, "nv")])
    lesions = write_table(tmp_path / "g.csv", [(first, "IL_4711"), (second, "IL_4711")], ["image", "lesion_id"])
    study = create(own_images, reference=table, groups=lesions)
    study.edit.add_references(table)
    older = (study.path / "study.sqlite").read_bytes()

    study.review.correct_reference(case_named(study, first), "Melanoma")
    study.edit.rename_class("mel", "malignant")
    study.close()
    (study.path / "study.sqlite").write_bytes(older)
    with Study.open(study.path) as reopened:
        reopened.edit.add_references(table)
        labels = labels_of(reopened)
        assert [labels[name]["label"] for name in (first, second, other)] == ["malignant", "malignant", "nv"]
        assert case_named(reopened, second).in_tables == ("nv",)


def test_a_correction_settles_a_dispute(create, own_images, tmp_path):
    name = min(file.name for file in own_images.iterdir())
    study = create(own_images, reference=write_table(tmp_path / "first.csv", [(name, "nv")]))
    study.edit.add_references(write_table(tmp_path / "second.csv", [(name, "mel")]))
    (case,) = study.review.references()
    assert (case.in_dispute, set(case.in_tables)) == (True, {"nv", "mel"})
    with pytest.raises(BalError, match="not a class"):
        study.review.correct_reference(case, "unsure")
    study.review.correct_reference(case, "mel")
    assert (labels_of(study)[name]["label"], study.summary().warnings) == ("mel", [])


def test_other_is_a_miss_and_passing_over_is_counted_apart(create, reference, truth, cache):
    study = create(reference=reference, cache=cache)
    replies = iter(["other", "unsure"])
    while not study.feedback():
        question = study.next_question()
        right = truth[question.path.name]
        study.answer(question, next(replies, right) if question.role == "control" else right)
    feedback = study.last_feedback()
    assert (feedback.missed, feedback.declined) == (1, 1)
    counts = study.expert_report().confusion.counts
    assert (counts[:, -1].sum(), counts.sum()) == (1, feedback.overall.cases)


def test_self_agreement_rests_on_the_drawn_images_alone(create, truth, cache, monkeypatch):
    monkeypatch.setattr("bal_desktop.scheduling.repeats.RANDOM_REPEAT_EVERY", 12)
    study = create(cache=cache, checks=False)
    pool = study.snapshot().pool
    drawn = {path for path, is_drawn in zip(pool.paths, drawn_for_repeat(pool), strict=True) if is_drawn}
    answer_truly(study, truth, 40)
    bases = {measure.title: measure.basis for measure in wording.expert_figures(study.expert_report())}
    assert "Needs 5 repeats drawn at random" in bases["Self-agreement"]

    # The reader changes their mind on every other image that comes back, and on one of the drawn.
    changed = {name for name in truth if name not in drawn} | {min(drawn)}
    seen = {row["image"] for row in answers_of(study)}
    while question := study.next_question():
        name = question.path.name
        study.answer(question, wrong_class(truth[name], 1) if name in seen & changed else truth[name], seconds=2)
        seen.add(name)

    sampled = [row["image"] for row in answers_of(study) if row["reason"] == "a random draw"]
    assert min(drawn) in sampled
    assert len(sampled) == len(set(sampled) & drawn)
    estimate = study.expert_report().self_agreement
    assert len(sampled) <= estimate.cases <= len(drawn)
    assert estimate.value == pytest.approx(1 - 1 / estimate.cases)


def test_a_figure_that_leaves_the_study_has_the_controls_since_the_last_feedback(create, truth, reference):
    study = create(reference=reference)
    asked = answer_truly(study, truth, 41)
    told = study.last_feedback()
    while asked[-1].role != "control":
        asked += answer_truly(study, truth, 1)
    controls = {question.path for question in asked if question.role == "control"}
    assert study.summary().last_feedback.overall.cases == len(controls) > told.overall.cases
    assert study.summary(whole_batches=True).last_feedback == study.last_feedback() == told
