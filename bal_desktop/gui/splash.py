"""A sign of life while torch loads. It is a process of its own, and ends when its standard input closes."""

import os
import sys
import threading

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from bal_desktop.gui.theme import apply_theme
from bal_desktop.gui.widgets.basics import column, holding, text


def show_splash() -> int:
    """Show the splash until the process ends."""
    app = QApplication(["bal-desktop"])
    apply_theme(app)
    splash = holding(column(text("BAL Desktop", "title"), text("Starting…", "quiet"), margin=40))
    splash.setWindowFlag(Qt.WindowType.SplashScreen)
    splash.show()
    threading.Thread(target=_end_with_input, daemon=True).start()
    return app.exec()


def _end_with_input() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    sys.exit(show_splash())
