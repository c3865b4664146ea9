"""The top bar, the two sides, and the banner that floats over them."""

import pytest
from helpers import answer_truly, make_dispute
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractButton

from bal_desktop.gui.app.page_table import PAGES, Side, pages_of
from bal_desktop.gui.app.sign_in import SignIn
from bal_desktop.progress import Stage

SMALLEST = (910, 512)
"""1366x768 at 150%."""


@pytest.fixture
def opened(user, create, reference, cache):
    user.open(create(reference=reference, cache=cache))
    user.space.toggle_pause()
    return user


def press_shortcut(user, shortcut):
    user.qtbot.keySequence(user.window, QKeySequence(shortcut))


def title_in_view(user):
    (title,) = [title for title, button in user.space.bar.buttons.items() if button.isChecked()]
    assert user.space.pages.currentWidget() is getattr(user.space, user.space.navigation.current.attribute)
    return title


def place_of(widget):
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


def test_no_shortcut_reaches_a_researchers_page_without_the_question(opened):
    clinicians = [page.title for page in pages_of(Side.CLINICIAN)]
    for page in pages_of(Side.RESEARCHER):
        press_shortcut(opened, page.shortcut)
        opened.qtbot.keyClick(opened.question.focusWidget(), Qt.Key_Return)
        opened.activate()
        assert title_in_view(opened) == "Label"
    for expected in [*clinicians[1:], "Label"]:
        press_shortcut(opened, "Ctrl+Tab")
        assert title_in_view(opened) == expected

    press_shortcut(opened, "Ctrl+,")
    opened.confirm()
    assert title_in_view(opened) == "Settings"
    assert opened.space.bar.side_name.isVisible()
    for page in reversed(PAGES):
        press_shortcut(opened, page.shortcut)
        assert title_in_view(opened) == page.title
    assert not opened.space.bar.side_name.isVisible()


def test_one_click_leads_back_and_so_does_a_change_of_reader(opened, truth):
    cases = opened.visit("Results").outside.cases
    cases.show()
    opened.activate()
    opened.click(opened.space.bar.switch)
    assert not cases.isVisible()
    opened.answer(truth, 1)
    assert opened.space.study.answers == 1

    opened.visit("Controls")
    opened.space.reader.button.click()
    dialog = opened.space.findChild(SignIn)
    dialog.name.setCurrentText("Second reader")
    dialog.accept()
    assert title_in_view(opened) == "Label"


def test_the_count_of_disputes_follows_a_decision(user, create, truth, cache):
    study = create(cache=cache)
    make_dispute(study, truth)
    user.open(study)
    review = user.space.bar.buttons["Review"]
    user.until(lambda: review.count == 1)
    assert "1 to decide" in review.toolTip()
    study = user.space.study
    study.review.decide(study.review.disputed()[0], "nv")
    user.until(lambda: review.count == 0)


def test_nothing_is_counted_within_a_batch(user, create, truth, cache, monkeypatch):
    study = create(cache=cache, batch_size=10)
    answer_truly(study, truth, 1)
    counted_at = []
    monkeypatch.setattr("bal_desktop.gui.app.navigation.COUNT_AFTER_MS", 0)
    monkeypatch.setattr("bal_desktop.study.review.Review.disputed", lambda _: counted_at.append(1) or [])
    first = user.open(study)
    user.until(lambda: counted_at)
    user.settle()
    while user.seen().batch == first.batch:
        assert len(counted_at) == 1
        user.answer(truth, 1)
    user.until(lambda: len(counted_at) == 2)


@pytest.mark.parametrize("size", [SMALLEST, (1366, 720)])
def test_no_message_count_or_activity_moves_or_covers_a_button(opened, size):
    window = opened.window
    bar = opened.space.bar
    window.resize(*size)
    opened.qtbot.wait(50)
    answers = list(opened.page.panel.buttons.by_answer.values())
    watched = [*answers, opened.page.viewer, *bar.findChildren(QAbstractButton)]
    before = [place_of(widget) for widget in watched]

    window.banner.show_problem("The disk is full. " * 8, {"Try again": print, "Locate images…": print})
    bar.buttons["Review"].show_count(1234)
    bar.activity.report(Stage.READING, 12_345, 100_000)
    opened.space.toggle_pause()
    opened.qtbot.wait(50)
    assert [place_of(widget) for widget in watched] == before
    assert window.size().toTuple() == size
    assert window.rect().contains(place_of(window.banner))
    shown = [place_of(button) for button in answers if not button.visibleRegion().isEmpty()]
    assert shown
    assert not any(place_of(window.banner).intersects(place) for place in shown)

    window.banner.show_notice("Saved /home/reader/Documents/skin labels.csv.")
    assert not place_of(window.banner).intersects(place_of(opened.page.viewer))


def test_the_bar_fits_the_smallest_screen_on_both_sides(user, create, own_images, cache):
    user.open(create(own_images, cache=cache, expert="Dr Alexandra Papadopoulou-Smith"))
    user.window.resize(*SMALLEST)
    for title in ("Label", "Controls"):
        user.visit(title)
        user.qtbot.wait(20)
        assert user.window.size().toTuple() == SMALLEST
        for part in (user.space.bar.side_name, *user.space.bar.findChildren(QAbstractButton)):
            assert part.isHidden() or part.width() >= part.sizeHint().width()


def test_the_banners_buttons_are_reached_by_keyboard(opened, truth):
    pressed = []
    opened.window.banner.show_notice("Choose.", {"First": lambda: pressed.append(1), "Next": lambda: pressed.append(2)})
    press_shortcut(opened, "F6")
    opened.press("1")
    opened.press(Qt.Key_Tab)
    opened.press(Qt.Key_Return)
    assert pressed == [2]
    opened.answer(truth, 1)
    assert opened.space.study.answers == 1
