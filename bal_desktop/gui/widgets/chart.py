"""A plot against the count of answers, with its newest figure above and its basis below."""

from collections.abc import Sequence
from html import escape

import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSizePolicy, QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.widgets.basics import column, text
from bal_desktop.study import Estimate
from bal_desktop.text.wording import Measure

DOTS_UP_TO = 25
LEAST_ANSWERS_SHOWN = 40
LEGEND_LOOKS = (("━", theme.ACCENT), ("╍", theme.WARNING))
"""The stroke and the colour of a chart's first line, and of its second."""


class _Plot(pg.PlotWidget):  # type: ignore[misc]
    """A plot that asks only for its least height, so that a page that scrolls keeps room for that and no more."""

    def sizeHint(self) -> QSize:
        """Return the least size."""
        return QSize(0, self.minimumHeight())


class Chart(QWidget):
    """An empty plot with its labels.

    Args:
        title: The heading.
        large: Whether it has a page to itself, or stands small beside something else.
        along: The title of a large chart's horizontal axis.
        detail_lines: How many lines a large chart keeps free for the text below it.
    """

    def __init__(self, title: str, *, large: bool, along: str = "Answers", detail_lines: int = 6) -> None:
        super().__init__()
        self._large = large
        self.title = text(title, "heading" if large else "small-heading")
        self.figure = text(look="figure")
        self.figure.hide()
        self.plot = self._make_plot(large=large)
        self.detail = text(look="quiet" if large else "small", wrap=True)
        self.detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        if large:
            self.plot.setLabel("bottom", along, color=theme.QUIET)
            self.detail.setMinimumHeight((self.fontMetrics().height() + 1) * detail_lines)

        layout = column(self.title, self.figure, self.plot, self.detail, spacing=2 if large else 0)
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        self.show_answers(0)

    def add_line(self, colour: str, *, dashed: bool = False) -> pg.PlotDataItem:
        """Add an empty line, which `set_points` fills."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        pen = pg.mkPen(colour, width=2 * self.devicePixelRatioF(), style=style)
        return self.plot.plot([], [], pen=pen, symbolBrush=colour, symbolPen=None, symbolSize=5, antialias=True)

    def show_figure(self, figure: str) -> None:
        """Write a finding below the title."""
        self.figure.setText(figure)
        self.figure.show()

    def show_legend(self, *lines: Measure) -> None:
        """Name each line in its colour, with any figure. A small chart keeps what they rest on for its tooltip."""
        entries = []
        for line, (stroke, colour) in zip(lines, LEGEND_LOOKS, strict=False):
            value = f" <b>{escape(line.value).replace(' ', '&nbsp;')}</b>" if line.value else ""
            entry = f'<span style="color: {colour}">{stroke}&nbsp;{escape(line.title)}{value}</span>'
            entries.append(f"{entry}<br>{escape(line.basis)}" if self._large else entry)
        one_line_each = self._large or any(line.value for line in lines)
        self.detail.setTextFormat(Qt.TextFormat.RichText)
        self.detail.setText(("<br>" if one_line_each else " &nbsp; ").join(entries))
        self.setToolTip("".join(f"<p><b>{escape(line.title)}.</b> {escape(line.basis)}</p>" for line in lines))

    def show_answers(self, answers: int) -> None:
        """Let the horizontal axis run a little past that many answers."""
        self.plot.setXRange(0, max(LEAST_ANSWERS_SHOWN, answers * 1.03), padding=0)

    def _make_plot(self, *, large: bool) -> pg.PlotWidget:
        plot = _Plot(background=theme.WINDOW, enableMenu=False)
        plot.setAccessibleName(self.title.text())
        plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        plot.setMinimumHeight(150 if large else 48)
        plot.setMouseEnabled(x=False, y=False)
        plot.hideButtons()
        plot.showGrid(y=large, alpha=0.2)  # With a grid, a low plot drops the labels at its ends.
        font = self.font()
        font.setPixelSize(12 if large else 10)
        for side in ("left", "bottom"):
            axis = plot.getAxis(side)
            axis.setPen(theme.LINE)
            axis.setTextPen(theme.QUIET)
            axis.setStyle(tickFont=font, maxTickLevel=0, hideOverlappingLabels=False)
            axis.enableAutoSIPrefix(False)
        plot.getAxis("left").setWidth(44 if large else 36)
        if not large:
            plot.getAxis("bottom").setHeight(14)
        plot.getPlotItem().layout.setContentsMargins(0, 8 if large else 5, 12, 0)
        return plot


class ShareChart(Chart):
    """A plot of shares from 0 to 100%. `band` is its first line."""

    def __init__(self, title: str, *, large: bool) -> None:
        super().__init__(title, large=large)
        self.plot.setYRange(0, 1, padding=0.08)
        step = 25 if large else 100
        ticks = [(share / 100, f"{share}%") for share in range(0, 101, step)]
        self.plot.getAxis("left").setTicks([ticks])
        self.band = Band(self, theme.ACCENT)


class Band:
    """A line in a chart, inside the band of its interval."""

    def __init__(self, chart: Chart, colour: str, *, dashed: bool = False) -> None:
        shade = QColor(colour)
        shade.setAlpha(55)
        self._low = pg.PlotCurveItem()
        self._high = pg.PlotCurveItem()
        chart.plot.addItem(pg.FillBetweenItem(self._low, self._high, brush=shade))
        # A single point has no band, so its interval is a bar.
        self._bar = chart.plot.plot([], [], pen=pg.mkPen(shade, width=10 * chart.devicePixelRatioF()))
        self.line = chart.add_line(colour, dashed=dashed)

    def show_estimates(self, points: Sequence[tuple[int, Estimate]]) -> None:
        """Plot estimates, each at its count of answers."""
        answers = [count for count, _ in points]
        lows = [estimate.low for _, estimate in points]
        highs = [estimate.high for _, estimate in points]
        self._low.setData(answers, lows)
        self._high.setData(answers, highs)
        if len(points) == 1:
            self._bar.setData([answers[0], answers[0]], [lows[0], highs[0]])
        else:
            self._bar.setData([], [])
        set_points(self.line, [(count, estimate.value) for count, estimate in points])


def set_points(line: pg.PlotDataItem, points: Sequence[tuple[int, float]]) -> None:
    """Replace a line's points. They are marked with dots while they are few."""
    symbol = "o" if len(points) <= DOTS_UP_TO else None
    line.setData([x for x, _ in points], [y for _, y in points], symbol=symbol)
