"""What is going on behind the window, and how long it will take."""

import math
import time

from PySide6.QtWidgets import QProgressBar, QWidget

from bal_desktop.gui.widgets.basics import row, text
from bal_desktop.progress import Stage

ESTIMATE_AFTER_SECONDS = 2.0


class Activity(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.label = text(look="quiet")
        self.label.setMinimumWidth(1)
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedWidth(120)
        self._since: tuple[Stage, float, int] | None = None
        self.setLayout(row(4, self._bar, self.label, None))
        self.rest()

    def report(self, stage: Stage, done: int, total: int) -> None:
        if not total:
            self.rest(f"{stage}…")
            return
        if self._since is None or self._since[0] != stage or done < self._since[2]:
            self._since = stage, time.monotonic(), done
        elapsed, gained = time.monotonic() - self._since[1], done - self._since[2]
        count = f"{done // 10**6} of {total // 10**6} MB" if stage == Stage.DOWNLOADING else f"{done:,} of {total:,}"
        known = gained > 0 and elapsed > ESTIMATE_AFTER_SECONDS
        self.label.setText(
            f"{stage}: {count}" + (f" · {time_left(elapsed / gained * (total - done))}" if known else "")
        )
        self._bar.setValue(1000 * done // total)
        self._bar.show()

    def rest(self, message: str = "") -> None:
        self._since = None
        self._bar.hide()
        self.label.setText(message)


def time_left(seconds: float) -> str:
    if seconds <= 55:
        return f"about {max(1, math.ceil(seconds / 5)) * 5} s left"
    if seconds < 5400:
        return f"about {max(1, round(seconds / 60))} min left"
    return f"about {seconds / 3600:.1f} h left"
