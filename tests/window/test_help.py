"""The tour, the list of keys and the manual."""

import re
import time

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction, QKeySequence, QTextDocument

from bal_desktop import preferences
from bal_desktop.gui.help.key_list import KeyList
from bal_desktop.gui.help.manual import Manual
from bal_desktop.gui.help.manual_page import anchor_of
from bal_desktop.gui.help.tour import STEPS, Tour


def tour_in_view(user):
    return isinstance(user.window.focusWidget(), Tour) and not user.page.isVisible()


def test_a_new_user_gets_the_tour_once_and_no_key_answers_in_it(user, create, own_images, truth, cache):
    (preferences.home() / "preferences.json").unlink()
    study = create(own_images, cache=cache)
    study.close()
    user.window.open_study(study.path)
    user.until(lambda: user.space and user.page.question and tour_in_view(user))
    for _ in STEPS:
        assert tour_in_view(user)
        user.press("1")
        user.press(Qt.Key_Return)
    assert user.space.study.answers == 0
    user.answer(truth, 1)

    user.choose("Close")
    user.open(study)
    user.choose("Tour")
    user.qtbot.keySequence(user.window, QKeySequence("Ctrl+Z"))
    for _ in range(len(STEPS) + 1):
        user.press(Qt.Key_Right)
    assert tour_in_view(user)
    ended = time.monotonic()
    user.press(Qt.Key_Escape)
    user.seen()
    assert user.page.viewer.shown_at >= ended
    assert user.space.study.answers == 1


def test_the_list_of_keys_has_every_shortcut_and_no_two_commands_share_one(user, create, own_images, cache):
    user.open(create(own_images, cache=cache))
    user.choose("Keys")
    listed = user.window.findChild(KeyList).list.toPlainText()
    shortcuts = [keys.toString() for action in user.window.findChildren(QAction) for keys in action.shortcuts()]
    assert len(set(shortcuts)) == len(shortcuts)
    assert all(shortcut in listed for shortcut in shortcuts)
    assert "1\nMelanoma" in listed


@pytest.fixture
def manual(user):
    user.choose("Manual")
    return user.window.findChild(Manual)


def test_every_link_and_picture_of_the_manual_works(manual):
    page = manual.page
    links = {
        (file.name, link) for file in manual.files for link in re.findall(r"\]\(([^)]+)\)", file.read_text("utf-8"))
    }
    assert links
    for name, link in sorted(links):
        manual.follow(QUrl(name))
        if link.endswith((".png", ".jpg")):
            assert not page.document().resource(QTextDocument.ImageResource, QUrl(link)).isNull()
            continue
        page.anchorClicked.emit(QUrl(link))
        file, _, anchor = link.partition("#")
        assert page.file.name == (file or name)
        if anchor:
            assert anchor_of(page.textCursor().block().text()) == anchor
            assert page.viewport().rect().contains(page.cursorRect())
        manual.back.click()
        assert page.file.name == name


def test_the_manual_is_searched_across_its_pages(user, manual):
    user.qtbot.keyClicks(manual.search, "bal-desktop SIMULATE")
    user.qtbot.keyClick(manual.search, Qt.Key_Return)
    assert manual.page.file.name != "labelling.md"
    assert manual.page.textCursor().selectedText() == "bal-desktop simulate"
    manual.search.setText("no such words")
    user.qtbot.keyClick(manual.search, Qt.Key_Return)
    assert manual.outcome.text() == "Not found"
