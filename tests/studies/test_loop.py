"""The loop that the window and `simulate` share, on a runner whose jobs end when the test says so."""

import shutil
from collections import Counter

import pytest
from helpers import answer_truly, answers_of, draw_noise, make_dispute, tire

from bal_desktop import BalError
from bal_desktop.errors import ImagesMissingError
from bal_desktop.expert import POLICIES
from bal_desktop.progress import silent
from bal_desktop.study import DeferredRunner, Listener


class Recorder(Listener):
    def __init__(self):
        self.heard = Counter()
        self.errors = []

    def assessed(self):
        self.heard["assessed"] += 1

    def round_applied(self):
        self.heard["round"] += 1

    def failed(self, error):
        self.errors.append(error)


class SpyRunner(DeferredRunner):
    def __init__(self):
        super().__init__()
        self.submitted = []

    def submit(self, job):
        self.submitted.append(job)
        super().submit(job)


class Desk:
    """A study with its loop started. The jobs catch up while the reader looks at each image."""

    def __init__(self, study, truth, **options):
        self.study = study
        self.truth = truth
        self.runner = SpyRunner()
        self.listener = Recorder()
        study.loop.start(self.runner, self.listener, **options)

    def look(self):
        self.study.next_question()
        self.runner.run_pending()
        return self.study.next_question()

    def answer(self, count):
        for _ in range(count):
            question = self.look()
            self.study.answer(question, self.truth[question.path.name], seconds=2)
        self.look()


@pytest.fixture
def study(create, reference, cache):
    return create(reference=reference, cache=cache)


def test_rounds_come_every_five_answers_and_at_the_last_question_of_a_batch(study, truth):
    Desk(study, truth).answer(40)
    assert [point.answers for point in study.rounds()] == [0, 5, 10, 15, 19, 24, 29, 34, 39]


def test_leaving_out_the_plot_rounds_changes_no_question(create, cache, truth):
    careless = {name: "bcc" if index % 7 == 0 else label for index, (name, label) in enumerate(truth.items())}

    def run(plot_rounds):
        desk = Desk(create(cache=cache), careless, plot_rounds=plot_rounds)
        desk.answer(90)
        columns = ("image", "role", "reason", "lapse_probability")
        return [[row[name] for name in columns] for row in answers_of(desk.study)], desk.listener.heard["round"]

    as_in_the_window, all_rounds = run(plot_rounds=True)
    as_simulated, few_rounds = run(plot_rounds=False)
    assert as_simulated == as_in_the_window
    assert few_rounds == 4 < all_rounds
    assert any(reason.startswith("choice") for _, _, reason, _ in as_simulated)


@pytest.mark.parametrize("reopens", [False, True])
def test_the_batch_on_screen_survives_a_round_and_the_next_is_the_models(study, truth, reopens):
    answer_truly(study, truth, 2)
    on_screen = study.batch_of(study.next_question())
    if reopens:
        study.close()
        study = study.open(study.path)
    with study:
        desk = Desk(study, truth)
        desk.runner.run_pending()
        desk.answer(17)
        assert desk.listener.heard["round"] >= 3
        assert study.batch_of(desk.look()) == on_screen
        desk.answer(21)
        reasons = [row["reason"] for row in answers_of(study) if row["role"] == "new"]
    in_first_batch = sum(question.role == "new" for question in on_screen)
    assert set(reasons[:in_first_batch]) == {"random order"}
    assert "random order" not in reasons[in_first_batch:]


def test_assessments_go_on_after_one_fails(study, truth, monkeypatch):
    desk = Desk(study, truth, plot_rounds=False)
    desk.answer(3)
    with monkeypatch.context() as broken:
        broken.setitem(POLICIES, "default", POLICIES["default"]._replace(assess=lambda *_: 1 / 0))
        desk.answer(3)
    assert [type(error) for error in desk.listener.errors] == [ZeroDivisionError]
    before = desk.listener.heard["assessed"]
    desk.answer(9)
    assert desk.listener.heard["assessed"] == before + 3


def test_an_assessment_from_before_a_discard_is_not_adopted_after_it(study, truth):
    answer_truly(study, truth, 50, retrain=True)
    tire(study, truth)
    desk = Desk(study, truth, plot_rounds=False)
    desk.truth = dict.fromkeys(truth, "bcc")
    desk.answer(3)
    late = [job for job in desk.runner.submitted if job.key == "assess"][-1]
    result = late.work(silent)
    assert result.condition.break_advised

    study.review.discard(sitting=1)
    desk.runner.run_pending()
    late.done(result)
    assert study.loop.assessments.condition().answers == 0
    assert study.loop.assessments.recent().history.answered.sum() == 0


def test_a_round_from_before_a_change_of_classes_is_dropped(study, truth):
    desk = Desk(study, truth)
    desk.answer(4)
    study.answer(study.next_question(), "nv")
    rounds = desk.listener.heard["round"]
    submit = desk.runner.submit

    def merge_once_a_round_is_under_way(job):
        submit(job)
        if job.uses_model and len(study.classes) == 4:
            study.edit.merge_classes("bkl", "nv")

    desk.runner.submit = merge_once_a_round_is_under_way
    desk.runner.run_pending()
    assert desk.listener.errors == []
    assert desk.listener.heard["round"] == rounds + 1
    assert len(study.classes) == 3


def test_asking_never_assesses_or_touches_the_folder_itself(create, own_images, truth, monkeypatch):
    study = create(own_images)
    answer_truly(study, truth, 6)
    study.loop.start(DeferredRunner(), Listener())
    for file in own_images.iterdir():
        file.unlink()

    def no_answers_assessed(evidence, known, assess=POLICIES["default"].assess):
        assert len(evidence.answer) == 0
        return assess(evidence, known)

    monkeypatch.setitem(POLICIES, "default", POLICIES["default"]._replace(assess=no_answers_assessed))
    monkeypatch.setattr("bal_desktop.core.scanning.list_files", None)
    monkeypatch.setattr("bal_desktop.study.scanner.signature", None)
    study.review.discard(sitting=1)
    study.begin_sitting("Second reader")
    study.answer(study.next_question(), "nv")
    assert study.next_question() is not None
    assert not study.break_advised


def test_nothing_is_left_only_once_the_loop_has_caught_up(create, truth):
    study = create()
    image, _ = make_dispute(study, truth)
    runner = DeferredRunner()
    study.loop.start(runner, Listener())
    study.loop.set_paused(True)
    runner.run_pending()
    study.begin_sitting("Second reader", only_disputed=True)
    assert study.next_question() is None
    assert study.loop.is_catching_up
    runner.run_pending()
    assert study.next_question().path.name == image


def test_no_question_is_asked_while_the_folder_is_missing(create, own_images, truth, cache, tmp_path):
    desk = Desk(create(own_images, cache=cache), truth)
    first = desk.look()
    own_images.rename(tmp_path / "away")
    with pytest.raises(ImagesMissingError):
        desk.look()
    (tmp_path / "away").rename(own_images)
    desk.runner.run_pending()
    assert desk.look() == first
    assert desk.listener.errors == []


def test_pausing_stops_rounds_but_not_assessments(study, truth):
    desk = Desk(study, truth)
    study.loop.set_paused(True)
    desk.answer(10)
    assert desk.listener.heard["round"] == 0
    assert desk.listener.heard["assessed"] >= 3
    study.loop.set_paused(False)
    desk.look()
    assert [point.answers for point in study.rounds()] == [10]


def test_a_model_that_fails_is_reported_once_and_can_be_tried_again(study, truth, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr("bal_desktop.training.trainer.Trainer.run_round", lambda *_: 1 / 0)
        desk = Desk(study, truth)
        desk.answer(12)
    assert len(desk.listener.errors) == 1
    assert study.loop.model_has_failed
    study.loop.try_again()
    desk.look()
    assert [point.answers for point in study.rounds()] == [12]


def test_a_submitted_job_sees_a_read_only_copy_and_the_newest_wins(study, truth):
    desk = Desk(study, truth)
    desk.answer(2)
    results = []
    study.submit("count", lambda copy, _: "older", results.append, results.append)
    study.submit("count", lambda copy, _: copy.summary().answers, results.append, results.append)
    study.submit("write", lambda copy, _: copy.undo(), results.append, results.append)
    study.submit("cancelled", lambda copy, _: "cancelled", results.append, results.append)
    study.cancel("cancelled")
    study.answer(study.next_question(), "nv")
    desk.runner.run_pending()

    count, error = results
    assert count == 2
    assert isinstance(error, BalError)
    assert "read-only" in str(error)
    assert study.answers == 3


def test_a_job_that_asks_for_a_scan_first_sees_the_files_as_they_are(create, own_images, truth, cache):
    desk = Desk(create(own_images, cache=cache), truth)
    desk.study.loop.set_paused(True)
    desk.look()
    draw_noise(own_images / "late.jpg", 0)
    results = []
    desk.study.submit("files", lambda copy, _: copy.files(), results.append, results.append, rescan=True)
    desk.runner.run_pending()
    assert "late.jpg" in results[0]


def test_a_batch_that_was_seen_survives_the_rounds_after_an_undo_out_of_it(study, truth):
    desk = Desk(study, truth)
    desk.answer(20)
    first_of_second = desk.look()
    second = study.batch_of(first_of_second)
    for _ in range(6):
        study.undo()
    rounds = desk.listener.heard["round"]
    desk.answer(6)
    assert desk.listener.heard["round"] > rounds
    assert study.batch_of(first_of_second) == second


def test_a_scan_under_way_does_not_undo_a_relocation(create, own_images, truth, cache, tmp_path):
    desk = Desk(create(own_images, cache=cache), truth)
    desk.study.loop.set_paused(True)
    desk.study.relocate(shutil.copytree(own_images, tmp_path / "new place"))
    assert desk.look().path.parent == tmp_path / "new place"
