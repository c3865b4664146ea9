import sqlite3
import threading
from contextlib import closing

import numpy as np
import pytest
from helpers import answers_of, read_rows
from PIL import Image
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QImage, QKeyEvent
from PySide6.QtWidgets import QApplication

from bal_desktop.training.trainer import Trainer


def send(user, key, modifiers=Qt.NoModifier, scan_code=0, repeat=False):
    user.seen()
    QApplication.sendEvent(user.page, QKeyEvent(QEvent.KeyPress, key, modifiers, scan_code, 0, 0, "", repeat))


def given(user):
    return [row["answer"] for row in answers_of(user.space.study) if row["withdrawn"] == "false"]


def test_digits_work_on_the_top_row_the_number_pad_and_azerty(user, create, cache):
    user.open(create(cache=cache))
    send(user, Qt.Key_1)
    send(user, Qt.Key_1, repeat=True)
    send(user, Qt.Key_2, Qt.KeypadModifier)
    send(user, Qt.Key_PageDown, Qt.KeypadModifier)
    send(user, Qt.Key_Apostrophe, scan_code=13)
    send(user, Qt.Key_9)
    for key in (Qt.Key_O, Qt.Key_C, Qt.Key_X):
        send(user, key)
    assert given(user) == ["mel", "nv", "bcc", "bkl", "other", "unsure", "unusable"]


def test_a_held_key_gives_one_answer_even_when_qt_does_not_mark_the_repeats(user, create, cache):
    user.open(create(cache=cache))
    held = [
        (QEvent.KeyPress, 1000),
        *((kind, at) for at in (1500, 1540, 1580) for kind in (QEvent.KeyRelease, QEvent.KeyPress)),
    ]
    for kind, at in [*held, (QEvent.KeyRelease, 1600), (QEvent.KeyPress, 1900)]:
        user.seen()
        event = QKeyEvent(kind, Qt.Key_2, Qt.NoModifier)
        event.setTimestamp(at)
        QApplication.sendEvent(user.page, event)
    assert given(user) == ["nv", "nv"]


def test_an_image_that_was_not_seen_is_not_answered(user, create, cache):
    user.open(create(cache=cache))
    user.press("1")
    user.press("1")
    user.seen()
    nevus = user.page.panel.buttons.by_answer["nv"]
    user.qtbot.mouseClick(nevus, Qt.LeftButton)
    user.seen()
    user.qtbot.mouseDClick(nevus, Qt.LeftButton)
    user.qtbot.mouseRelease(nevus, Qt.LeftButton)
    assert given(user) == ["mel", "nv"]


def test_undo_redo_and_reopening_from_the_strip(user, create, cache):
    first = user.open(create(cache=cache))
    user.press("1")
    second = user.seen()
    user.press(Qt.Key_Backspace)
    assert (user.seen(), given(user)) == (first, [])
    user.choose("Redo answer")
    assert (user.seen(), given(user)) == (second, ["mel"])
    strip = user.page.strip
    user.qtbot.mouseClick(strip, Qt.LeftButton, pos=strip.item_rect(5).center().toPoint())
    assert user.seen() == second
    user.qtbot.mouseClick(strip, Qt.LeftButton, pos=strip.item_rect(0).center().toPoint())
    assert (user.seen(), user.page.panel.buttons.by_answer["mel"].isChecked()) == (first, True)
    user.press("3")
    assert (user.seen(), given(user)) == (second, ["bcc"])
    assert not any(button.isChecked() for button in user.page.panel.buttons.by_answer.values())


def test_typing_a_note_answers_nothing(user, create, cache):
    user.open(create(cache=cache))
    user.press("f")
    user.press("n")
    user.qtbot.keyClicks(user.window.focusWidget(), "12 mm, excise")
    user.press(Qt.Key_Return)
    user.press("2")
    (row,) = answers_of(user.space.study)
    assert (row["answer"], row["note"], row["flagged"]) == ("nv", "12 mm, excise", "true")
    assert (user.page.panel.note.text(), user.page.panel.flag.isChecked()) == ("", False)


def test_at_full_size_the_pixels_are_the_originals(user, create, tmp_path):
    original = np.random.default_rng(0).integers(0, 256, (201, 301, 3), dtype=np.uint8)
    (tmp_path / "one").mkdir()
    Image.fromarray(original).save(tmp_path / "one" / "a.png")
    user.open(create(tmp_path / "one"))
    user.choose("Original pixels")
    shot = user.page.viewer.grab().toImage().convertToFormat(QImage.Format_RGBA8888)
    screen = np.array(shot.constBits()).reshape(shot.height(), shot.width(), 4)[..., :3]
    top, left = np.argwhere((screen != screen[0, 0]).any(2))[0]
    np.testing.assert_array_equal(screen[top : top + 201, left : left + 301], original)


def test_plots_follow_the_answers_and_come_back_on_reopening(user, create, truth, reference, cache):
    def plotted():
        plots = user.page.plots
        lines = plots.accuracy.line, plots.label_entropy, plots.model_entropy, plots.proficiency.line
        return [np.array(line.getData()).tolist() for line in lines]

    user.open(create(reference=reference, cache=cache))
    user.answer(truth, 40)
    assert "controls matched the confirmed diagnosis" in user.page.line.text()
    user.until(lambda: user.space.study.rounds() and user.space.study.rounds()[-1].answers == 40)
    before, study = plotted(), user.space.study
    assert [answers[-1] for answers, _ in before] == [40] * 4
    user.choose("Close")
    user.open(study)
    assert plotted() == before


def test_answers_go_on_during_a_round_and_closing_stops_it(user, create, truth, cache, monkeypatch):
    started = threading.Event()

    def endless_round(trainer, snapshot, progress):
        started.set()
        while not threading.Event().wait(0.01):
            progress("Retraining", 0, 0)

    monkeypatch.setattr(Trainer, "run_round", endless_round)
    user.open(create(cache=cache))
    user.until(started.is_set)
    user.answer(truth, 45)
    assert (user.space.study.answers, user.space.study.rounds()) == (45, [])


def test_learning_can_be_paused(user, create, truth, cache):
    user.open(create(cache=cache))
    user.until(user.space.study.rounds)
    user.space.pause.click()
    user.answer(truth, 10)
    user.until(lambda: "paused" in user.space.activity.label.text())
    assert user.space.study.rounds()[-1].answers == 0
    user.space.pause.click()
    user.until(lambda: user.space.study.rounds()[-1].answers == 10)


def test_without_weights_labelling_goes_on_to_the_end(user, create, own_images, truth, tmp_path, monkeypatch):
    monkeypatch.setenv("BAL_DESKTOP_WEIGHTS", str(tmp_path))
    user.open(create(own_images))
    user.until(lambda: "model.safetensors" in user.banner)
    user.answer(truth, 12)
    assert "Nothing is left to ask" in user.page.viewer.message


def test_an_answer_that_cannot_be_saved_does_not_advance(user, create, cache, monkeypatch):
    monkeypatch.setattr("bal_desktop.store.database.BUSY_SECONDS", 0.01)
    question = user.open(create(cache=cache))
    with closing(sqlite3.connect(user.space.study.path / "study.sqlite")) as rival:
        rival.execute("BEGIN EXCLUSIVE")
        user.press("1")
    assert "could not be saved" in user.banner
    assert (user.page.question, user.space.study.answers) == (question, 0)
    user.press("1")
    assert given(user) == ["mel"]


@pytest.mark.parametrize(("command", "rows"), [("Every answer…", 6), ("Predict on a folder…", 12)])
def test_results_are_saved_from_the_menu(user, create, truth, reference, cache, own_images, dialogs, command, rows):
    user.open(create(reference=reference, cache=cache))
    user.answer(truth, 6)
    out = own_images.with_name("out.csv")
    dialogs += [own_images, out] if "Predict" in command else [out]
    user.choose(command)
    user.until(lambda: "Saved" in user.banner)
    assert len(read_rows(out)) == rows
