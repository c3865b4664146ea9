"""What stands in for the image during a break."""

import time

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui.widgets.basics import button, centred, column, row, text

SHORTEST_REST_SECONDS = 60


class RestPage(QWidget):
    ended = Signal(bool)
    """With whether it was long enough to count as a rest."""

    def __init__(self) -> None:
        super().__init__()
        self._began = 0.0
        self.back = button("Go on labelling", self._end, "primary")
        self.back.setAutoDefault(True)
        advice = text("Every answer is saved. A few minutes away from the screen help most.", "quiet", wrap=True)
        self.setLayout(centred(column(text("Taking a break", "title"), advice, 12, row(self.back, None)), 480))

    def begin(self) -> None:
        self._began = time.time()

    def showEvent(self, event: QShowEvent) -> None:
        self.back.setFocus()

    def _end(self) -> None:
        self.ended.emit(time.time() - self._began >= SHORTEST_REST_SECONDS)
