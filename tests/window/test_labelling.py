"""Answering on the Label page: keys, clicks, undo, notes, and what is on screen."""

import numpy as np
from helpers import answers_of
from PIL import Image
from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QImage, QKeyEvent
from PySide6.QtWidgets import QApplication

from bal_desktop.gui.desk.key_button import AROUND_TITLE

AZERTY_FOUR = 13
"""The scan code of the top row's fourth key, which on AZERTY prints an apostrophe."""


def send(user, key, modifiers=Qt.NoModifier, scan_code=0, repeat=False):
    user.seen()
    QApplication.sendEvent(user.page, QKeyEvent(QEvent.KeyPress, key, modifiers, scan_code, 0, 0, "", repeat))


def given(user):
    return [row["answer"] for row in answers_of(user.space.study) if row["withdrawn"] == "false"]


def checked(user):
    return [answer for answer, button in user.page.panel.buttons.by_answer.items() if button.isChecked()]


def click_in_strip(user, place):
    user.click(user.page.strip, user.page.strip.item_rect(place).center().toPoint())


def test_digits_work_on_the_top_row_the_number_pad_and_azerty(user, create, cache):
    user.open(create(cache=cache))
    send(user, Qt.Key_1)
    send(user, Qt.Key_1, repeat=True)
    send(user, Qt.Key_2, Qt.KeypadModifier)
    send(user, Qt.Key_PageDown, Qt.KeypadModifier)
    send(user, Qt.Key_Apostrophe, scan_code=AZERTY_FOUR)
    send(user, Qt.Key_9)
    for key in (Qt.Key_C, Qt.Key_X):
        send(user, key)
    assert given(user) == ["mel", "nv", "bcc", "bkl", "unsure", "unusable"]


def test_a_held_key_gives_one_answer_even_when_qt_does_not_mark_the_repeats(user, create, cache):
    def send_at(milliseconds, kind):
        user.seen()
        event = QKeyEvent(kind, Qt.Key_2, Qt.NoModifier)
        event.setTimestamp(milliseconds)
        QApplication.sendEvent(user.page, event)

    user.open(create(cache=cache))
    send_at(1000, QEvent.KeyPress)
    for repeated_at in (1500, 1540, 1580):
        send_at(repeated_at, QEvent.KeyRelease)
        send_at(repeated_at, QEvent.KeyPress)
    send_at(1600, QEvent.KeyRelease)
    assert given(user) == ["nv"]
    send_at(1900, QEvent.KeyPress)
    assert given(user) == ["nv", "nv"]


def test_an_image_that_was_not_seen_is_not_answered(user, create, cache):
    user.open(create(cache=cache))
    user.press("1")
    user.press("1")
    user.seen()
    nevus = user.page.panel.buttons.by_answer["nv"]
    user.click(nevus)
    user.seen()
    user.qtbot.mouseDClick(nevus, Qt.LeftButton)
    user.qtbot.mouseRelease(nevus, Qt.LeftButton)
    assert given(user) == ["mel", "nv"]


def test_undo_goes_back_and_redo_goes_on(user, create, cache):
    first = user.open(create(cache=cache))
    user.press("1")
    second = user.seen()
    user.press(Qt.Key_Backspace)
    assert user.seen() == first
    assert given(user) == []
    user.choose("Redo answer")
    assert user.seen() == second
    assert given(user) == ["mel"]


def test_only_an_answered_image_is_reopened_from_the_strip(user, create, cache):
    first = user.open(create(cache=cache))
    user.press("1")
    second = user.seen()
    click_in_strip(user, 5)
    assert user.seen() == second
    click_in_strip(user, 0)
    assert user.seen() == first
    assert checked(user) == ["mel"]
    user.press("3")
    assert user.seen() == second
    assert given(user) == ["bcc"]
    assert checked(user) == []


def test_typing_a_note_answers_nothing(user, create, cache):
    user.open(create(cache=cache))
    user.press("f")
    user.press("n")
    user.qtbot.keyClicks(user.window.focusWidget(), "12 mm, excise")
    user.press(Qt.Key_Return)
    user.press("2")
    (row,) = answers_of(user.space.study)
    assert row["answer"] == "nv"
    assert row["note"] == "12 mm, excise"
    assert row["flagged"] == "true"
    assert user.page.panel.note.text() == ""
    assert not user.page.panel.flag.isChecked()


def test_at_full_size_the_pixels_are_the_originals(user, create, tmp_path):
    height, width = 201, 301
    original = np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype=np.uint8)
    (tmp_path / "one").mkdir()
    Image.fromarray(original).save(tmp_path / "one" / "a.png")
    user.open(create(tmp_path / "one"))
    user.choose("Original pixels")
    shot = user.page.viewer.grab().toImage().convertToFormat(QImage.Format_RGBA8888)
    screen = np.array(shot.constBits()).reshape(shot.height(), shot.width(), 4)[..., :3]
    differs_from_surround = (screen != screen[0, 0]).any(axis=2)
    top, left = np.argwhere(differs_from_surround)[0]
    np.testing.assert_array_equal(screen[top : top + height, left : left + width], original)


def test_with_many_classes_no_button_clips_its_title(user, create, cache):
    user.open(
        create(classes=[f"Diagnosis {number} " + "long " * number for number in range(14)] + ["W" * 80], cache=cache)
    )
    for button in user.page.panel.buttons.by_answer.values():
        room = QRect(0, 0, button.width() - AROUND_TITLE, button.height())
        needed = button.fontMetrics().boundingRect(room, button.wrapping, button.title)
        assert room.contains(needed), button.title


def test_hidden_plots_stay_hidden_the_next_time(user, create, cache):
    study = create(cache=cache)
    user.open(study)
    assert user.page.plots.isVisible()
    user.choose("Show or hide plots")
    user.choose("Close")
    user.open(study)
    assert not user.page.plots.isVisible()
