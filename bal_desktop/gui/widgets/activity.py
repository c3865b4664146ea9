"""Showing what is going on behind the window, and how long it will take."""

import math
import time
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from bal_desktop.gui.widgets.basics import ElidedLabel, column
from bal_desktop.progress import Stage

ESTIMATE_AFTER_SECONDS = 2.0
BAR_STEPS = 1000
MEGABYTE = 10**6
PLAIN_CAPTIONS = {
    Stage.DOWNLOADING: "Downloading the model",
    Stage.TRAINING: "Learning from the answers",
    Stage.FINE_TUNING: "Learning from the answers",
    Stage.COMPARING: "Comparing with the study’s images",
}


class _FirstReport(NamedTuple):
    """The report that a stage's speed is measured from."""

    stage: Stage
    at: float
    done: int


class Activity(QWidget):
    """A line of text, above a progress bar while a job runs. Neither changes the widget's size."""

    def __init__(self, *, slim: bool = False) -> None:
        super().__init__()
        self.label = ElidedLabel("quiet")
        self._bar = QProgressBar(textVisible=False, maximum=BAR_STEPS)
        self._bar.setAccessibleName("Progress of the work in the background")
        self._bar.setFixedHeight(2 if slim else 4)
        keeping_room = self._bar.sizePolicy()
        keeping_room.setRetainSizeWhenHidden(True)
        self._bar.setSizePolicy(keeping_room)
        self._first: _FirstReport | None = None
        layout = column(self.label, self._bar, spacing=0 if slim else 4)
        if slim:
            self.label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            layout.setContentsMargins(0, 3, 10, 0)
        self.setLayout(layout)
        self.rest()

    def report(self, stage: Stage, done: int, total: int) -> None:
        """Show how far a job has come. This is a `Progress`."""
        caption = PLAIN_CAPTIONS.get(stage, stage)
        if not total:
            self.rest(f"{caption}…")
            return
        now = time.monotonic()
        if self._first is None or self._first.stage != stage or done < self._first.done:
            self._first = _FirstReport(stage, at=now, done=done)
        if stage == Stage.DOWNLOADING:
            line = f"{caption}: {done // MEGABYTE} of {total // MEGABYTE} MB"
        else:
            line = f"{caption}: {done:,} of {total:,}"
        elapsed = now - self._first.at
        gained = done - self._first.done
        if gained > 0 and elapsed > ESTIMATE_AFTER_SECONDS:
            line += f" · {_time_left(elapsed / gained * (total - done))}"
        self.label.setText(line)
        self._bar.setValue(BAR_STEPS * done // total)
        self._bar.show()

    def rest(self, message: str = "") -> None:
        """Hide the bar, and show only a message."""
        self._first = None
        self._bar.hide()
        self.label.setText(message)


def _time_left(seconds: float) -> str:
    if seconds <= 55:
        fives = max(1, math.ceil(seconds / 5))
        return f"about {5 * fives} s left"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} min left"
    return f"about {seconds / 3600:.1f} h left"
