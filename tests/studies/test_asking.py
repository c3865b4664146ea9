from collections import Counter
from itertools import groupby, pairwise

import pytest
from helpers import answer_truly, answers_of, labels_of, read_rows, write_table

from bal_desktop import BalError, Study, TableFile


def test_every_image_gets_a_label_and_then_nothing_is_left(create, truth):
    study = create()
    answer_truly(study, truth, 1000)
    assert study.next_question() is None
    labels = labels_of(study)
    assert {image: row["label"] for image, row in labels.items()} == truth
    for row in labels.values():
        assert row["status"] == "settled"
        assert row["source"] == "expert"
        assert row["confidence"] == ""


def test_controls_are_references_balanced_by_class_and_spaced_apart(create, truth, reference):
    asked = answer_truly(create(reference=reference), truth, 140)
    places = [index for index, question in enumerate(asked) if question.role == "control"]
    names = [asked[index].path.name for index in places]
    counts = Counter(truth[name] for name in names)
    assert set(names) <= {row["image"] for row in read_rows(reference)}
    assert len(set(names)) == len(names) >= 8
    assert len(counts) == 4
    assert max(counts.values()) - min(counts.values()) <= 1
    assert min(later - earlier for earlier, later in pairwise(places)) > 1
    assert len({place % 20 for place in places}) > 4


def test_without_references_earlier_answers_serve_as_controls(create, truth):
    study = create()
    asked = answer_truly(study, truth, 175)
    names = [question.path.name for question in asked]
    controls = [index for index, question in enumerate(asked) if question.role == "control"]
    assert controls
    assert all(index - names.index(names[index]) >= 30 for index in controls)
    assert not study.has_references
    assert study.feedback()[-1].overall.value == 1


def test_feedback_pools_controls_between_batches_and_ignores_later_changes(create, truth, reference):
    study = create(reference=reference)
    asked = answer_truly(study, truth, 39)
    assert study.feedback() == []
    asked += answer_truly(study, truth, 1)
    controls = [question for question in asked if question.role == "control"]
    study.answer(controls[0], "other")
    study.next_question()
    (first,) = study.feedback()
    assert first.answers == 40
    assert first.controls == len(controls) >= 5
    assert first.matched == len(controls) - 1
    study.answer(controls[0], truth[controls[0].path.name])
    study.next_question()
    assert study.feedback() == [first]


def test_a_batch_holds_one_image_a_group_and_a_patient_id_copies_no_label(create, truth, tmp_path):
    patient = {name: index // 10 for index, name in enumerate(truth)}
    groups = write_table(tmp_path / "patients.csv", patient.items(), ["image", "patient_id"])
    study = create(groups=groups)
    asked = answer_truly(study, truth, 1000)
    for _, batch in groupby(asked, key=lambda question: question.batch):
        assert max(Counter(patient[question.path.name] for question in batch).values()) == 1
    assert {question.path.name for question in asked} == set(truth)


def test_a_lesion_is_asked_once_and_its_label_reaches_its_other_views(create, own_images, tmp_path):
    names = sorted(file.name for file in own_images.iterdir())
    lesion = {name: index // 3 for index, name in enumerate(names)}
    groups = write_table(tmp_path / "lesions.csv", lesion.items(), ["image", "lesion_id"])
    reference = write_table(tmp_path / "reference.csv", [(names[0], "bcc")])
    study = create(own_images, groups=groups, reference=reference)
    asked = answer_truly(study, dict.fromkeys(names, "mel"), 100)
    assert sorted(lesion[question.path.name] for question in asked) == [1, 2, 3]
    assert Counter((row["label"], row["source"]) for row in labels_of(study).values()) == {
        ("bcc", "reference"): 1,
        ("bcc", "same-lesion"): 2,
        ("mel", "expert"): 3,
        ("mel", "same-lesion"): 6,
    }


def test_an_unusable_view_leaves_its_lesion_to_be_asked(create, own_images, tmp_path):
    rows = [(file.name, "one") for file in own_images.iterdir()]
    groups = write_table(tmp_path / "lesions.csv", rows, ["image", "lesion_id"])
    study = create(own_images, groups=TableFile(groups, doubtful_ids="join"))
    for answer in ("unusable", "can't tell", "Melanoma"):
        study.answer(study.next_question(), answer)
    assert study.next_question() is None
    assert Counter(row["status"] for row in labels_of(study).values()) == {"unusable": 1, "unsure": 1, "settled": 10}


def test_undo_redo_flags_and_notes_reach_the_exports(create):
    study = create()
    study.begin_sitting(expert="Second reader")
    question = study.next_question()
    study.note(question, "=ask for histology")
    study.flag(question)
    study.answer(question, "nv", seconds=4.2)
    study.answer(question, "mel")
    assert study.undo() == question
    assert study.answer_to(question) == "nv"
    study.undo()
    assert study.next_question() == question
    study.redo()
    rows = answers_of(study)
    assert [(row["answer"], row["withdrawn"], row["seconds"]) for row in rows] == [
        ("nv", "false", "4.2"),
        ("mel", "true", ""),
    ]
    assert rows[0]["note"] == "'=ask for histology"
    assert rows[0]["expert"] == "Second reader"
    label = labels_of(study)[question.path.name]
    assert label["label"] == "nv"
    assert label["flagged"] == "true"
    assert label["answers"] == "1"


def test_a_class_may_be_called_other(create):
    study = create(classes=["mel", "other"])
    study.answer(study.next_question(), "other")
    (row,) = labels_of(study).values()
    assert row["label"] == "other"
    assert row["status"] == "settled"


@pytest.mark.parametrize(("answer", "seconds"), [("wart", 1), (None, 1), ("nv", -1), ("nv", float("nan"))])
def test_a_bad_answer_is_refused_and_changes_nothing(create, answer, seconds):
    study = create()
    question = study.next_question()
    with pytest.raises(BalError):
        study.answer(question, answer, seconds)
    assert study.answers == 0
    assert study.next_question() == question


def test_the_seed_fixes_the_order(create, truth):
    def order_with(seed):
        return [question.sha256 for question in answer_truly(create(seed=seed), truth, 25)]

    first = order_with(seed=1)
    assert order_with(seed=1) == first
    assert order_with(seed=2) != first


def test_reopening_resumes_at_the_same_question(create, truth):
    study = create()
    answer_truly(study, truth, 27)
    question = study.next_question()
    study.close()
    with Study.open(study.path) as reopened:
        assert reopened.answers == 27
        assert reopened.next_question() == question
