"""What stands in for the image during a break."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui.widgets.basics import button, centred, column, row, text
from bal_desktop.study import Study
from bal_desktop.text import desk

ADVICE = "Every answer is saved, and the break goes on if you close the window. A few minutes away help most."
REFRESH_MS = 5000


class RestPage(QWidget):
    """Says how long the break has lasted, and has one button to end it."""

    ended = Signal()

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study = study
        self.length = text(look="figure")
        self.back = button("Go on labelling", self.ended.emit, "primary")
        self.back.setAutoDefault(True)
        title = text("Taking a break", "title")
        self.setLayout(
            centred(column(title, self.length, text(ADVICE, "quiet", wrap=True), 12, row(self.back, None)), 480)
        )
        self._timer = QTimer(self, interval=REFRESH_MS)
        self._timer.timeout.connect(self._show_length)

    def showEvent(self, event: QShowEvent) -> None:
        """Give the button the keyboard, and keep the length up to date."""
        self.back.setFocus()
        self._show_length()
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        """Stop the clock."""
        self._timer.stop()

    def _show_length(self) -> None:
        self.length.setText(f"So far: {desk.duration(self._study.sitting.break_seconds or 0)}")
