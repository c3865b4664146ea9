"""The current batch as thumbnails. It is told nothing of roles or classes, so it cannot give them away."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui import theme

GAP = 4
MAX_ITEM_WIDTH = 96
HEIGHT_PER_WIDTH = 0.75
TICK = (QPointF(-6, 0), QPointF(-2, 4), QPointF(6, -5))
"""The mark of an answered image, from its centre."""
FLAG = (QPointF(0, 0), QPointF(-13, 0), QPointF(0, 13))
"""The mark of a flagged image, from its top right corner."""


class StripItem(NamedTuple):
    """What the strip shows of one question."""

    image: QImage | None
    answered: bool
    flagged: bool
    current: bool


class Strip(QWidget):
    """A centred row of thumbnails, each as large as it would be in a full batch of `batch_size`."""

    chosen = Signal(int)
    """Carries the place of the thumbnail that was clicked."""

    def __init__(self, batch_size: int) -> None:
        super().__init__()
        self.setAccessibleName("Current batch")
        self.setToolTip("This batch. Click an answered image to reopen it.")
        self.items: list[StripItem] = []
        self._batch_size = batch_size

    def show_items(self, items: Sequence[StripItem]) -> None:
        """Show these in place of the ones before."""
        self.items = list(items)
        self.update()

    def item_rect(self, place: int) -> QRectF:
        """Return where the thumbnail at that place is drawn."""
        width = self._item_width()
        row_width = len(self.items) * (width + GAP) - GAP
        left = (self.width() - row_width) / 2 + place * (width + GAP)
        return QRectF(left, GAP, width, width * HEIGHT_PER_WIDTH)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Keep the strip as high as its thumbnails."""
        self.setFixedHeight(round(self._item_width() * HEIGHT_PER_WIDTH) + 2 * GAP)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Announce a click on a thumbnail."""
        for place in range(len(self.items)):
            if self.item_rect(place).contains(event.position()):
                self.chosen.emit(place)
                return

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the thumbnails with their marks."""
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing)
            for place, item in enumerate(self.items):
                _paint_item(painter, self.item_rect(place), item)

    def _item_width(self) -> float:
        places = max(self._batch_size, len(self.items))
        fitting = (self.width() - GAP) / places - GAP
        return min(MAX_ITEM_WIDTH, max(1, fitting))


def _paint_item(painter: QPainter, rect: QRectF, item: StripItem) -> None:
    if item.image:
        painter.drawImage(rect, item.image)
    else:
        painter.fillRect(rect, QColor(theme.RAISED))
    if not item.current:
        shade = 150 if item.answered else 50
        painter.fillRect(rect, QColor(0, 0, 0, shade))
    if item.answered:
        painter.setPen(QPen(QColor(theme.TEXT), 2))
        painter.drawPolyline([rect.center() + point for point in TICK])
    if item.flagged:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.WARNING))
        painter.drawPolygon([rect.topRight() + point for point in FLAG])
    if item.current:
        painter.setPen(QPen(QColor(theme.ACCENT), 3))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(rect)
