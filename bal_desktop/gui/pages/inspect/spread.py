"""The model's samples for one image: a row of dots for each class."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from bal_desktop.arrays import Floats
from bal_desktop.gui import theme

ROW_HEIGHT = 19
NAME_WIDTH = 72
FIGURE_WIDTH = 46
JITTER = 4


class Spread(QWidget):
    """Shows how far the samples disagree about each class."""

    def __init__(self, classes: Sequence[str]) -> None:
        super().__init__()
        self._classes = classes
        self.samples_kc = np.empty((0, len(classes)))
        self.setFixedHeight(ROW_HEIGHT * len(classes))
        self.setToolTip("Each dot is one sample of the model, and the bar is their mean. The line runs from 0 to 100%.")

    def show_samples(self, samples_kc: Floats) -> None:
        """Show these samples of the class probabilities."""
        self.samples_kc = samples_kc
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the classes, the most probable first."""
        if not len(self.samples_kc):
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row, index in enumerate(np.argsort(-self.samples_kc.mean(0)).tolist()):
                self._paint_class(painter, index, QRectF(0, row * ROW_HEIGHT, self.width(), ROW_HEIGHT))

    def _paint_class(self, painter: QPainter, index: int, row: QRectF) -> None:
        probs_k = self.samples_kc[:, index]
        middle = row.center().y()
        span = row.width() - NAME_WIDTH - FIGURE_WIDTH
        painter.setPen(QColor(theme.LINE))
        painter.drawLine(QPointF(NAME_WIDTH, middle), QPointF(NAME_WIDTH + span, middle))

        x_k = NAME_WIDTH + span * probs_k
        y_k = middle + np.random.default_rng(0).uniform(-JITTER, JITTER, len(probs_k))
        colour = QColor(theme.class_colour(index))
        colour.setAlphaF(min(1, 0.3 + 3 / len(probs_k)))  # The more dots there are, the fainter each is.
        painter.setPen(QPen(colour, 5, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints([QPointF(x, y) for x, y in zip(x_k, y_k, strict=True)])

        painter.setPen(QPen(QColor(theme.TEXT), 2))
        painter.drawLine(QPointF(x_k.mean(), middle - 7), QPointF(x_k.mean(), middle + 7))
        name = self.fontMetrics().elidedText(self._classes[index], Qt.TextElideMode.ElideRight, NAME_WIDTH - 6)
        painter.drawText(row, Qt.AlignmentFlag.AlignVCenter, name)
        painter.drawText(row, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, f"{probs_k.mean():.0%}")
