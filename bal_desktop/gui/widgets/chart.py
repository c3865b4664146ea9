"""A plot against the count of answers, with its newest figure above and its basis below."""

import math
from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSizePolicy, QWidget

from bal_desktop.evaluation import Estimate
from bal_desktop.gui import theme
from bal_desktop.gui.widgets.basics import column, row, text
from bal_desktop.text.wording import percent

DOTS_UP_TO = 25


class Chart(QWidget):
    def __init__(self, title: str, *, large: bool, along: str = "Answers", detail_lines: int = 3) -> None:
        super().__init__()
        self.title, self.figure = text(title, "heading"), text(look="figure")
        self.detail = text(look="quiet" if large else "small", wrap=True)
        self.detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.detail.setMinimumHeight(self.fontMetrics().lineSpacing() * (detail_lines if large else 1))
        self.plot = pg.PlotWidget(background=theme.WINDOW, enableMenu=False)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plot.setMinimumHeight(140 if large else 60)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.showGrid(y=True, alpha=0.2)
        font = self.font()
        font.setPixelSize(12 if large else 10)
        for side in ("left", "bottom"):
            axis = self.plot.getAxis(side)
            axis.setPen(theme.LINE)
            axis.setTextPen(theme.QUIET)
            axis.setStyle(tickFont=font, maxTickLevel=0, hideOverlappingLabels=False)
            axis.enableAutoSIPrefix(False)
        self.plot.getAxis("left").setWidth(42 if large else 36)
        self.plot.getPlotItem().layout.setContentsMargins(0, 8, 12, 0)
        if large:
            self.plot.setLabel("bottom", along, color=theme.QUIET)
        self.figures = row(self.figure)
        heading = (
            column(self.title, row(self.figures, None), spacing=2) if large else row(self.title, None, self.figures)
        )
        layout = column(heading, self.plot, self.detail, spacing=2)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.show_answers(0)

    def add_line(self, colour: str, *, dashed: bool = False) -> pg.PlotDataItem:
        pen = pg.mkPen(
            colour, width=2 * self.devicePixelRatioF(), style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        )
        return self.plot.plot([], [], pen=pen, symbolBrush=colour, symbolPen=None, symbolSize=5, antialias=True)

    def show_answers(self, answers: int) -> None:
        self.plot.setXRange(0, max(40, answers * 1.03), padding=0)


def bits(nats: float) -> float:
    return nats / math.log(2)


def set_points(line: pg.PlotDataItem, points: Sequence[tuple[int, float]]) -> None:
    line.setData([x for x, _ in points], [y for _, y in points], symbol="o" if len(points) <= DOTS_UP_TO else None)


class ShareChart(Chart):
    """A share from 0 to 100%, inside the band of its interval."""

    def __init__(self, title: str, *, large: bool) -> None:
        super().__init__(title, large=large)
        self.plot.setYRange(0, 1, padding=0.08)
        self.plot.getAxis("left").setTicks([[(step / 4, f"{step * 25}%") for step in range(0, 5, 1 if large else 2)]])
        self._low, self._high = pg.PlotCurveItem(), pg.PlotCurveItem()
        shade = QColor(theme.ACCENT)
        shade.setAlpha(55)
        self.plot.addItem(pg.FillBetweenItem(self._low, self._high, brush=shade))
        # A single point has no band.
        self._first_interval = self.plot.plot([], [], pen=pg.mkPen(shade, width=10 * self.devicePixelRatioF()))
        self.line = self.add_line(theme.ACCENT)

    def show_estimates(self, points: Sequence[tuple[int, Estimate]]) -> None:
        answers = [count for count, _ in points]
        self._low.setData(answers, [estimate.low for _, estimate in points])
        self._high.setData(answers, [estimate.high for _, estimate in points])
        self._first_interval.setData(*((answers * 2, list(points[0][1][1:3])) if len(points) == 1 else ([], [])))
        set_points(self.line, [(count, estimate.value) for count, estimate in points])
        self.figure.setText(percent(points[-1][1]) if points else "")
