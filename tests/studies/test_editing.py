import shutil

import pytest
from helpers import answer_truly, answers_of, labels_of, read_rows, write_table

from bal_desktop import BalError, Study
from bal_desktop.study import Objection, answer_keys


def test_classes_are_renamed_merged_and_added_without_losing_an_answer(create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 60, retrain=True)
    labels_before = {name: row["label"] for name, row in labels_of(study).items()}
    given = [row["answer"] for row in answers_of(study)]
    feedback_before = study.feedback()
    study.change(operating_point=("mel", 0.8), mix=dict.fromkeys(study.classes, 1))
    study.undo()
    study.edit.rename_class("mel", "Melanom")
    study.edit.merge_classes("nv", "bkl")
    assert study.settings.mix == {"Melanom": 0.25, "bcc": 0.25, "bkl": 0.5}
    study.edit.add_class("nv")
    study.redo()
    study.close()

    new_name = {"mel": "Melanom", "nv": "bkl", "bkl": "bkl", "bcc": "bcc"}
    with Study.open(study.path) as study:
        assert study.classes == ("Melanom", "bcc", "bkl", "nv")
        keys = answer_keys(study.classes, study.settings.keys)
        assert [keys[name] for name in study.classes] == ["1", "3", "4", "2"]
        labels = {name: row["label"] for name, row in labels_of(study).items()}
        assert labels == {name: new_name[label] for name, label in labels_before.items()}
        answers = answers_of(study)
        assert [row["answer"] for row in answers] == [new_name[answer] for answer in given]
        assert [row["as_given"] for row in answers] == given
        assert study.feedback() == feedback_before
        assert study.settings.operating_point[0] == "Melanom"

        question = study.next_question()
        study.answer(question, "nv")
        assert study.answer_to(question) == "nv"
        assert study.retrain().answers == 61


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda study: study.edit.rename_class("a", "B"), "listed twice"),
        (lambda study: study.edit.rename_class("a", " "), "needs a name"),
        (lambda study: study.edit.merge_classes("a", "b"), "needs 2 to"),
        (lambda study: study.edit.merge_classes("c", "b"), "no class “c”"),
        (lambda study: study.change(keys={"a": "2"}), "both “a” and “b”"),
        (lambda study: study.change(keys={"other": "f"}), "both the flag and “other”"),
        (lambda study: study.change(mix={"a": 1}), "a share above zero for every class"),
        (lambda study: study.change(batch_size=0), "whole number from 1"),
    ],
)
def test_a_change_that_makes_no_sense_changes_nothing(change, cause, create, own_images):
    study = create(own_images, classes=["a", "b"])
    settings = study.settings
    with pytest.raises(BalError, match=cause):
        change(study)
    assert study.settings == settings
    assert study.changes == []


def test_images_are_added_from_the_same_folder_or_another(create, own_images, images, truth, tmp_path):
    study = create(own_images)
    answer_truly(study, truth, 100)
    here, there = list(truth)[20:22]
    more = tmp_path / "more"
    more.mkdir()
    shutil.copy(images / here, own_images)
    shutil.copy(images / there, more)
    study.edit.add_images(more)
    asked = {question.path for question in answer_truly(study, truth, 100)}
    assert asked >= {own_images / here, more / there}
    away = more.rename(tmp_path / "away")
    assert len(labels_of(study)) == 13
    away.rename(more)
    assert labels_of(study)[f"{more}/{there}"]["label"] == truth[there]


def test_imported_labels_train_are_not_asked_and_yield_to_an_answer(create, own_images, truth, cache, tmp_path):
    study = create(own_images, cache=cache)
    imported = dict(list(truth.items())[:9])
    table = write_table(tmp_path / "labels.csv", imported.items())
    assert study.edit.import_labels(table) == 9
    assert study.retrain().trained_on == 9
    assert not study.has_references
    asked = {question.path.name for question in answer_truly(study, truth, 100)}
    assert len(asked) == 3
    assert not asked & imported.keys()

    first = min(imported)
    study.ask_next([study.snapshot().pool.paths.index(first)])
    study.answer(study.next_question(), "other")
    sources = {name: row["source"] for name, row in labels_of(study).items() if name in imported}
    assert sources == dict.fromkeys(imported, "imported") | {first: "expert"}


def test_nothing_beside_a_question_marks_out_a_control(create, truth, reference, tmp_path):
    controls = {row["image"] for row in read_rows(reference)}
    others = [name for name in truth if name not in controls]
    lesions = [(name, index // 2) for index, name in enumerate(others)]
    study = create(reference=reference, groups=write_table(tmp_path / "ids.csv", lesions, ["image", "lesion_id"]))

    # Only the controls lack a site and a second view, and only they were confirmed by histology.
    age = {name: 20 + index % 9 for index, name in enumerate(truth)}
    rows = []
    for index, (name, label) in enumerate(truth.items()):
        site = "" if name in controls else "back"
        how = "histo" if name in controls else index % 5
        rows.append((name, age[name], site, how, label))
    table = write_table(tmp_path / "columns.csv", rows, ["image", "age", "site", "how", "dx"])
    study.change(shown_columns=study.edit.add_columns(table), show_views=True)
    for question in answer_truly(study, truth, 20):
        views, facts, _ = study.presentation(question)
        assert facts == (("Age", str(age[question.path.name])),)
        assert [view.path for view in views] == [question.path]


def test_the_other_views_of_a_lesion_stand_beside_its_question(create, truth, tmp_path):
    lesion = {name: index // 2 for index, name in enumerate(list(truth)[24:])}
    study = create(groups=write_table(tmp_path / "ids.csv", lesion.items(), ["image", "lesion_id"]))
    for question in answer_truly(study, truth, 10):
        asked = question.path.name
        other_views = [name for name in lesion if name != asked and lesion[name] == lesion.get(asked)]
        assert [view.path.name for view in study.presentation(question).views] == [asked, *other_views]


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("diagnosis_2", lambda index, label: index % 3, Objection.GIVES_CLASS_AWAY),
        ("MEL", lambda index, label: int(label == "mel"), Objection.GIVES_CLASS_AWAY),
        ("code", lambda index, label: f"L{label[::-1]}", Objection.GIVES_CLASS_AWAY),
        ("PatientName", lambda index, label: f"Person {index % 9}", Objection.MAY_IDENTIFY),
        ("who", lambda index, label: f"P{index // 2}", Objection.MAY_IDENTIFY),
        ("patient age", lambda index, label: 18 + index % 70, None),
        ("family history", lambda index, label: index % 2, None),
    ],
)
def test_a_column_that_tells_too_much_stays_hidden(column, cell, cause, create, truth, reference, tmp_path):
    rows = [(name, cell(index, label)) for index, (name, label) in enumerate(truth.items())]
    study = create(reference=reference)
    study.edit.add_columns(write_table(tmp_path / "t.csv", rows, ["image", column]))
    assert study.metadata.objection(column) == cause


def test_an_answer_that_named_no_class_never_becomes_one(create):
    study = create()
    study.answer(study.next_question(), "unusable")
    with pytest.raises(BalError, match="meaning no class"):
        study.edit.rename_class("nv", "unusable")


def test_a_new_class_leaves_the_others_measured_and_a_control_shakes_no_figure(create, truth, reference, cache):
    study = create(reference=reference, cache=cache, policy="kolhe")
    study.edit.add_class("scc")
    before = study.results().cases
    assert before.accuracy().estimate.cases == 24
    assert before.accuracy().unmeasurable == (4,)
    question = study.next_question()
    while question.role != "control":
        study.answer(question, "unsure")
        question = study.next_question()
    study.answer(question, truth[question.path.name])
    assert (study.results().cases.probs == before.probs).all()


def test_only_the_settled_labels_of_an_export_are_imported(create, own_images, truth, tmp_path):
    settled, still_open = list(truth)[:2]
    rows = [(settled, "nv", "settled", "expert", 1), (still_open, "mel", "open", "expert", 0.5)]
    table = write_table(tmp_path / "export.csv", rows, ["image", "label", "status", "source", "confidence"])
    study = create(own_images)
    study.edit.import_labels(table)
    assert list(labels_of(study)) == [settled]
