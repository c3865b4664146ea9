"""Targets, breaks, and skipping a question."""

from datetime import datetime, timedelta

import pytest
from helpers import answer_truly, answers_of

from bal_desktop import BalError, Study


@pytest.fixture
def wait(monkeypatch):
    """Let that many minutes pass."""
    passed = []

    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(minutes=sum(passed))

    for module in ("store.events", "core.sittings", "reports.workload"):
        monkeypatch.setattr(f"bal_desktop.{module}.datetime", Clock)
    return passed.append


def test_a_target_in_answers_goes_on_across_a_break_and_starts_again_the_next_day(create, truth, wait):
    study = create()
    answer_truly(study, truth, 3)
    study.sitting.set_target(answers=10)
    answer_truly(study, truth, 6)
    study.sitting.begin_break()
    wait(15)
    assert study.sitting.workload() == (6, 12, 4, 8, False)
    answer_truly(study, truth, 4)
    assert study.sitting.workload().is_reached
    study.undo()
    assert study.sitting.workload().answers_left == 1
    wait(24 * 60)
    assert study.sitting.workload().answers_left == 10


def test_a_target_in_minutes_counts_the_time_spent_on_cases(create, truth):
    study = create()
    study.sitting.set_target(minutes=1)
    answer_truly(study, truth, 10)
    assert study.sitting.workload() == (10, 20, 20, 40, False)
    study.answer(study.next_question(), "nv", seconds=40)
    assert study.sitting.workload().is_reached

    summary = study.sitting.end()
    assert (summary.answers, summary.seconds, sum(summary.by_answer.values())) == (11, 60, 11)
    assert study.sitting.workload().seconds_left == 60
    study.begin_sitting("Second")
    assert study.sitting.workload().seconds_left is None


@pytest.mark.parametrize("target", [{"answers": 0}, {"minutes": 1.5}, {"answers": 5, "minutes": 5}])
def test_a_bad_target_is_refused(create, own_images, target):
    with pytest.raises(BalError, match="target"):
        create(own_images).sitting.set_target(**target)


def test_a_break_goes_on_while_the_study_is_closed(create, truth, wait):
    study = create()
    answer_truly(study, truth, 2)
    study.sitting.begin_break()
    assert not study.sitting.end_break()
    answer_truly(study, truth, 1)
    study.sitting.begin_break()
    study.close()
    wait(3)
    with Study.open(study.path) as reopened:
        assert reopened.sitting.break_seconds >= 180
        assert reopened.sitting.end_break()
        assert reopened.sitting.break_seconds is None
        answer_truly(reopened, truth, 1)
        assert [row["sitting"] for row in answers_of(reopened)] == ["1", "1", "1", "2"]


def test_a_skipped_question_comes_back_after_its_batch_and_then_after_the_next(create, truth):
    study = create(batch_size=5)
    skipped = study.next_question()
    study.skip(skipped)
    assert [question.batch for question in answer_truly(study, truth, 4)] == [1] * 4
    assert study.next_question() == skipped
    study.skip(skipped)
    assert [question.batch for question in answer_truly(study, truth, 5)] == [2] * 5
    assert study.next_question() == skipped


def test_skipping_the_very_last_question_keeps_it(create, own_images, truth):
    study = create(own_images)
    answer_truly(study, truth, 11)
    last = study.next_question()
    study.skip(last)
    assert last in answer_truly(study, truth, 30)
