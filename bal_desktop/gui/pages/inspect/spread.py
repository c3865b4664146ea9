"""The samples of one image: a row of dots for each class."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from bal_desktop.arrays import Floats
from bal_desktop.gui import theme

ROW, NAME_WIDTH, FIGURE_WIDTH = 19, 72, 42


class Spread(QWidget):
    def __init__(self, classes: Sequence[str]) -> None:
        super().__init__()
        self._classes, self.samples_kc = classes, np.empty((0, len(classes)))
        self.setFixedHeight(ROW * len(classes))
        self.setToolTip("Each dot is one sample of the model, and the bar is their mean. The line runs from 0 to 100%.")

    def show_samples(self, samples_kc: Floats) -> None:
        self.samples_kc = samples_kc
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.samples_kc):
            return
        means, span = self.samples_kc.mean(0), self.width() - NAME_WIDTH - FIGURE_WIDTH - 4
        jitter = np.random.default_rng(0).uniform(-4, 4, len(self.samples_kc))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row, index in enumerate(np.argsort(-means).tolist()):
                middle, dot = (row + 0.5) * ROW, QColor(theme.class_colour(index))
                painter.setPen(QColor(theme.LINE))
                painter.drawLine(QPointF(NAME_WIDTH, middle), QPointF(NAME_WIDTH + span, middle))
                dot.setAlphaF(min(1, 0.3 + 3 / len(jitter)))
                painter.setPen(QPen(dot, 5, c=Qt.PenCapStyle.RoundCap))
                painter.drawPoints(
                    [
                        QPointF(NAME_WIDTH + span * p, middle + off)
                        for p, off in zip(self.samples_kc[:, index], jitter, strict=True)
                    ]
                )
                painter.setPen(QPen(QColor(theme.TEXT), 2))
                painter.drawLine(QPointF(at := NAME_WIDTH + span * means[index], middle - 7), QPointF(at, middle + 7))
                line, centred = QRectF(0, row * ROW, self.width(), ROW), Qt.AlignmentFlag.AlignVCenter
                painter.drawText(
                    line,
                    centred,
                    self.fontMetrics().elidedText(self._classes[index], Qt.TextElideMode.ElideRight, NAME_WIDTH - 6),
                )
                painter.drawText(line, centred | Qt.AlignmentFlag.AlignRight, f"{means[index]:.0%}")
