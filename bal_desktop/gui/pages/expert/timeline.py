"""The lapse rate through one sitting, with tired stretches shaded."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from bal_desktop.gui import theme
from bal_desktop.gui.widgets.chart import Chart
from bal_desktop.reports.expert import Sitting

TIRED_FROM = 0.5


class TimelineChart(Chart):
    def __init__(self) -> None:
        super().__init__("Lapse rate through the sitting", large=True, detail_lines=1)
        self.plot.setYRange(0, 0.5, padding=0.08)
        self.plot.getAxis("left").setTicks([[(step / 10, f"{step * 10}%") for step in range(6)]])
        self.detail.setText(
            "A lapse is an answer that you would not have given when rested. Tired stretches are shaded."
        )
        self.line = self.add_line(theme.ACCENT)
        self.line.setSymbol(None)
        self.stretches: list[pg.LinearRegionItem] = []
        self._batch = self._region(theme.TEXT, 22)

    def show_sitting(self, sitting: Sitting | None, batch: int | None) -> None:
        while self.stretches:
            self.plot.removeItem(self.stretches.pop())
        self._batch.hide()
        self.show_answers(sitting.answers if sitting else 0)
        if sitting is None or not len(sitting.place):
            self.line.setData([], [])
            self.figure.setText("Shown for finished batches that are not discarded.")
            return
        self.line.setData(sitting.place, sitting.lapse_rate)
        tired = sitting.tired >= TIRED_FROM
        for start, stop in np.flatnonzero(np.diff(tired, prepend=False, append=False)).reshape(-1, 2):
            self.stretches.append(self._region(theme.WARNING, 50))
            self.stretches[-1].setRegion((sitting.place[start] - 0.5, sitting.place[stop - 1] + 0.5))
        if len(places := sitting.place[sitting.batch == batch]):
            self._batch.setRegion((places.min() - 0.5, places.max() + 0.5))
            self._batch.show()
        self.figure.setText(f"Answers probably given while tired: {tired.sum()}" if tired.any() else "No tired stretch")

    def _region(self, colour: str, alpha: int) -> pg.LinearRegionItem:
        shade = QColor(colour)
        shade.setAlpha(alpha)
        region = pg.LinearRegionItem(brush=shade, pen=pg.mkPen(None), movable=False)
        self.plot.addItem(region)
        return region
