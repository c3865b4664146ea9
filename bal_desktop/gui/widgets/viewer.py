"""One image, with zoom and pan on its original pixels."""

import math
import time

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.image_loader import Picture
from bal_desktop.gui.widgets.adjustment import Adjustment

MAX_ZOOM = 16.0
ZOOM_STEP = 1.25
QUICK_ZOOM = 2.0
"""How much larger than the fitted image Space or a double click makes it."""
SQUARE_PIXELS_FROM = 4.0
"""From this zoom, once past the quick zoom, pixels are drawn as they are: smoothing must not pass for a structure."""
WHEEL_NOTCH = 120


class Viewer(QWidget):
    """Shows a picture, at first fitted to the view, or else a message."""

    painted = Signal()
    """A picture, or its problem, has reached the screen for the first time."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 120)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Image to label")
        self.picture = Picture()
        self.message = ""
        self.adjustment = Adjustment()
        self.shown_at: float | None = None
        """When the picture, or its problem, was first painted, by `time.monotonic`."""
        self._zoom: float | None = None
        """None while the image is fitted."""
        self._centre = QPointF()
        """The point of the image that should be in the middle of the view."""
        self._dragged_from = QPointF()

    def show_picture(self, picture: Picture, message: str = "") -> None:
        """Show a picture, fitted to the view. If it has no pixels, show the message instead."""
        self.picture = picture
        self.message = message
        self.shown_at = None
        self.fit()

    def show_message(self, message: str) -> None:
        """Show a message in place of any picture."""
        self.show_picture(Picture(), message)

    def show_another_view(self, picture: Picture) -> None:
        """Show a picture of the same case. That has been on screen since its first picture was."""
        shown_at = self.shown_at
        self.show_picture(picture)
        self.shown_at = shown_at

    def set_adjustment(self, adjustment: Adjustment) -> None:
        """Show every picture from now on rotated or recoloured, and marked as such."""
        if adjustment.turns != self.adjustment.turns:
            self.fit()
        self.adjustment = adjustment
        self.update()

    # Zooming

    @property
    def zoom(self) -> float:
        """The number of screen pixels to one of the image's."""
        return self._zoom or self._fitting_zoom()

    def fit(self) -> None:
        """Show the whole image, as large as the view allows."""
        self._zoom = None
        self.unsetCursor()
        self.update()

    def zoom_to(self, zoom: float, around: QPointF | None = None) -> None:
        """Set the zoom, within its limits. The point `around`, or else the middle of the view, stays where it is."""
        if not self.picture.levels:
            return
        from_middle = (around - self._middle()) * self.devicePixelRatioF() if around else QPointF()
        fixed_point = self._visible_centre() + from_middle / self.zoom
        lowest = min(1.0, self._fitting_zoom())
        highest = max(MAX_ZOOM, self._fitting_zoom())
        self._zoom = min(max(zoom, lowest), highest)
        self._centre = fixed_point - from_middle / self._zoom
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.update()

    def zoom_by(self, steps: float, around: QPointF | None = None) -> None:
        """Zoom in, or with negative steps out. Zooming out stops at the fitted image on its way."""
        zoom = self.zoom * ZOOM_STEP**steps
        if steps < 0 and zoom <= self._fitting_zoom() <= self.zoom:
            self.fit()
        else:
            self.zoom_to(zoom, around)

    def toggle_zoom(self, around: QPointF | None = None) -> None:
        """Zoom into a fitted image, to its original pixels at least, or fit a zoomed one again."""
        if self._zoom:
            self.fit()
        else:
            self.zoom_to(max(1.0, QUICK_ZOOM * self.zoom), around)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom around the pointer."""
        self.zoom_by(event.angleDelta().y() / WHEEL_NOTCH, event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Begin a drag."""
        self._dragged_from = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Pan a zoomed image."""
        if self._zoom:
            moved = (event.position() - self._dragged_from) * self.devicePixelRatioF()
            self._centre = self._visible_centre() - moved / self._zoom
            self._dragged_from = event.position()
            self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Zoom in around the pointer, or fit again."""
        self._dragged_from = event.position()
        self.toggle_zoom(event.position())

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the picture or the message, and note when a picture is first seen."""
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
        """Draw over the image, which covers that rectangle of the widget. Only subclasses draw anything."""

    def _paint_picture(self, painter: QPainter) -> None:
        zoom = self.zoom
        ratio = self.devicePixelRatioF()
        # The corner sits on a screen pixel, so that at 100% each pixel is the original's.
        corner = (self._middle() * ratio - self._visible_centre() * zoom).toPoint()
        target = QRectF(QPointF(corner) / ratio, self._image_size() * (zoom / ratio))
        if self.adjustment.changes_colours:
            self._paint_recoloured(painter, target)
        else:
            self._paint_pixels(painter, target)
        self.paint_over(painter, target)
        if self._zoom:
            badge = QRectF(8, self.height() - 30, 60, 22)
            painter.fillRect(badge, QColor(theme.SURROUND))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, f"{zoom:.0%}")
        if self.adjustment.description:
            self._mark_as_adjusted(painter)

    def _paint_pixels(self, painter: QPainter, target: QRectF) -> None:
        turns = self.adjustment.turns
        upright = QRectF(target.topLeft(), target.size().transposed() if turns % 2 else target.size())
        painter.save()
        if turns:
            painter.translate(target.center())
            painter.rotate(90 * turns)
            upright.moveCenter(QPointF())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not self._shows_square_pixels())
        painter.drawImage(upright, self._level_to_draw())
        painter.restore()

    def _paint_recoloured(self, painter: QPainter, target: QRectF) -> None:
        """Recolour only the pixels on screen, which is as quick for a large photograph as for a small one."""
        layer = QImage(self.size() * self.devicePixelRatioF(), QImage.Format.Format_RGB32)
        layer.setDevicePixelRatio(self.devicePixelRatioF())
        layer.fill(QColor(theme.SURROUND))
        with QPainter(layer) as layer_painter:
            self._paint_pixels(layer_painter, target)
        self.adjustment.recolour(layer)
        painter.save()
        painter.setClipRect(target)
        painter.drawImage(0, 0, layer)
        painter.restore()

    def _mark_as_adjusted(self, painter: QPainter) -> None:
        words = self.adjustment.description
        badge = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(words) + 16, painter.fontMetrics().height() + 8)
        painter.setPen(QPen(QColor(theme.WARNING), 2))
        painter.drawRect(self.rect().adjusted(1, 1, -1, -1))
        painter.fillRect(badge, QColor(theme.WARNING))
        painter.setPen(QColor(theme.SURROUND))
        painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, words)

    def _shows_square_pixels(self) -> bool:
        if self._zoom is None:
            return False
        past_quick_zoom = 1.1 * QUICK_ZOOM * self._fitting_zoom()
        return self._zoom == 1 or self._zoom >= max(SQUARE_PIXELS_FROM, past_quick_zoom)

    def _level_to_draw(self) -> QImage:
        """Return the smallest halving that still has a pixel for each one on screen."""
        halvings = max(0, int(-math.log2(self.zoom)))
        return self.picture.levels[min(halvings, len(self.picture.levels) - 1)]

    # Geometry

    def _middle(self) -> QPointF:
        return QPointF(self.width(), self.height()) / 2

    def _image_size(self) -> QSizeF:
        """Return the picture's size in its own pixels, as it is rotated."""
        size = self.picture.levels[0].size().toSizeF()
        return size.transposed() if self.adjustment.turns % 2 else size

    def _fitting_zoom(self) -> float:
        if not self.picture.levels:
            return 1.0
        image = self._image_size()
        return self.devicePixelRatioF() * min(self.width() / image.width(), self.height() / image.height())

    def _visible_centre(self) -> QPointF:
        """Return the point of the image that is in the middle of the view, where no edge can be dragged."""
        image = self._image_size()
        half_view = self._middle() * self.devicePixelRatioF() / self.zoom
        x = _kept_inside(self._centre.x(), margin=half_view.x(), length=image.width())
        y = _kept_inside(self._centre.y(), margin=half_view.y(), length=image.height())
        return QPointF(x, y)


def _kept_inside(position: float, *, margin: float, length: float) -> float:
    """Keep a position that far from both ends of a length, or in its middle if it is too short for that."""
    if 2 * margin >= length - 0.5:
        return length / 2
    return min(max(position, margin), length - margin)
