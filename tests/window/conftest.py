import threading

import pytest
from PySide6.QtCore import Qt, QThread
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QPushButton

from bal_desktop.gui.app.window import Window
from bal_desktop.gui.theme import apply_theme


class Driver:
    """Does what a user does, and waits as a user would."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def space(self):
        return self.window.workspace

    @property
    def page(self):
        return self.space.label

    @property
    def banner(self):
        return self.window.banner.message.text() if self.window.banner.isVisible() else ""

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=90_000)

    def open(self, study):
        study.close()
        self.window.open_study(study.path)
        self.until(lambda: self.space and self.space.study.path == study.path)
        return self.seen()

    def seen(self):
        self.until(lambda: self.space and self.page.viewer.shown_at)
        return self.page.question

    def press(self, key, *modifier):
        self.qtbot.keyClick(self.window.focusWidget(), key, *modifier)

    def answer(self, truth, count):
        for _ in range(count):
            self.press(self.page.panel.buttons.by_answer[truth[self.seen().path.name]].key)

    def choose(self, title):
        next(
            action for action in self.window.findChildren(QAction) if action.text().replace("&", "") == title
        ).trigger()

    def click(self, widget, place=None):
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=place or widget.rect().center())

    def visit(self, title):
        tabs = self.space.tabs
        tabs.setCurrentIndex([tabs.tabText(index) for index in range(tabs.count())].index(title))
        return self.space.pages.currentWidget()

    def remedy(self, title):
        next(
            button
            for button in self.window.banner.findChildren(QPushButton)
            if button.text() == title and not button.isHidden()
        ).click()


@pytest.fixture(scope="session")
def themed(qapp):
    apply_theme(qapp)


@pytest.fixture
def user(qtbot, themed):
    threads = set(threading.enumerate())
    window = Window()
    qtbot.addWidget(window)
    window.resize(1366, 720)
    window.show()
    qtbot.waitActive(window)
    yield Driver(qtbot, window)
    window.close()
    assert not any(thread.isRunning() for thread in window.findChildren(QThread))
    assert not [thread for thread in set(threading.enumerate()) - threads if not thread.daemon]


@pytest.fixture
def dialogs(monkeypatch):
    """The paths that the user will pick in file dialogs, in turn."""
    picks = []
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(picks.pop(0)))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(picks.pop(0)), ""))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(picks.pop(0)), ""))
    return picks
