"""The lapse rate through one sitting, with tired stretches shaded."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from bal_desktop.arrays import Ints
from bal_desktop.gui import theme
from bal_desktop.gui.widgets.chart import Chart
from bal_desktop.study import Sitting
from bal_desktop.text.wording import counted

TIRED_FROM = 0.5
LEGEND = (
    "A lapse is an answer that you would not have given when rested. The rate is not counted but inferred, from how "
    "your answers fit the controls, each other and the model. Tired stretches are shaded."
)


class TimelineChart(Chart):
    """The lapse rate at each answer of a sitting."""

    def __init__(self) -> None:
        super().__init__("Estimated lapse rate through the sitting", large=True, detail_lines=1)
        self.plot.setYRange(0, 0.5, padding=0.08)
        ticks = [(percent / 100, f"{percent}%") for percent in range(0, 51, 10)]
        self.plot.getAxis("left").setTicks([ticks])
        self.detail.setText(LEGEND)
        self.line = self.add_line(theme.ACCENT)
        self.line.setSymbol(None)
        self.stretches: list[pg.LinearRegionItem] = []
        self._batch = self._add_region(theme.TEXT, alpha=22)

    def show_sitting(self, sitting: Sitting | None, batch: int | None) -> None:
        """Plot a sitting, and highlight one of its batches if one is named."""
        while self.stretches:
            self.plot.removeItem(self.stretches.pop())
        self._batch.hide()
        self.show_answers(sitting.answers if sitting else 0)
        if sitting is None or not len(sitting.place):
            self.line.setData([], [])
            self.show_figure("Shown for finished batches that are not discarded.")
            return
        self.line.setData(sitting.place, sitting.lapse_rate)

        tired = sitting.tired >= TIRED_FROM
        edges = np.flatnonzero(np.diff(tired, prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2):
            stretch = self._add_region(theme.WARNING, alpha=50)
            _cover(stretch, sitting.place[start:stop])
            self.stretches.append(stretch)
        answers = counted(sitting.answers, "answer")
        if tired.any():
            self.show_figure(f"Probably given while tired: {tired.sum():,} of {answers}")
        else:
            self.show_figure(f"No tired stretch was found in {answers}")

        in_batch = sitting.place[sitting.batch == batch]
        if len(in_batch):
            _cover(self._batch, in_batch)
            self._batch.show()

    def _add_region(self, colour: str, alpha: int) -> pg.LinearRegionItem:
        shade = QColor(colour)
        shade.setAlpha(alpha)
        region = pg.LinearRegionItem(brush=shade, pen=pg.mkPen(None), movable=False)
        self.plot.addItem(region)
        return region


def _cover(region: pg.LinearRegionItem, places: Ints) -> None:
    region.setRegion((places.min() - 0.5, places.max() + 0.5))
