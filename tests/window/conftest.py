import gc
import logging
import signal
import sys
import threading

import pytest
from PySide6.QtCore import Qt, QThread
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QPushButton

from bal_desktop import preferences
from bal_desktop.gui.app.startup import open_window
from bal_desktop.gui.widgets.confirmation import Confirmation

PATIENCE_MS = 90_000


class Driver:
    """Does what a user does, and waits as a user would."""

    def __init__(self, qtbot, window):
        self.qtbot = qtbot
        self.window = window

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
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def open(self, study):
        """Close a study, open it in the window, and return its first question."""
        study.close()
        self.window.open_study(study.path)
        self.until(lambda: self.space and self.space.study.path == study.path)
        return self.seen()

    def seen(self):
        """Wait for an image to be on screen, and return its question."""
        self.until(lambda: self.space and self.page.viewer.shown_at)
        return self.page.question

    def settle(self):
        """Wait until no scan or assessment is under way."""
        self.until(lambda: self.space and not self.space.study.loop.is_catching_up)

    def press(self, key, *modifier):
        self.qtbot.keyClick(self.window.focusWidget(), key, *modifier)

    def answer(self, truth, count):
        for _ in range(count):
            right = truth[self.seen().path.name]
            self.press(self.page.panel.buttons.by_answer[right].key)

    def choose(self, title):
        """Choose a command from the menus."""
        actions = {action.text().replace("&", ""): action for action in self.window.findChildren(QAction)}
        actions[title].trigger()

    def click(self, widget, place=None):
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=place or widget.rect().center())

    def visit(self, title):
        """Click through to a page, by way of the other side if need be, and return the page."""
        bar = self.space.bar
        if bar.buttons[title].isHidden():
            self.click(bar.switch)
            if bar.buttons[title].isHidden():
                self.confirm()
        self.click(bar.buttons[title])
        return self.space.pages.currentWidget()

    @property
    def question(self):
        """The dialog that asks whether to go on, if there is one."""
        return next((dialog for dialog in self.window.findChildren(Confirmation) if dialog.isVisible()), None)

    def confirm(self):
        """Go on with the step that a dialog asks about."""
        self.click(self.question.go_on)
        self.activate()

    def activate(self):
        with self.qtbot.waitActive(self.window):
            self.window.activateWindow()

    def remedy(self, title):
        """Click one of the banner's buttons."""
        buttons = self.window.banner.findChildren(QPushButton)
        shown = {button.text(): button for button in buttons if not button.isHidden()}
        shown[title].click()


@pytest.fixture
def process_restored():
    """Undo what starting the program does to the whole process."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    switch_interval = sys.getswitchinterval()
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)
    sys.setswitchinterval(switch_interval)
    gc.enable()
    log = logging.getLogger("bal_desktop")
    for handler in list(log.handlers):
        log.removeHandler(handler)
        handler.close()


@pytest.fixture
def user(qtbot, process_restored):
    """The program, started as its command starts it. Afterwards no thread may be left."""
    threads_before = set(threading.enumerate())
    fail_the_test = sys.excepthook
    preferences.remember_tour_seen()
    _, window = open_window()
    sys.excepthook = fail_the_test  # The program's own hook would only show a banner.
    qtbot.addWidget(window)
    window.showNormal()
    window.resize(1366, 720)
    with qtbot.waitActive(window):
        window.activateWindow()
    yield Driver(qtbot, window)
    window.stop_exports()
    window.close()
    assert not any(thread.isRunning() for thread in window.findChildren(QThread))
    new_threads = set(threading.enumerate()) - threads_before
    assert all(thread.daemon for thread in new_threads)


@pytest.fixture
def dialogs(monkeypatch):
    """The paths that the user will pick in file dialogs, in turn."""
    picks = []
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(picks.pop(0)))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(picks.pop(0)), ""))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(picks.pop(0)), ""))
    return picks
