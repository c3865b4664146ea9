"""The current batch as thumbnails. It is told nothing of roles or answers, so it cannot give them away."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui import theme

GAP = 4
MAX_TILE_WIDTH = 96


class Tile(NamedTuple):
    image: QImage | None
    answered: bool
    flagged: bool
    current: bool


class Strip(QWidget):
    chosen = Signal(int)

    def __init__(self, places: int) -> None:
        super().__init__()
        self.setAccessibleName("Current batch")
        self.setToolTip("This batch. Click an answered image to reopen it.")
        self.tiles: list[Tile] = []
        self._places = places

    def show_tiles(self, tiles: Sequence[Tile]) -> None:
        self.tiles = list(tiles)
        self.update()

    def tile_rect(self, index: int) -> QRectF:
        width = self._tile_width()
        left = (self.width() - len(self.tiles) * (width + GAP) + GAP) / 2
        return QRectF(left + index * (width + GAP), GAP, width, width * 0.75)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setFixedHeight(round(self._tile_width() * 0.75) + 2 * GAP)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for index in range(len(self.tiles)):
            if self.tile_rect(index).contains(event.position()):
                self.chosen.emit(index)
                return

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing)
            for index, tile in enumerate(self.tiles):
                _paint_tile(painter, self.tile_rect(index), tile)

    def _tile_width(self) -> float:
        return min(MAX_TILE_WIDTH, max(1, (self.width() - GAP) / max(self._places, len(self.tiles)) - GAP))


def _paint_tile(painter: QPainter, rect: QRectF, tile: Tile) -> None:
    if tile.image:
        painter.drawImage(rect, tile.image)
    else:
        painter.fillRect(rect, QColor(theme.RAISED))
    if not tile.current:
        painter.fillRect(rect, QColor(0, 0, 0, 150 if tile.answered else 50))
    if tile.answered:
        painter.setPen(QPen(QColor(theme.TEXT), 2))
        painter.drawPolyline([rect.center() + QPointF(x, y) for x, y in ((-6, 0), (-2, 4), (6, -5))])
    if tile.flagged:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.WARNING))
        painter.drawPolygon([rect.topRight() + QPointF(x, y) for x, y in ((0, 0), (-13, 0), (0, 13))])
    if tile.current:
        painter.setPen(QPen(QColor(theme.ACCENT), 3))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(rect)
