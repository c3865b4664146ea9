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

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from bal_desktop import preferences
from bal_desktop.gui.app.layout_memory import restore_geometry
from bal_desktop.gui.app.window import Window
from bal_desktop.gui.problems import explain
from bal_desktop.gui.theme import apply_theme

SWITCH_SECONDS = 0.0002
"""Each Qt call gives up the interpreter and must win it back from the workers, which by default takes 5 ms."""
COLLECT_EVERY_MS = 200
LOG_BYTES = 10**6


def run(path: Path | None, *, demo: bool) -> int:
    """Show the window, with the demo or with what `path` names, and return the exit status once it is closed."""
    app, window = open_window()
    if demo:
        QTimer.singleShot(0, window.start_demo)
    elif path:
        QTimer.singleShot(0, lambda: window.open_path(path))
    try:
        return app.exec()
    finally:
        window.stop_exports()
        window.close()


def open_window() -> tuple[QApplication, Window]:
    """Set the process up for the window, and show that at its first page."""
    _start_log()
    sys.setswitchinterval(SWITCH_SECONDS)
    app = QApplication.instance() or QApplication(["bal-desktop"])
    assert isinstance(app, QApplication)
    apply_theme(app)
    window = Window()

    def show_uncaught(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        window.banner.show_problem(explain(error))

    def end_unasked() -> None:
        window.stop_exports()
        app.closeAllWindows()

    sys.excepthook = show_uncaught
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: QTimer.singleShot(0, end_unasked))
    _GarbageCollector(window).take_over()
    if restore_geometry(window):
        window.show()
    else:
        window.showMaximized()
    QTimer.singleShot(0, window, window.preload)
    return app, window


class _GarbageCollector(QObject):
    """Collects on the window's thread only, as a collection on a worker could destroy a widget there.

    Its timer also wakes Python, which would otherwise not see signals while Qt waits.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._modules_frozen = 0
        self._timer = QTimer(self, interval=COLLECT_EVERY_MS)
        self._timer.timeout.connect(self._collect)

    def take_over(self) -> None:
        gc.disable()
        self._timer.start()

    def _collect(self) -> None:
        if len(sys.modules) > self._modules_frozen:
            # A library's many objects stay for good, and walking through them would be a visible pause.
            self._modules_frozen = len(sys.modules)
            gc.freeze()
        thresholds = gc.get_threshold()
        due = [generation for generation, count in enumerate(gc.get_count()) if count > thresholds[generation]]
        if due:
            gc.collect(max(due))


class _WithoutMessages(logging.Formatter):
    """Logs where an exception arose and its type. Its message can hold a file's name, and so a patient's."""

    def formatException(self, ei: Any) -> str:
        kind, _, trace = ei
        return "".join(traceback.format_tb(trace)) + str(kind.__name__)


def _start_log() -> None:
    with suppress(OSError):
        preferences.home().mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(preferences.log_file(), maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8")
        handler.setFormatter(_WithoutMessages("%(asctime)s %(levelname)s %(message)s"))
        logging.getLogger("bal_desktop").addHandler(handler)
