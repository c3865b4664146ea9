"""A reader's own answers: looking back at them, and correcting them."""

import pytest
from helpers import answer_truly, answers_of, labels_of, read_rows, write_table, wrong_class
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bal_desktop import BalError, Study


def ask_again(study, name):
    study.ask_next([list(study.snapshot().pool.paths).index(name)])
    return study.next_question()


def label_and_status(study, name):
    row = labels_of(study)[name]
    return row["label"], row["status"]


@pytest.fixture
def nevus(create):
    """A study, and the name of an image that its reader has called a nevus twice."""
    study = create()
    name = study.next_question().path.name
    study.answer(study.next_question(), "nv")
    study.answer(ask_again(study, name), "nv")
    return study, name


@pytest.fixture
def pairs(create, truth, tmp_path):
    """A study whose lesions have two views each, and each image's other view."""
    names = list(truth)
    rows = [(name, f"L{index // 2}") for index, name in enumerate(names)]
    study = create(groups=write_table(tmp_path / "ids.csv", rows, ["image", "lesion_id"]))
    return study, {name: names[index ^ 1] for index, name in enumerate(names)}


def test_a_correction_stands_against_earlier_answers(nevus):
    study, name = nevus
    study.review.correct(name, "Melanoma")
    assert label_and_status(study, name) == ("mel", "settled")
    assert [row["corrected"] for row in answers_of(study)] == ["true", "true", "false"]
    assert study.answers == 2

    study.close()
    with Study.open(study.path) as reopened:
        assert label_and_status(reopened, name) == ("mel", "settled")
        assert reopened.review.undo(correction=True)
        assert label_and_status(reopened, name) == ("nv", "settled")
        assert not reopened.review.undo(correction=True)


def test_changing_a_reopened_question_is_a_correction_too(nevus):
    study, name = nevus
    third = ask_again(study, name)
    study.answer(third, "nv")
    study.answer(third, "mel")
    assert label_and_status(study, name) == ("mel", "settled")
    study.undo()
    assert label_and_status(study, name) == ("nv", "settled")


def test_so_is_answering_an_image_that_was_asked_for_after_seeing_its_label(nevus):
    study, name = nevus
    study.review.reveal([list(study.snapshot().pool.paths).index(name)])
    study.answer(ask_again(study, name), "mel")
    assert label_and_status(study, name) == ("mel", "settled")


def test_undo_stops_before_a_corrected_answer_and_its_question_shows_the_correction(create, truth):
    study = create()
    _, second, third = answer_truly(study, truth, 3)
    other_class = wrong_class(truth[second.path.name], 1)
    study.review.correct(second.path, other_class)
    assert study.answer_to(second) == other_class
    assert [study.undo(), study.undo()] == [third, None]

    study.answer(second, truth[second.path.name])
    assert label_and_status(study, second.path.name) == (truth[second.path.name], "settled")


def test_a_correction_on_either_view_holds_for_the_whole_case(pairs):
    study, other_view = pairs
    question = study.next_question()
    study.answer(question, "nv")
    name = question.path.name
    study.review.correct(other_view[name], "mel")
    assert label_and_status(study, name) == label_and_status(study, other_view[name]) == ("mel", "settled")
    (case,) = study.my_answers.cases()
    assert (case.answer, len(case.answers)) == ("mel", 1)


@pytest.mark.parametrize("answer", ["unsure", "unusable"])
def test_passing_over_a_case_with_all_its_views_on_screen_holds_for_them_all(pairs, truth, answer):
    study, other_view = pairs
    question = study.next_question()
    study.answer(question, answer, whole_case=True)
    assert label_and_status(study, other_view[question.path.name]) == ("", answer)
    assert other_view[question.path.name] not in [asked.path.name for asked in answer_truly(study, truth, 200)]


def test_a_correction_that_another_reader_disagrees_with_keeps_its_label_and_goes_to_review(nevus):
    study, name = nevus
    first_reader = study.expert
    study.begin_sitting("Second")
    study.answer(ask_again(study, name), "nv")
    study.begin_sitting(first_reader)
    study.review.correct(name, "mel")
    assert label_and_status(study, name) == ("mel", "disputed")

    (case,) = study.review.disputed()
    study.review.decide(case, "bkl")
    assert label_and_status(study, name) == ("bkl", "settled")
    assert study.review.undo()
    assert label_and_status(study, name) == ("mel", "disputed")


def test_a_corrected_label_is_not_held_back_by_the_answers_that_it_withdraws(create, truth, reference):
    study = create(reference=reference)
    asked = [question.path.name for question in answer_truly(study, truth, 80) if question.role != "control"]
    name = next(name for name in asked if truth[name] == "nv")
    study.review.correct(name, "mel")
    labels = labels_of(study)
    usual = [float(row["confidence"]) for image, row in labels.items() if image in asked and truth[image] == "mel"]
    assert min(usual) <= float(labels[name]["confidence"]) <= max(usual)


def test_nor_is_a_decision_for_a_class_that_nobody_answered(create, truth, reference):
    study = create(reference=reference)
    asked = [question.path.name for question in answer_truly(study, truth, 80) if question.role != "control"]
    name = next(name for name in asked if truth[name] == "nv")
    study.begin_sitting("Second")
    study.answer(ask_again(study, name), "bkl")
    study.review.decide(study.review.disputed()[0], "mel")
    assert float(labels_of(study)[name]["confidence"]) > 0.5


def test_a_changed_control_no_longer_counts_and_nothing_on_screen_says_so_at_once(create, truth, reference):
    study = create(reference=reference)
    control = next(question for question in answer_truly(study, truth, 61) if question.role == "control")
    told = study.last_feedback()
    other_class = wrong_class(truth[control.path.name], 1)
    study.review.correct(control.path.name, other_class)

    assert study.last_feedback() == study.summary(whole_batches=True).last_feedback == told
    assert study.my_answers.on(control).answer == other_class
    assert study.review.decided() == []
    measured = study.expert_report().feedback
    assert (measured.overall.cases, measured.missed, measured.changed) == (told.overall.cases - 1, 0, 1)
    assert labels_of(study)[control.path.name]["label"] == truth[control.path.name]


def test_a_miss_that_was_studied_stays_a_miss_and_is_not_asked_again(create, truth, reference):
    study = create(reference=reference)
    missed = []
    for _ in range(60):
        question = study.next_question()
        right = truth[question.path.name]
        slips = question.role == "control" and len(missed) < 2
        study.answer(question, wrong_class(right, 1) if slips else right)
        missed += [question.path] if slips else []

    misses = study.sitting.study_misses()
    assert [(miss.path, miss.diagnosis) for miss in misses] == [(path, truth[path.name]) for path in missed[::-1]]
    assert study.sitting.study_misses() == misses
    study.review.correct(missed[0], truth[missed[0].name])
    assert study.expert_report().feedback.missed == 2
    assert not {question.path for question in answer_truly(study, truth, 150)} & set(missed)
    study.begin_sitting("Second")
    assert all(case.blinded for case in study.review.references())


def test_every_flag_and_note_is_listed_for_its_author_and_for_nobody_else(create, truth, reference, tmp_path):
    study = create(reference=reference, fields=["management"])
    asked = answer_truly(study, truth, 20)
    control = next(question for question in asked if question.role == "control")
    study.flag(control)
    study.note(control, "=call the patient")
    unanswered = study.next_question()
    study.flag(unanswered)
    study.review.discard(batch=control.batch)

    cases = study.my_answers.cases()
    assert [(case.path, case.note) for case in cases] == [(control.path, "=call the patient"), (unanswered.path, "")]
    study.review.restore(batch=control.batch)
    study.review.correct(control.path, "mel", {"management": "excise"})
    study.my_answers.flag(unanswered, flagged=False)
    assert study.my_answers.flag_count == 1
    study.export("follow-up", tmp_path / "list.csv")
    (row,) = read_rows(tmp_path / "list.csv")
    assert (row["image"], row["answer"], row["management"]) == (control.path.name, "mel", "excise")
    assert row["note"].endswith("call the patient")
    assert not row["note"].startswith("=")

    study.begin_sitting("Second")
    assert (study.my_answers.cases(), study.my_answers.flag_count, study.own_answer_count) == ([], 0, 0)
    assert "leaves out the flags of Expert" in study.export("follow-up", tmp_path / "list.csv")


def test_the_notes_of_a_case_that_was_asked_twice_are_edited_as_one(create):
    study = create()
    first = study.next_question()
    study.note(first, "6 mm")
    study.answer(first, "nv")
    again = ask_again(study, first.path.name)
    study.note(again, "itches")
    assert study.my_answers.on(first).note == "6 mm | itches"
    study.my_answers.note(first, "7 mm")
    assert (study.my_answers.on(first).note, study.note_on(again)) == ("7 mm", "")


def test_a_case_that_was_opened_is_not_answered_blind_again(nevus):
    study, name = nevus
    study.my_answers.note_opened(study.my_answers.cases()[0])
    study.answer(ask_again(study, name), "nv")
    assert [row["blind"] for row in answers_of(study)] == ["true", "true", "false"]


@pytest.mark.parametrize("arguments", [("nowhere.jpg", "nv"), (7, "nv"), (None, "wart")])
def test_a_bad_correction_changes_nothing(nevus, arguments):
    study, name = nevus
    path, answer = arguments
    with pytest.raises(BalError):
        study.review.correct(path or name, answer)
    assert len(answers_of(study)) == 2


ANSWERS = st.sampled_from(["mel", "nv", "unsure"])


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(answers=st.lists(ANSWERS, min_size=1, max_size=3), steps=st.lists(st.none() | ANSWERS, max_size=5))
def test_the_last_correction_that_is_not_undone_is_the_label(create, own_images, answers, steps):
    with create(own_images) as study:
        name = study.next_question().path.name
        for answer in answers:
            study.answer(ask_again(study, name), answer)
        expected = [label_and_status(study, name)]
        for answer in steps:
            if answer:
                study.review.correct(name, answer)
                expected.append(("", "unsure") if answer == "unsure" else (answer, "settled"))
            elif study.review.undo(correction=True):
                expected.pop()
            assert label_and_status(study, name) == expected[-1]


def test_a_repeat_that_was_already_waiting_does_not_outvote_a_correction(create, truth):
    study = create()
    while not (
        again := [
            question for question in study.batch_of(study.next_question()) if question.role in ("repeat", "control")
        ]
    ):
        answer_truly(study, truth, 1)
    name = again[0].path.name
    corrected = wrong_class(truth[name], 1)
    study.review.correct(name, corrected)
    study.answer(again[0], truth[name])
    assert label_and_status(study, name) == (corrected, "settled")
