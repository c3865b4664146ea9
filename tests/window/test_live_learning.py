"""Learning behind the Label page: the plots follow it, and the reader is never held up or disturbed by it."""

import shutil
import threading

import numpy as np
from helpers import answer_truly
from PySide6.QtCore import Qt

from bal_desktop.progress import Stage
from bal_desktop.scheduling.monitor import AssessmentRequest
from bal_desktop.training.trainer import Trainer


def wait_for_round(user, answers):
    user.until(lambda: [point for point in user.space.study.rounds() if point.answers == answers])


def plotted(user):
    """Return the answer counts and the values of each line."""
    plots = user.page.plots
    lines = [plots.model.accuracy.line, plots.doubt.of_labels, plots.doubt.of_model, plots.proficiency.band.line]
    return [np.array(line.getData()).tolist() for line in lines]


def test_plots_follow_the_answers_and_come_back_on_reopening(user, create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    user.open(study)
    # A round comes one answer before the end of a batch, and the next one five answers later.
    user.answer(truth, 39)
    wait_for_round(user, 39)
    user.answer(truth, 1)
    assert "controls matched the confirmed diagnosis" in user.page.line.text()
    user.answer(truth, 4)
    wait_for_round(user, 44)
    before = plotted(user)
    assert [answers[-1] for answers, _ in before] == [44, 44, 44, 40]
    user.choose("Close")
    user.open(study)
    assert plotted(user) == before


def test_answers_go_on_during_a_round_and_closing_stops_it(user, create, truth, cache, monkeypatch):
    started = threading.Event()

    def endless_round(trainer, snapshot, progress):
        started.set()
        while True:
            threading.Event().wait(0.01)
            progress(Stage.TRAINING, 0, 0)

    monkeypatch.setattr(Trainer, "run_round", endless_round)
    user.open(create(cache=cache))
    user.until(started.is_set)
    user.answer(truth, 45)
    assert user.space.study.answers == 45
    assert user.space.study.rounds() == []


def test_learning_can_be_paused(user, create, truth, cache):
    user.open(create(cache=cache))
    wait_for_round(user, 0)
    user.space.bar.pause.click()
    user.answer(truth, 10)
    user.until(lambda: "paused" in user.space.activity.label.text())
    assert user.space.study.rounds()[-1].answers == 0
    user.space.bar.pause.click()
    wait_for_round(user, 10)


def test_the_batch_on_screen_survives_a_round(user, create, truth, reference, cache):
    first = user.open(create(reference=reference, cache=cache))
    batch = user.space.study.batch_of(first)
    user.space.bar.pause.click()
    user.answer(truth, 10)
    user.space.bar.pause.click()
    wait_for_round(user, 10)
    asked = []
    for _ in batch[10:]:
        asked.append(user.seen())
        user.answer(truth, 1)
    assert asked == batch[10:]


def test_a_next_batch_that_a_round_chose_again_is_loaded_before_it_is_shown(user, create, truth, reference, cache):
    user.open(create(reference=reference, cache=cache))
    study = user.space.study
    user.space.bar.pause.click()
    user.answer(truth, 19)
    user.until(lambda: len(study.upcoming()) > 1)
    planned = study.batch_of(study.upcoming()[1])
    user.space.bar.pause.click()
    wait_for_round(user, 19)
    chosen = study.batch_of(study.upcoming()[1])
    assert chosen != planned
    preloader = user.page.preloader
    user.until(lambda: user.page.case.pictures.get(preloader.views_of(chosen[0])[0]))
    user.until(lambda: all(preloader.thumbnails.get(preloader.views_of(question)[0]) for question in chosen))


def test_rounds_and_scans_leave_a_reopened_question_its_zoom_and_its_note_alone(
    user, create, images, own_images, truth, cache
):
    user.open(create(own_images, cache=cache))
    user.settle()
    user.space.bar.pause.click()
    user.answer(truth, 6)
    user.press(Qt.Key_Left)
    reopened = user.seen()
    user.press(Qt.Key_Space)
    viewer = user.page.viewer
    zoom = viewer.zoom
    shown_at = viewer.shown_at
    user.press("n")
    user.qtbot.keyClicks(user.window.focusWidget(), "half a wo")

    shutil.copy(images / list(truth)[-1], own_images)
    user.choose("Look for new images")
    user.space.bar.pause.click()
    wait_for_round(user, 6)
    assert len(user.space.study.files()) == 13
    assert user.page.question == reopened
    assert viewer.zoom == zoom
    assert viewer.shown_at == shown_at
    assert user.page.panel.note.text() == "half a wo"
    assert user.page.panel.note.hasFocus()


def test_the_end_is_announced_only_once_the_last_answers_are_assessed(
    user, create, own_images, truth, cache, monkeypatch
):
    may_assess = threading.Event()
    assess = AssessmentRequest.run

    def assess_when_allowed(request, progress):
        may_assess.wait(90)
        return assess(request, progress)

    study = create(own_images, cache=cache)
    answer_truly(study, truth, 11)
    user.open(study)
    user.settle()
    monkeypatch.setattr(AssessmentRequest, "run", assess_when_allowed)
    user.answer(truth, 1)
    while_assessing = user.page.viewer.message
    may_assess.set()
    assert while_assessing == "One moment…"
    user.until(lambda: "Nothing is left to ask" in user.page.viewer.message)
