"""What stands in for the image during a break."""

import time

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui.widgets.basics import button, centred, column, row, text

SHORTEST_REST_SECONDS = 60


class RestPage(QWidget):
    """Times a break, and has one button to end it."""

    ended = Signal(bool)
    """Carries whether the break was long enough to count as a rest."""

    def __init__(self) -> None:
        super().__init__()
        self._began = 0.0
        self.back = button("Go on labelling", self._end, "primary")
        self.back.setAutoDefault(True)
        advice = text("Every answer is saved. A few minutes away from the screen help most.", "quiet", wrap=True)
        content = column(text("Taking a break", "title"), advice, 12, row(self.back, None))
        self.setLayout(centred(content, 480))

    def begin(self) -> None:
        """Start timing a break. The wall clock is used, as it goes on while the computer sleeps."""
        self._began = time.time()

    def showEvent(self, event: QShowEvent) -> None:
        """Give the button the keyboard."""
        self.back.setFocus()

    def _end(self) -> None:
        self.ended.emit(time.time() - self._began >= SHORTEST_REST_SECONDS)
