"""Drawing a thumbnail whole, whatever its shape."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from bal_desktop.gui import theme
from bal_desktop.gui.image_loader import ImageLoader
from bal_desktop.study import View

HEIGHT_PER_WIDTH = 0.75


def loaded_thumbnail(loader: ImageLoader, view: View) -> QImage | None:
    """Return a wanted thumbnail, once it is there."""
    picture = loader.get(view)
    return picture.levels[0] if picture and picture.levels else None


def paint_thumbnail(painter: QPainter, frame: QRectF, image: QImage | None) -> None:
    """Draw an image as large as fits in a frame, or an empty frame without one."""
    painter.fillRect(frame, QColor(theme.SURROUND if image else theme.RAISED))
    if image:
        target = QRectF(
            frame.topLeft(), image.size().toSizeF().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio)
        )
        target.moveCenter(frame.center())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(target, image)


def paint_outline(painter: QPainter, frame: QRectF) -> None:
    """Mark a thumbnail as the one that is shown large."""
    painter.setPen(QPen(QColor(theme.ACCENT), 2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(frame.adjusted(1, 1, -1, -1))
