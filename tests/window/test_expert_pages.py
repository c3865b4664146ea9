import numpy as np
import pytest
from helpers import answer_truly, answers_of, labels_of, make_dispute, tire
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog, QPushButton

from bal_desktop.gui.app.sign_in import SignIn
from bal_desktop.gui.widgets.table_dialog import TableDialog
from bal_desktop.images import load


def show(user, title):
    tabs = user.space.tabs
    index = [tabs.tabText(index) for index in range(tabs.count())].index(title)
    user.qtbot.mouseClick(tabs, Qt.LeftButton, pos=tabs.tabRect(index).center())


def click_in_banner(user, title):
    next(button for button in user.window.banner.findChildren(QPushButton) if button.text() == title).click()


@pytest.fixture
def advised(user, create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 50, retrain=True)
    tire(study, truth)
    user.open(study)
    user.until(lambda: "good moment for a break" in user.banner)
    return user


@pytest.mark.parametrize(("shortest", "sitting"), [(0, "2"), (60, "1")])
def test_a_break_hides_the_image_and_counts_if_long_enough(advised, truth, monkeypatch, shortest, sitting):
    monkeypatch.setattr("bal_desktop.gui.pages.label.rest.SHORTEST_REST_SECONDS", shortest)
    answered = advised.space.study.answers
    click_in_banner(advised, "Take a break")
    advised.press("1")
    assert (advised.page.isVisible(), advised.space.study.answers) == (False, answered)
    advised.press(Qt.Key_Return)
    advised.answer(truth, 1)
    assert (answers_of(advised.space.study)[-1]["sitting"], advised.banner) == (sitting, "")


def test_dismissed_advice_stays_away(advised, truth):
    click_in_banner(advised, "Dismiss")
    advised.answer(dict.fromkeys(truth, "bcc"), 8)
    assert (advised.banner, advised.space.study.break_advised) == ("", False)


def test_the_expert_page_shades_a_tired_stretch_and_discards_it(advised, truth):
    advised.answer(dict.fromkeys(truth, "bcc"), 20)
    show(advised, "Expert")
    page, study = advised.space.expert, advised.space.study
    (stretch,) = page.timeline.stretches
    assert 35 < stretch.getRegion()[0] < 60
    page.discard.click()
    assert {row["source"] for row in labels_of(study).values()} == {"reference"}
    advised.until(lambda: study.rounds()[-1].trained_on == 24)
    assert page.discard.text() == "Restore this sitting"
    page.discard.click()
    advised.until(lambda: study.rounds()[-1].trained_on > 60)


def test_an_image_that_comes_back_is_turned(user, create, truth, cache):
    user.open(create(cache=cache))
    while not user.seen().turn:
        user.answer(truth, 1)
    shown = user.page.viewer.picture.levels[0].convertToFormat(QImage.Format_RGB888)
    axes = {1: 1, 2: 0, 3: (0, 1)}[user.page.question.turn]
    expected = np.flip(load(user.page.question.path), axes)
    np.testing.assert_array_equal(np.array(shown.constBits()).reshape(expected.shape), expected)


def test_a_dispute_is_decided_on_the_review_page(user, create, truth, cache):
    study = create(cache=cache)
    image, _ = make_dispute(study, truth)
    user.open(study)
    show(user, "Review")
    page = user.space.review
    user.until(lambda: page.viewer.shown_at)
    assert page.answers.text().startswith("Expert answered: ")
    user.press("3")
    assert [decision for _, decision in page.list.rows] == ["Basal cell carcinoma"]
    assert [labels_of(user.space.study)[image][key] for key in ("label", "status")] == ["bcc", "settled"]


def test_a_second_reader_signs_in_for_the_disputes(user, create, truth, cache):
    study = create(cache=cache)
    image, _ = make_dispute(study, truth)
    user.open(study)
    user.space.reader.button.click()
    dialog = user.space.findChild(SignIn)
    dialog.name.setCurrentText("Second reader")
    dialog.only_disputed.click()
    dialog.accept()
    show(user, "Review")
    assert user.space.review.list.rows == []
    show(user, "Label")
    assert user.seen().path.name == image
    user.answer(truth, 1)
    assert "No disputed image is left" in user.page.viewer.message
    assert answers_of(user.space.study)[-1]["expert"] == "Second reader"


def test_controls_are_added_and_retired_without_being_shown(user, create, reference, cache, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(reference), ""))
    user.open(create(cache=cache))
    show(user, "Controls")
    page = user.space.controls
    page.add.click()
    user.until((dialog := user.window.findChild(TableDialog)).ok.isEnabled)
    dialog.ok.click()
    page.retire.click()
    assert [standing for _, standing in page.list.rows] == ["Retired"] + ["In use"] * 23
    assert (page.viewer.picture.levels, page.details.text()) == ((), "")
