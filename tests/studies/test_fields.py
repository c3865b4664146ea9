"""What is recorded with an answer, and what is shown with a question."""

from collections import Counter

import pytest
from helpers import answers_of, write_table

from bal_desktop import BalError, Field, Study, TableFile
from bal_desktop.study import Listener

OWN = [Field("Quality", options=["good", "poor"]), Field("Signs", "ticks", ["ulcer", "hair"]), Field("Size", "text")]
ALL = ["confidence", "second-choice", "management", "seven-point", *OWN]


def test_fields_are_saved_undone_and_exported_with_the_answer(create):
    study = create(fields=ALL)
    question = study.next_question()
    given = {
        "confidence": "Low",
        "second-choice": "Melanocytic nevus",
        "management": "excise",
        "seven-point": ["blue-white veil", "atypical network"],
        "Quality": None,
        "Signs": [],
        "Size": " 6 mm ",
    }
    study.answer(question, "mel", seconds=4.2, fields=given)
    study.undo()
    assert study.fields_on(question)["management"] == "excise"
    study.answer(question, "other", fields={"other-diagnosis": "Poroma"})
    study.edit.rename_class("nv", "mole")
    study.change(fields=["confidence"])
    study.close()

    with Study.open(study.path) as reopened:
        undone, standing = answers_of(reopened)
    assert {name: undone[name] for name in given if name != "Quality"} == {
        "confidence": "low",
        "second-choice": "mole",
        "management": "excise",
        "seven-point": "atypical network; blue-white veil",
        "Signs": "none",
        "Size": "6 mm",
    }
    assert (undone["withdrawn"], standing["confidence"], standing["other-diagnosis"]) == ("true", "", "Poroma")


def test_a_correction_keeps_the_fields_unless_it_gives_its_own(create):
    study = create(fields="confidence, second-choice")
    question = study.next_question()
    study.answer(question, "nv", fields={"confidence": "low", "second-choice": "mel"})
    study.review.correct(question.path, "mel")
    assert study.my_answers.on(question).fields == {"confidence": "low"}
    study.review.correct(question.path, "mel", {})
    assert study.my_answers.on(question).fields == {}


@pytest.mark.parametrize(
    "values",
    [{"mood": "good"}, {"confidence": "total"}, {"confidence": 1}, {"Signs": "ulcer"}, {"Size": 6}, ["confidence"]],
)
def test_a_bad_value_records_no_answer(create, own_images, values):
    study = create(own_images, fields=ALL)
    with pytest.raises(BalError, match="field"):
        study.answer(study.next_question(), "mel", fields=values)
    assert study.answers == 0


def test_a_field_that_the_exports_could_not_tell_apart_is_refused(create, own_images):
    study = create(own_images)
    for bad in [
        ["mood"],
        ["confidence", "Confidence"],
        [Field("Note", "text")],
        [Field("Quality", options=["good"])],
        [Field("Quality", options=["good", "Good"])],
        [Field("Signs", "ticks", ["a; b"])],
        [Field("Signs", "slider")],
        [Field("", "text")],
    ]:
        with pytest.raises(BalError):
            study.change(fields=bad)
    assert study.fields == []


def case_table(file, truth):
    kinds = ["clinical: close-up", "dermoscopic"]
    rows = [
        (name, f"L{index // 2}", kinds[index % 2], 40 + index // 2 % 3, "female", "back", "x")
        for index, name in enumerate(truth)
    ]
    return write_table(
        file, rows, ["image", "lesion_id", "image_type", "age_approx", "sex", "anatom_site_general", "lab"]
    )


def test_a_table_of_ids_brings_age_sex_and_site_and_puts_the_dermoscopic_view_first(create, truth, tmp_path):
    study = create(groups=case_table(tmp_path / "cases.csv", truth))
    names = list(truth)
    for question in study.batch_of(study.next_question()):
        lesion = names.index(question.path.name) // 2
        views, facts, is_whole_case = study.presentation(question)
        assert [view.path.name for view in views] == [names[2 * lesion + 1], names[2 * lesion]]
        assert facts == (("Age", str(40 + lesion % 3)), ("Sex", "female"), ("Site", "back"))
        assert is_whole_case


def test_they_stay_away_if_the_user_chose_none_or_only_the_references_have_them(create, truth, reference, tmp_path):
    chosen = TableFile(case_table(tmp_path / "cases.csv", truth), shown_columns=[])
    with_ages = [(name, truth[name], 50) for name in list(truth)[:20]]
    for study in (
        create(groups=chosen),
        create(reference=write_table(tmp_path / "known.csv", with_ages, ["image", "label", "age"])),
    ):
        assert not any(study.presentation(question).facts for question in study.batch_of(study.next_question()))


def test_two_ages_for_one_image_do_not_stop_its_ids(create, truth, tmp_path):
    name, other = list(truth)[:2]
    rows = [(name, "IL_5081023", 40), (name, "IL_5081023", 45), (other, "IL_5081023", 40)]
    study = create(groups=write_table(tmp_path / "ids.csv", rows, ["image", "lesion_id", "age"]))
    study.ask_next([list(study.snapshot().pool.paths).index(name)])
    views, facts, _ = study.presentation(study.next_question())
    assert (len(views), facts) == (2, (("Age", ""),))


def test_no_case_is_found_without_all_its_views(create, truth, tmp_path, monkeypatch):
    class Watcher(Listener):
        def pool_changed(self):
            views_of_lesions.append(set(Counter(study.snapshot().pool.lesion.tolist()).values()))

    monkeypatch.setattr("bal_desktop.images.identifying.CHUNK", 7)
    monkeypatch.setattr("bal_desktop.images.identifying.STEP_FILES", 1)
    views_of_lesions = []
    study = create(groups=case_table(tmp_path / "cases.csv", truth), rescan=False)
    study.loop.listener = Watcher()
    study.loop.rescan()
    assert len(views_of_lesions) > 10
    assert all(counts == {2} for counts in views_of_lesions)
