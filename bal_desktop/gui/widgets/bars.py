"""A short list of amounts, each with its name, a bar and its figure."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bal_desktop.gui import theme

GAP = 12
BAR_HEIGHT = 8
LINE_GAP = 6


class Bar(NamedTuple):
    """One line of `Bars`."""

    title: str
    share: float
    """How much of the room its bar fills, from 0 to 1."""
    figure: str


class Bars(QWidget):
    """Draws a line for each bar. Long titles give way first."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.bars: Sequence[Bar] = ()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_bars(self, bars: Sequence[Bar]) -> None:
        """Show these in place of the ones before."""
        self.bars = bars
        self.setAccessibleDescription(". ".join(f"{bar.title}: {bar.figure}" for bar in bars))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        """Ask for the height of all lines."""
        return QSize(0, len(self.bars) * (self.fontMetrics().height() + LINE_GAP))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the titles, the bars and the figures in three columns."""
        metrics = self.fontMetrics()
        line_height = metrics.height() + LINE_GAP
        figure_width = max((metrics.horizontalAdvance(bar.figure) for bar in self.bars), default=0)
        longest_title = max((metrics.horizontalAdvance(bar.title) for bar in self.bars), default=0)
        title_width = min(longest_title + 2, (self.width() - figure_width) * 2 // 3)
        bar_width = self.width() - title_width - figure_width - 2 * GAP
        with QPainter(self) as painter:
            for place, bar in enumerate(self.bars):
                line = QRect(0, place * line_height, self.width(), line_height)
                title = metrics.elidedText(bar.title, Qt.TextElideMode.ElideRight, title_width)
                painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, title)
                painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, bar.figure)
                track = QRect(title_width + GAP, line.center().y() - BAR_HEIGHT // 2 + 1, bar_width, BAR_HEIGHT)
                painter.fillRect(track, QColor(theme.RAISED))
                track.setWidth(round(bar.share * bar_width))
                painter.fillRect(track, QColor(theme.ACCENT))
