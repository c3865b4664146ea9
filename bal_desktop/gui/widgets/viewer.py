"""One image, with zoom and pan on its original pixels."""

import math
import time

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.image_loader import Picture

MAX_ZOOM = 16.0
ZOOM_STEP = 1.25
SQUARE_PIXELS_FROM = 4.0
"""From here, once past the quick zoom, pixels are drawn as they are: smoothing must not pass for a structure."""


class Viewer(QWidget):
    painted = Signal()
    """A picture has reached the screen for the first time."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 120)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Image to label")
        self.picture = Picture()
        self.message = ""
        self.shown_at: float | None = None
        self._zoom: float | None = None
        self._centre = QPointF()
        self._grip = QPointF()

    def show_picture(self, picture: Picture, message: str = "") -> None:
        self.picture, self.message, self.shown_at = picture, message, None
        self.fit()

    def show_message(self, message: str) -> None:
        self.show_picture(Picture(), message)

    @property
    def zoom(self) -> float:
        """Screen pixels to one of the image's."""
        return self._zoom or self._fitting_zoom()

    def fit(self) -> None:
        self._zoom = None
        self.unsetCursor()
        self.update()

    def zoom_to(self, zoom: float, around: QPointF | None = None) -> None:
        if not self.picture.levels:
            return
        offset = (around - self._middle()) * self.devicePixelRatioF() if around else QPointF()
        held = self._visible_centre() + offset / self.zoom
        self._zoom = min(max(zoom, min(1.0, self._fitting_zoom())), max(MAX_ZOOM, self._fitting_zoom()))
        self._centre = held - offset / self._zoom
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.update()

    def zoom_by(self, steps: float, around: QPointF | None = None) -> None:
        zoom = self.zoom * ZOOM_STEP**steps
        if steps < 0 and zoom <= self._fitting_zoom() <= self.zoom:
            self.fit()
        else:
            self.zoom_to(zoom, around)

    def toggle_zoom(self, around: QPointF | None = None) -> None:
        if self._zoom:
            self.fit()
        else:
            self.zoom_to(max(1.0, 2 * self.zoom), around)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.SURROUND))
            painter.setPen(QColor(theme.QUIET))
            if self.picture.levels:
                self._paint_picture(painter)
            else:
                alignment = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(40, 0, -40, 0), alignment, self.message)
        if self.shown_at is None and (self.picture.levels or self.picture.problem):
            self.shown_at = time.monotonic()
            self.painted.emit()

    def paint_over(self, painter: QPainter, image: QRectF) -> None:
        """For viewers that draw on the image."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(event.angleDelta().y() / 120, event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._zoom:
            moved = (event.position() - self._grip) * self.devicePixelRatioF()
            self._centre, self._grip = self._visible_centre() - moved / self._zoom, event.position()
            self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()
        self.toggle_zoom(event.position())

    def _paint_picture(self, painter: QPainter) -> None:
        levels, zoom, ratio = self.picture.levels, self.zoom, self.devicePixelRatioF()
        # The corner sits on a screen pixel, so that at 100% each pixel is the original's.
        corner = QPointF((self._middle() * ratio - self._visible_centre() * zoom).toPoint())
        target = QRectF(corner / ratio, levels[0].size().toSizeF() * (zoom / ratio))
        exact = self._zoom is not None and (zoom == 1 or zoom >= max(SQUARE_PIXELS_FROM, 2.2 * self._fitting_zoom()))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not exact)
        painter.drawImage(target, levels[min(len(levels) - 1, max(0, int(-math.log2(zoom))))])
        self.paint_over(painter, target)
        if self._zoom:
            badge = QRectF(8, self.height() - 30, 60, 22)
            painter.fillRect(badge, QColor(theme.SURROUND))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, f"{zoom:.0%}")

    def _middle(self) -> QPointF:
        return QPointF(self.width(), self.height()) / 2

    def _fitting_zoom(self) -> float:
        if not self.picture.levels:
            return 1.0
        image = self.picture.levels[0]
        return self.devicePixelRatioF() * min(self.width() / image.width(), self.height() / image.height())

    def _visible_centre(self) -> QPointF:
        """The image point in the middle of the view, kept where no edge is dragged into it."""
        image, half = self.picture.levels[0], self._middle() * self.devicePixelRatioF() / self.zoom

        def kept(wanted: float, margin: float, length: int) -> float:
            return length / 2 if 2 * margin >= length - 0.5 else min(max(wanted, margin), length - margin)

        return QPointF(
            kept(self._centre.x(), half.x(), image.width()), kept(self._centre.y(), half.y(), image.height())
        )
