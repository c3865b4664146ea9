"""The pool in two dimensions: alike images lie together."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.arrays import Bools, Floats
from bal_desktop.gui import theme
from bal_desktop.gui.image_loader import ImageLoader, Wanted, thumbnail

MARGIN, LEGEND_WIDTH, HOVER_REACH = 12, 96, 10
PREVIEW = (160, 120)


class PoolMap(QWidget):
    selected = Signal(object)
    """With the images in a dragged box, or None."""
    shown = Signal(object)

    def __init__(self, source_of: Callable[[int], Wanted]) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setMinimumHeight(140)
        self.setAccessibleName("Map of the pool")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._source_of, self.hovered = source_of, -1
        self._place_n2, self._colour_n, self._marked = np.empty((0, 2)), np.empty(0, np.uint32), np.empty(0, bool)
        self._legend: Sequence[tuple[str, str]] = ()
        self._dots: QImage | None = None
        self._box: QRectF | None = None
        self._loader = ImageLoader(thumbnail, self)
        self._loader.loaded.connect(self.update, Qt.ConnectionType.QueuedConnection)

    def show_points(
        self, place_n2: Floats, colour_n: NDArray[np.uint32], marked: Bools, legend: Sequence[tuple[str, str]]
    ) -> None:
        """Places lie in the unit square, or are NaN. The legend has colours and their meanings."""
        self._place_n2, self._colour_n, self._marked, self._legend, self._dots = (
            place_n2,
            colour_n,
            marked,
            legend,
            None,
        )
        self.update()

    def clear_box(self) -> None:
        self._box = None
        self.update()

    def points(self) -> Floats:
        return np.asarray(
            MARGIN + self._place_n2 * [self.width() - 2 * MARGIN - LEGEND_WIDTH, self.height() - 2 * MARGIN]
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._dots = self._box = None

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered = -1
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._box = QRectF(event.position(), event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.hovered = -1
        if event.buttons() and self._box is not None:
            self._box.setBottomRight(event.position())
        elif len(self._place_n2):
            gaps = np.nan_to_num(
                np.abs(self.points() - (event.position().x(), event.position().y())).sum(1), nan=np.inf
            )
            if gaps.min() <= HOVER_REACH:
                self.hovered = int(gaps.argmin())
                self._loader.want([self._source_of(self.hovered)])
                self.shown.emit([self.hovered])
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        box, points = (self._box or QRectF()).normalized(), self.points()
        if box.width() + box.height() < 6:
            self.clear_box()
            self.selected.emit(np.array([self.hovered]) if self.hovered >= 0 else None)
        else:
            self.selected.emit(
                np.flatnonzero(((points >= (box.left(), box.top())) & (points <= (box.right(), box.bottom()))).all(1))
            )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._dots = self._dots or self._drawn_dots()
            painter.drawImage(0, 0, self._dots)
            painter.setPen(QPen(QColor(theme.TEXT), 1.5))
            if not len(self._place_n2):
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "The map appears with the model's scores.")
                return
            points = self.points()
            for x, y in points[self._marked & ~np.isnan(points[:, 0])]:
                painter.drawEllipse(QPointF(x, y), 5, 5)
            self._paint_legend(painter)
            if self._box is not None:
                painter.setPen(QColor(theme.ACCENT))
                painter.drawRect(self._box.normalized())
            if self.hovered >= 0 and (picture := self._loader.get(self._source_of(self.hovered))) and picture.levels:
                x, y = np.minimum(points[self.hovered] + 10, np.subtract((self.width(), self.height()), PREVIEW))
                painter.drawImage(QRect(int(x), int(y), *PREVIEW), picture.levels[0])

    def _paint_legend(self, painter: QPainter) -> None:
        step, left = self.fontMetrics().height(), self.width() - LEGEND_WIDTH
        for row, (colour, meaning) in enumerate([("", "this batch"), *self._legend], start=1):
            if colour:
                painter.fillRect(left, row * step - 9, 9, 9, QColor(colour))
            else:
                painter.drawEllipse(QPointF(left + 4.5, row * step - 4.5), 4.5, 4.5)
            painter.drawText(
                left + 14,
                row * step,
                self.fontMetrics().elidedText(meaning, Qt.TextElideMode.ElideRight, LEGEND_WIDTH - 16),
            )

    def _drawn_dots(self) -> QImage:
        """Set as pixels, since drawing 100,000 dots one by one would stall the window."""
        ratio = self.devicePixelRatioF()
        image = QImage(self.size() * ratio, QImage.Format.Format_RGB32)
        image.fill(QColor(theme.SURROUND))
        image.setDevicePixelRatio(ratio)
        pixels = np.frombuffer(memoryview(image.bits()), np.uint32).reshape(image.height(), -1)
        known = ~np.isnan(self._place_n2[:, 0])
        (x, y), size = (
            (self.points()[known] * ratio).astype(int).T,
            round(ratio * (5 if known.sum() < 1000 else 3 if known.sum() < 20_000 else 2)),
        )
        for down, across in np.ndindex(size, size):
            pixels[
                (y + down - size // 2).clip(0, image.height() - 1), (x + across - size // 2).clip(0, image.width() - 1)
            ] = self._colour_n[known]
        return image
