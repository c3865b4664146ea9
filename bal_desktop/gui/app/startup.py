"""Starting and ending the process."""

import gc
import logging
import signal
import sys
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from bal_desktop import preferences
from bal_desktop.gui.app.layout_memory import restore_geometry
from bal_desktop.gui.app.window import Window
from bal_desktop.gui.problems import explain
from bal_desktop.gui.theme import apply_theme


def run(path: Path | None, demo: bool) -> int:
    app, window = open_window()
    if demo:
        QTimer.singleShot(0, window.start_demo)
    elif path:
        QTimer.singleShot(0, lambda: window.open_path(path))
    try:
        return app.exec()
    finally:
        window.close()


def open_window() -> tuple[QApplication, Window]:
    _start_log()
    # Each Qt call gives up the interpreter and must win it back from the workers, which by default takes 5 ms.
    sys.setswitchinterval(0.0002)
    app = QApplication.instance() or QApplication(["bal-desktop"])
    assert isinstance(app, QApplication)
    apply_theme(app)
    window = Window()

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        window.banner.show_problem(explain(error))

    sys.excepthook = report
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: QTimer.singleShot(0, app.closeAllWindows))
    _collect_garbage_here(window)
    if restore_geometry(window):
        window.show()
    else:
        window.showMaximized()
    return app, window


def _collect_garbage_here(window: Window) -> None:
    """A collection on a worker could destroy a widget there. The timer also lets Python see signals."""

    modules = 0

    def collect() -> None:
        nonlocal modules
        if len(sys.modules) > modules:
            # A library's many objects stay for good, and walking through them would be a visible pause.
            modules = len(sys.modules)
            gc.freeze()
        due = [age for age, count in enumerate(gc.get_count()) if count > gc.get_threshold()[age]]
        if due:
            gc.collect(due[-1])

    gc.disable()
    timer = QTimer(window, interval=200)
    timer.timeout.connect(collect)
    timer.start()


class _WithoutMessages(logging.Formatter):
    """An exception's message can hold a file name, and so a patient's."""

    def formatException(self, ei: Any) -> str:
        return "".join(traceback.format_tb(ei[2])) + str(ei[0].__name__)


def _start_log() -> None:
    with suppress(OSError):
        preferences.home().mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(preferences.log_file(), maxBytes=10**6, backupCount=1, encoding="utf-8")
        handler.setFormatter(_WithoutMessages("%(asctime)s %(levelname)s %(message)s"))
        logging.getLogger("bal_desktop").addHandler(handler)
