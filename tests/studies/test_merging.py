"""Copies of a study that were worked on apart, and joined again."""

import random
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress

import pytest
from colleague_helpers import CLASSES, answer, copy_of, draw_view, make_clinic, name_of, outcome, statuses, true_class
from helpers import DAMAGES, ROOT, answers_of, facts_of, labels_of

from bal_desktop import BalError, Study
from bal_desktop.errors import MergeQuestionError
from bal_desktop.store import events


@pytest.fixture
def study(tmp_path):
    with make_clinic(tmp_path, expert="Ann", batch_size=8, fields=["confidence"]) as study:
        answer(study, 10)
        yield study


@pytest.fixture
def copy(study):
    with copy_of(study, "copy") as copy:
        yield copy


def work_at_random(study, chance, steps):
    """Do what a reader may do, in any order."""

    def mostly_right(lesion):
        return true_class(lesion) if chance.random() < 0.6 else chance.choice([*CLASSES, "other", "unsure"])

    def own_case():
        return chance.choice(study.my_answers.cases())

    def last_batch():
        return int(chance.choice([row for row in answers_of(study) if row["expert"] == study.expert])["batch"])

    actions = [
        *[lambda: answer(study, 3, mostly_right, fields={"confidence": chance.choice(["low", "high"])})] * 4,
        study.undo,
        study.redo,
        study.begin_sitting,
        lambda: study.my_answers.flag(own_case(), chance.random() < 0.7),
        lambda: study.my_answers.note(own_case(), str(chance.random())),
        lambda: study.review.correct(own_case(), chance.choice(CLASSES)),
        lambda: study.review.decide(chance.choice(study.review.disputed()), chance.choice(CLASSES)),
        lambda: study.review.discard(batch=last_batch()),
        lambda: study.review.restore(batch=last_batch()),
        study.sitting.study_misses,
    ]
    for _ in range(steps):
        with suppress(IndexError, BalError):  # There may be nothing to do it to.
            chance.choice(actions)()


def merge(study, other):
    return study.colleagues.merge(other.path, readers={name: name for name in other.experts})


@pytest.mark.parametrize("seed", range(2))
def test_merging_is_idempotent_and_free_of_order(study, tmp_path, seed):
    chance = random.Random(seed)
    with ExitStack() as opened:
        same_reader, colleague = (opened.enter_context(copy_of(study, name)) for name in ("laptop", "ward"))
        colleague.begin_sitting("Ben", overlap=1)
        sent = opened.enter_context(Study.open(study.colleagues.send(tmp_path / "sent", "Cy").folder))
        others = [same_reader, colleague, sent]
        for worker in chance.sample([study, *others], 4):
            work_at_random(worker, chance, 8)
        in_steps = opened.enter_context(copy_of(study, "in steps"))
        for other in chance.sample(others, 3):
            merge(in_steps, other)
        for worker in chance.sample(others, 3):
            work_at_random(worker, chance, 8)
        alone = labels_of(study)
        expected_rows = len({(row["expert"], row["time"]) for one in (study, *others) for row in answers_of(one)})

        backwards = opened.enter_context(copy_of(study, "backwards"))
        for other, other_from_the_end in zip(others, reversed(others), strict=True):
            merge(study, other)
            merge(in_steps, other)
            merge(backwards, other_from_the_end)
        joined = outcome(study)
        assert len(answers_of(study)) == expected_rows
        assert outcome(backwards) == joined
        assert outcome(in_steps) == joined

        commits = study.loop.commits
        for other in (*others, backwards, in_steps):
            assert merge(study, other).answers == 0
        assert study.loop.commits == commits
        merge(same_reader, study)  # It gets the others' work at second hand.
        assert outcome(same_reader)[:3] == joined[:3]

        numbers = [earlier.number for earlier in study.colleagues.merges]
        for number in numbers:
            study.colleagues.discard(number)
        assert labels_of(study) == alone
        for number in numbers:
            study.colleagues.restore(number)
        assert outcome(study) == joined


def test_a_question_that_waited_in_both_copies_keeps_both_answers(study):
    waiting = study.next_question()
    with copy_of(study, "copy") as copy:
        assert copy.next_question() == waiting
        answer(copy, 1, "a")
        answer(study, 1, "b")
        with pytest.raises(MergeQuestionError, match="Is that one person"):
            study.colleagues.merge(copy.path)
        study.colleagues.merge(copy.path, readers={"Ann": "Ben"})
        assert study.answer_to(waiting) == "b"
        rows = answers_of(study)[-2:]
        assert [(row["expert"], row["answer"], row["withdrawn"]) for row in rows] == [
            ("Ben", "a", "false"),
            ("Ann", "b", "false"),
        ]
        assert len({row["sitting"] for row in rows}) == len({row["batch"] for row in rows}) == 2

        answer(copy, 2)
        assert study.colleagues.merge(copy.path).readers == [("Ann", "Ben", 2)]
        assert len(study.expert_report("Ben").sittings) == 1


def test_the_present_reader_goes_on_as_before(study, copy):
    copy.sitting.set_target(answers=5)
    copy.begin_sitting("Ben", overlap=1)
    answer(copy, 6)
    copy.sitting.end()
    study.sitting.set_target(answers=40)
    undone = answer(study, 3)[-1]
    study.undo()
    study.sitting.begin_break()

    def present():
        return study.expert, study.overlap, study.sitting.target, study.sitting.workload(), study.next_question()

    before = present()
    study.colleagues.merge(copy.path)
    assert present() == before
    assert study.sitting.break_seconds is not None
    assert study.redo() == undone
    while study.undo():
        pass
    assert study.answers == 6
    answer(study, 1)
    assert answers_of(study)[-1]["sitting"] == "1"


def test_a_readers_own_undo_comes_along_and_goes_with_a_discard(study, copy):
    question = copy.undo()
    study.colleagues.merge(copy.path)
    assert study.answer_to(question) is None
    assert study.undo() != question
    study.colleagues.discard(1)
    assert study.answer_to(question) == true_class(name_of(question))


def test_controls_that_two_copies_have_reported_count_once(study):
    study.change(batch_size=20)
    answer(study, 100)
    with copy_of(study, "copy") as copy:
        reported = [study._state.log.answer(order).id for order in study._state.log.feedback[-1].controls]
        copy._state.log.record(events.FeedbackGiven(reported))
    told = study.feedback()
    merge(study, copy)
    assert (len(study.colleagues.merges), study.feedback()) == (1, told)


def test_a_colleague_changes_no_setting_reference_or_answer_of_another(study, copy):
    before = study.settings, study.review.references(), facts_of(study)
    copy.undo()
    copy.begin_sitting("Ben")
    copy.change(batch_size=3)
    copy.review.discard(sitting=1)
    copy.review.retire(copy.review.references()[0])
    copy.review.correct_reference(copy.review.references()[1], "c")
    copy.review.reveal(range(100), with_references=True)
    report = study.colleagues.merge(copy.path, readers={"Ann": "Somebody"})
    assert report.changes_left == 5
    assert (study.settings, study.review.references(), facts_of(study)) == before
    study.begin_sitting("Ben", overlap=1)
    assert "control" not in {question.role for question in answer(study, 100)}


def test_two_decisions_that_did_not_know_each_other_are_disputed(study):
    study.begin_sitting("Ben", overlap=1)
    answer(study, 1, "other")
    (case,) = study.review.disputed()
    with copy_of(study, "copy") as copy:
        copy.begin_sitting("Ann")
        copy.review.decide(case, "a")
    study.review.decide(case, "b")
    study.colleagues.merge(copy.path)
    assert statuses(study)[name_of(case)] == {"disputed"}
    study.review.decide(case, "a")
    assert statuses(study)[name_of(case)] == {"settled"}


@pytest.mark.parametrize("year", [1999, 2999])
def test_a_wrong_clock_elsewhere_does_no_harm(study, copy, monkeypatch, year):
    following = events.Event.following
    with monkeypatch.context() as patch:

        def at_wrong_time(*arguments, **options):
            event = following(*arguments, **options)
            return event._replace(time=f"{year}{event.time[4:]}")

        patch.setattr(events.Event, "following", at_wrong_time)
        copy.undo()
        copy.begin_sitting("Ben", overlap=1)
        answer(copy, 1, "other")
    study.colleagues.merge(copy.path)
    study.review.decide(study.review.disputed()[0], "a")
    study.close()
    with Study.open(study.path) as reopened:
        assert (reopened.answers, reopened.review.disputed()) == (10, [])


def test_classes_that_differ_are_asked_about(study, copy):
    copy.edit.rename_class("a", "x")
    copy.edit.add_class("a")
    copy.edit.merge_classes("b", "c")
    copy.begin_sitting("Ben")
    for value in "xac":
        answer(copy, 1, value)
    assert study.colleagues.preview(copy.path).classes == [("x", None, 1), ("a", None, 1), ("c", None, 1)]
    with pytest.raises(MergeQuestionError, match="What does its “x” count as"):
        study.colleagues.merge(copy.path)
    with pytest.raises(BalError, match="not an answer in this study"):
        study.colleagues.merge(copy.path, classes={"x": "y"})
    study.colleagues.merge(copy.path, classes={"x": "a", "a": "other", "c": "b"})
    assert [row["answer"] for row in answers_of(study)[-3:]] == ["a", "other", "b"]


def test_a_wrong_choice_is_put_right_by_discarding_and_merging_anew(study, copy):
    colleagues = study.colleagues
    copy.begin_sitting("Ben", overlap=1)
    answer(copy, 3, "a")
    colleagues.merge(copy.path, readers={"Ben": "Ann"}, classes={"a": "b"})
    copy.undo()
    colleagues.merge(copy.path)
    colleagues.discard(1)
    with pytest.raises(BalError, match="Discard merge 2 too"):
        colleagues.merge(copy.path, anew=True)
    colleagues.discard(2)
    assert colleagues.merge(copy.path).known_in_discarded == [1]
    assert colleagues.merge(copy.path, anew=True).answers == 3
    counting = [(row["expert"], row["answer"]) for row in answers_of(study)[10:] if row["withdrawn"] == "false"]
    assert counting == [("Ben", "a")] * 2
    assert colleagues.merge(copy.path, anew=True).answers == 0
    with pytest.raises(BalError, match="Merge 3 has brought"):
        colleagues.restore(1)
    copy.redo()
    assert colleagues.merge(copy.path).readers == [("Ben", "Ben", 0)]
    assert study.answers == 13


def test_another_study_is_asked_about_and_matched_by_picture(study, tmp_path):
    (tmp_path / "theirs").mkdir()
    for name, lesion in (("49_0.bmp", 48), ("48_0.png", 100)):
        draw_view(tmp_path / "theirs" / name, lesion, view=0)
    with Study.create(tmp_path / "other", tmp_path / "theirs", CLASSES[::-1], expert="Ben") as other:
        with pytest.raises(BalError, match="no answer on any picture"):
            study.colleagues.merge(other.path)
        answer(other, 2)
    with pytest.raises(MergeQuestionError, match="is another study"):
        study.colleagues.merge(other.path)
    assert study.colleagues.merge(other.path, other_study=True).without_image == 1
    assert [(row["image"], row["answer"]) for row in answers_of(study)[10:]] == [("48_0.png", true_class(48))]

    study.edit.add_images(tmp_path / "theirs")
    assert study.colleagues.merge(other.path, other_study=True).answers == 1


def test_a_copy_in_format_1_is_merged_and_left_as_it_was(tmp_path):
    fixture = ROOT / "tests" / "formats" / "1"
    shutil.copytree(fixture / "images", tmp_path / "images")
    later = shutil.copytree(fixture / "unclosed" / "study", tmp_path / "later")
    (tmp_path / "home").mkdir()
    shutil.copy(fixture / "unclosed" / "older.sqlite", tmp_path / "home" / "study.sqlite")
    content = (later / "study.sqlite").read_bytes()
    with Study.open(tmp_path / "home") as home, Study.open(later, read_only=True) as theirs:
        assert home.colleagues.merge(later).answers > 0
        # There, the second reader discarded a batch of the first.
        assert facts_of(home) == [row | {"withdrawn": "false"} for row in facts_of(theirs)[:8]] + facts_of(theirs)[8:]
    assert (later / "study.sqlite").read_bytes() == content


KILLED_MERGE = """
import os, sys
from bal_desktop import Study
from bal_desktop.store import events, journal
module, name = {"writing": (events, "insert_event"), "journalling": (journal, "_to_line")}[sys.argv[3]]
study = Study.open(sys.argv[1])
original, calls = getattr(module, name), []
def die_midway(*arguments):
    calls.append(None)
    if len(calls) == 25:
        os._exit(9)
    return original(*arguments)
setattr(module, name, die_midway)
study.colleagues.merge(sys.argv[2])
"""


def test_a_kill_in_mid_merge_loses_nothing(study, copy):
    copy.begin_sitting("Ben")
    answer(copy, 30)
    before = outcome(study)
    with copy_of(study, "whole") as whole:
        whole.colleagues.merge(copy.path)
        after = outcome(whole)
    study.close()
    for moment, expected in (("writing", before), ("journalling", after)):
        assert subprocess.run([sys.executable, "-c", KILLED_MERGE, study.path, copy.path, moment]).returncode == 9
        also_damaged = shutil.copytree(study.path, study.path.with_name(moment))
        with Study.open(study.path) as reopened:
            assert outcome(reopened) == expected

        DAMAGES["cut"](also_damaged / "study.sqlite")
        Study.restore(also_damaged)
        with Study.open(also_damaged) as restored:
            restored.colleagues.merge(copy.path)
            assert outcome(restored) == after


def test_a_merge_comes_back_from_the_journal(study, copy):
    copy.begin_sitting("Ben", overlap=1)
    answer(copy, 8, "a")
    older = (study.path / "study.sqlite").read_bytes()
    study.edit.rename_class("a", "x")
    study.colleagues.merge(copy.path)
    study.review.decide(study.review.disputed()[0], "x")
    study.colleagues.discard(1)
    study.colleagues.restore(1)
    expected = outcome(study)
    study.close()
    for backup in (study.path / "backups").glob("*.sqlite"):
        backup.unlink()
    (study.path / "study.sqlite").write_bytes(older)
    with Study.open(study.path) as reopened:
        assert outcome(reopened) == expected
        assert reopened.colleagues.merge(copy.path).answers == 0
