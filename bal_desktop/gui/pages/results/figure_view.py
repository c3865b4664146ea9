"""A finished plot, scaled to its place."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

HEIGHT = 330


class FigureView(QWidget):
    """Shows a rendered plot as large as fits."""

    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(HEIGHT)

    def show_figure(self, image: QImage) -> None:
        """Replace the plot."""
        self.image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the plot in the middle, at the screen's own resolution."""
        if self.image.isNull():
            return
        ratio = self.devicePixelRatioF()
        scaled = self.image.scaled(
            self.size() * ratio, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        )
        width = scaled.width() / ratio
        height = scaled.height() / ratio
        left = (self.width() - width) // 2
        with QPainter(self) as painter:
            painter.drawImage(QRectF(left, 0, width, height), scaled)
