import shutil

import pytest
from helpers import answer_truly, answers_of, labels_of, write_table

from bal_desktop import BalError, Study
from bal_desktop.study import Objection, answer_keys


def test_classes_are_renamed_merged_and_added_without_losing_an_answer(create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 60, retrain=True)
    before, given, matched = labels_of(study), [row["answer"] for row in answers_of(study)], study.feedback()
    study.change(operating_point=("mel", 0.8), mix=dict.fromkeys(study.classes, 1))
    study.undo()
    study.edit.rename_class("mel", "Melanom")
    study.edit.merge_classes("nv", "bkl")
    assert study.settings.mix == {"Melanom": 0.25, "bcc": 0.25, "bkl": 0.5}
    study.edit.add_class("nv")
    study.redo()
    now = {"mel": "Melanom", "nv": "bkl", "bkl": "bkl", "bcc": "bcc"}
    study.close()
    with Study.open(study.path) as study:
        assert list(answer_keys(study.classes, study.settings.keys).items())[:4] == [
            ("Melanom", "1"),
            ("bcc", "3"),
            ("bkl", "4"),
            ("nv", "2"),
        ]
        assert {name: row["label"] for name, row in labels_of(study).items()} == {
            name: now[row["label"]] for name, row in before.items()
        }
        assert [(row["answer"], row["as_given"]) for row in answers_of(study)] == [
            (now[answer], answer) for answer in given
        ]
        assert study.feedback() == matched
        study.answer(question := study.next_question(), "nv")
        assert (study.answer_to(question), study.retrain().answers, study.settings.operating_point[0]) == (
            "nv",
            61,
            "Melanom",
        )


def test_a_change_that_makes_no_sense_changes_nothing(create):
    study = create(classes=["a", "b"])
    settings = study.settings
    for change, cause in [
        (lambda: study.edit.rename_class("a", "B"), "listed twice"),
        (lambda: study.edit.rename_class("a", " "), "needs a name"),
        (lambda: study.edit.merge_classes("a", "b"), "needs 2 to"),
        (lambda: study.edit.merge_classes("c", "b"), "no class “c”"),
        (lambda: study.change(keys={"a": "2"}), "both “a” and “b”"),
        (lambda: study.change(keys={"other": "f"}), "both the flag and “other”"),
        (lambda: study.change(mix={"a": 1}), "a share above zero for every class"),
        (lambda: study.change(batch_size=0), "whole number from 1"),
    ]:
        with pytest.raises(BalError, match=cause):
            change()
    assert (study.settings, study.changes) == (settings, [])


def test_images_are_added_from_the_same_folder_or_another(create, own_images, images, truth, tmp_path):
    study, names = create(own_images), list(truth)
    answer_truly(study, truth, 100)
    shutil.copy(images / names[20], own_images)
    (more := tmp_path / "more").mkdir()
    shutil.copy(images / names[21], more)
    study.edit.add_images(more)
    assert {question.path for question in answer_truly(study, truth, 100)} >= {own_images / names[20], more / names[21]}
    more.rename(tmp_path / "away")
    assert len(labels_of(study)) == 13
    (tmp_path / "away").rename(more)
    assert labels_of(study)[f"{more}/{names[21]}"]["label"] == truth[names[21]]


def test_imported_labels_train_are_not_asked_and_yield_to_an_answer(create, own_images, truth, cache, tmp_path):
    study, imported = create(own_images, cache=cache), dict(list(truth.items())[:9])
    assert study.edit.import_labels(write_table(tmp_path / "t.csv", imported.items())) == 9
    assert (study.retrain().trained_on, study.has_references) == (9, False)
    assert not {question.path.name for question in answer_truly(study, truth, 100)} & imported.keys()
    study.ask_next([study.inspect().snapshot.pool.paths.index(first := next(iter(imported)))])
    study.answer(study.next_question(), "other")
    sources = {name: row["source"] for name, row in labels_of(study).items() if name in imported}
    assert sources == dict.fromkeys(imported, "imported") | {first: "expert"}


def test_nothing_beside_a_question_marks_out_a_control(create, truth, reference, tmp_path):
    controls = {line.split(",")[0] for line in reference.read_text().split()}
    others = [name for name in truth if name not in controls]
    rows = [
        (name, 20 + index % 9, "" if name in controls else "back", "histo" if name in controls else index % 5, label)
        for index, (name, label) in enumerate(truth.items())
    ]
    study = create(
        reference=reference,
        groups=write_table(
            tmp_path / "ids.csv", [(name, index // 2) for index, name in enumerate(others)], ["image", "lesion_id"]
        ),
    )
    columns = study.edit.add_columns(write_table(tmp_path / "t.csv", rows, ["image", "age", "site", "how", "dx"]))
    study.change(shown_columns=columns, show_views=True)
    for question in answer_truly(study, truth, 20):
        assert study.metadata_for(question) == ([("age", str(20 + list(truth).index(question.path.name) % 9))], [])
    plain = create(groups=tmp_path / "ids.csv")
    plain.change(show_views=True)
    for question in answer_truly(plain, truth, 10):
        mate = [] if question.path.name in controls else [others[others.index(question.path.name) ^ 1]]
        assert [view.path.name for view in plain.metadata_for(question)[1]] == mate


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
    assert (before.accuracy().estimate.cases, before.accuracy().unmeasurable) == (24, (4,))
    while (question := study.next_question()).role != "control":
        study.answer(question, "unsure")
    study.answer(question, truth[question.path.name])
    assert (study.results().cases.probs == before.probs).all()


def test_only_the_settled_labels_of_an_export_are_imported(create, own_images, tmp_path):
    first, second = (file.name for file in list(own_images.iterdir())[:2])
    rows = [(first, "nv", "settled", "expert", 1), (second, "mel", "open", "expert", 0.5)]
    study = create(own_images)
    study.edit.import_labels(
        write_table(tmp_path / "t.csv", rows, ["image", "label", "status", "source", "confidence"])
    )
    assert list(labels_of(study)) == [first]
