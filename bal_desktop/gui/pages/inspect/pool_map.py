"""The pool in two dimensions, where alike images lie together."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.arrays import Bools, Floats
from bal_desktop.gui import theme
from bal_desktop.gui.image_loader import ImageLoader, thumbnail
from bal_desktop.gui.pages.inspect.colouring import Colours
from bal_desktop.gui.widgets.thumbnails import loaded_thumbnail, paint_thumbnail
from bal_desktop.study import View

MARGIN = 12
LEGEND_WIDTH = 96
HOVER_REACH = 10
LEAST_DRAG = 6
PREVIEW_WIDTH = 160
PREVIEW_HEIGHT = 120


class PoolMap(QWidget):
    """A dot for each image. Hovering shows the image, and dragging a box selects those in it."""

    selected = Signal(object)
    """With the images in a dragged box, the one that was clicked, or None after a click on nothing."""
    shown = Signal(object)
    """With the image whose preview is shown."""

    def __init__(self, source_of: Callable[[int], View]) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setMinimumHeight(140)
        self.setAccessibleName("Map of the pool")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._source_of = source_of
        self._places_n2 = np.empty((0, 2))
        self._colours = Colours(np.empty(0, np.uint32), legend=[])
        self._ringed = np.empty(0, bool)
        self._hovered: int | None = None
        self._dots: QImage | None = None
        self._box: QRectF | None = None
        self._loader = ImageLoader(thumbnail, self)
        self._loader.loaded.connect(self.update, Qt.ConnectionType.QueuedConnection)

    def show_points(self, places_n2: Floats, colours: Colours, ringed: Bools) -> None:
        """Show images at places in the unit square, leaving out those at NaN. `ringed` marks the current batch."""
        self._places_n2 = places_n2
        self._colours = colours
        self._ringed = ringed
        self._dots = None
        self.update()

    def clear_box(self) -> None:
        """Remove the box that was dragged."""
        self._box = None
        self.update()

    def points(self) -> Floats:
        """Return each image's place in the widget, as [N, 2]."""
        width = self.width() - 2 * MARGIN - LEGEND_WIDTH
        height = self.height() - 2 * MARGIN
        return np.asarray(MARGIN + self._places_n2 * (width, height))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Drop what was drawn for the old size."""
        self._dots = None
        self._box = None

    def leaveEvent(self, event: QEvent) -> None:
        """Hide the preview."""
        self._hovered = None
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start a box."""
        self._box = QRectF(event.position(), event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Stretch the box, or without one preview the image under the pointer."""
        if event.buttons() and self._box is not None:
            self._hovered = None
            self._box.setBottomRight(event.position())
        else:
            self._hovered = self._image_near(event.position())
        if self._hovered is not None:
            self._loader.want([self._source_of(self._hovered)])
            self.shown.emit([self._hovered])
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Select the images in the box, or after a mere click the one under the pointer."""
        box = QRectF() if self._box is None else self._box.normalized()
        if box.width() + box.height() < LEAST_DRAG:
            self.clear_box()
            self.selected.emit(None if self._hovered is None else np.array([self._hovered]))
            return
        x_n, y_n = self.points().T
        inside = (box.left() <= x_n) & (x_n <= box.right()) & (box.top() <= y_n) & (y_n <= box.bottom())
        self.selected.emit(np.flatnonzero(inside))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the dots, and over them the rings, the legend, the box and the preview."""
        if self._dots is None:
            self._dots = self._draw_dots()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.drawImage(0, 0, self._dots)
            painter.setPen(QPen(QColor(theme.TEXT), 1.5))
            if not len(self._places_n2):
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "The map appears with the model's scores.")
                return
            points_n2 = self.points()
            for x, y in points_n2[self._ringed & ~np.isnan(points_n2[:, 0])]:
                painter.drawEllipse(QPointF(x, y), 5, 5)
            self._paint_legend(painter)
            if self._box is not None:
                painter.setPen(QColor(theme.ACCENT))
                painter.drawRect(self._box.normalized())
            if self._hovered is not None:
                self._paint_preview(painter, self._hovered, beside=points_n2[self._hovered])

    def _image_near(self, position: QPointF) -> int | None:
        distances_n = np.abs(self.points() - (position.x(), position.y())).sum(1)
        if not (distances_n <= HOVER_REACH).any():
            return None
        return int(np.nanargmin(distances_n))

    def _paint_legend(self, painter: QPainter) -> None:
        metrics = self.fontMetrics()
        left = self.width() - LEGEND_WIDTH
        baseline = metrics.height()
        painter.drawEllipse(QPointF(left + 4.5, baseline - 4.5), 4.5, 4.5)
        painter.drawText(left + 14, baseline, "this batch")
        for colour, meaning in self._colours.legend:
            baseline += metrics.height()
            painter.fillRect(left, baseline - 9, 9, 9, QColor(colour))
            elided = metrics.elidedText(meaning, Qt.TextElideMode.ElideRight, LEGEND_WIDTH - 16)
            painter.drawText(left + 14, baseline, elided)

    def _paint_preview(self, painter: QPainter, image: int, beside: Floats) -> None:
        picture = loaded_thumbnail(self._loader, self._source_of(image))
        if picture and not np.isnan(beside[0]):
            left = min(int(beside[0]) + 10, self.width() - PREVIEW_WIDTH)
            top = min(int(beside[1]) + 10, self.height() - PREVIEW_HEIGHT)
            paint_thumbnail(painter, QRectF(left, top, PREVIEW_WIDTH, PREVIEW_HEIGHT), picture)

    def _draw_dots(self) -> QImage:
        """Set the dots as pixels, since drawing 100,000 of them one by one would stall the window."""
        ratio = self.devicePixelRatioF()
        image = QImage(self.size() * ratio, QImage.Format.Format_RGB32)
        image.fill(QColor(theme.SURROUND))
        image.setDevicePixelRatio(ratio)
        pixels = np.frombuffer(memoryview(image.bits()), np.uint32).reshape(image.height(), -1)

        placed = ~np.isnan(self._places_n2[:, 0])
        rgb = self._colours.rgb_n[placed]
        side = round(ratio * _dot_side(len(rgb)))
        lefts, tops = (self.points()[placed] * ratio).astype(int).T - side // 2
        for down, across in np.ndindex(side, side):
            rows = (tops + down).clip(0, image.height() - 1)
            columns = (lefts + across).clip(0, image.width() - 1)
            pixels[rows, columns] = rgb
        return image


def _dot_side(dots: int) -> int:
    if dots < 1000:
        return 5
    return 3 if dots < 20_000 else 2
