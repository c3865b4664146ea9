"""Failures of the model, of an assessment, of the disk and of the doctor: each is explained, and work goes on."""

import sqlite3
from contextlib import closing

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit, QPushButton

from bal_desktop import Study, preferences
from bal_desktop.errors import StorageError, StudyDamagedError
from bal_desktop.scheduling.monitor import STALE_AFTER, AssessmentRequest
from bal_desktop.training.trainer import Trainer


def test_an_exception_in_a_round_is_logged_without_names_and_labelling_goes_on(user, create, truth, cache, monkeypatch):
    patient = "Zofia_Kowalczyk"

    def fail(*_):
        raise OSError(f"cannot read {patient}.jpg")

    monkeypatch.setattr(Trainer, "run_round", fail)
    user.open(create(cache=cache))
    user.until(lambda: "Something went wrong" in user.banner)
    user.answer(truth, 7)
    assert user.space.study.answers == 7
    logged = preferences.log_file().read_text("utf-8")
    assert "in fail" in logged
    assert patient not in logged


def test_after_a_failed_assessment_later_ones_still_run(user, create, truth, cache, monkeypatch):
    def fail(*_):
        raise MemoryError

    user.open(create(cache=cache))
    user.settle()
    with monkeypatch.context() as patch:
        patch.setattr(AssessmentRequest, "run", fail)
        user.answer(truth, STALE_AFTER)
        user.until(lambda: "Something went wrong (MemoryError)" in user.banner)
    with user.qtbot.waitSignal(user.space.model.assessed, timeout=90_000):
        user.answer(truth, STALE_AFTER)


def test_without_weights_labelling_goes_on_to_the_end(user, create, own_images, truth, tmp_path, monkeypatch):
    monkeypatch.setenv("BAL_DESKTOP_WEIGHTS", str(tmp_path))
    user.open(create(own_images))
    user.until(lambda: "model.safetensors" in user.banner)
    user.answer(truth, 12)
    user.until(lambda: "Nothing is left to ask" in user.page.viewer.message)


def test_an_answer_that_cannot_be_saved_does_not_advance(user, create, cache, monkeypatch):
    monkeypatch.setattr("bal_desktop.store.database.BUSY_SECONDS", 0.01)
    question = user.open(create(cache=cache))
    study = user.space.study
    with closing(sqlite3.connect(study.path / "study.sqlite")) as rival:
        rival.execute("BEGIN EXCLUSIVE")
        user.press("1")
    assert "could not be saved" in user.banner
    assert user.page.question == question
    assert study.answers == 0
    user.press(Qt.Key_Escape)
    assert "could not be saved" in user.banner
    user.press("1")
    assert study.answer_to(question) == "mel"
    assert user.banner == ""


def test_damage_that_shows_while_labelling_offers_the_backups(user, create, cache, monkeypatch):
    def fail(*_, **__):
        raise StudyDamagedError("The study is damaged.")

    user.open(create(cache=cache))
    monkeypatch.setattr(Study, "answer", fail)
    user.press("1")
    assert user.banner == "The study is damaged."
    assert "Restore from the backups" in [button.text() for button in user.window.banner.findChildren(QPushButton)]


def test_the_doctor_is_in_the_help_menu(user):
    user.choose("Check this computer…")
    output = user.window.findChild(QPlainTextEdit)
    user.until(lambda: "Result" in output.toPlainText())
    assert "Everything works." in output.toPlainText()


def test_a_doctor_that_cannot_finish_says_why(user, monkeypatch):
    def fail(progress):
        raise StorageError("The disk is full.")

    monkeypatch.setattr("bal_desktop.gui.app.checkup.check_up", fail)
    user.choose("Check this computer…")
    output = user.window.findChild(QPlainTextEdit)
    user.until(lambda: output.toPlainText() == "The check could not be finished. The disk is full.")
