"""A finished plot, scaled to its place."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

HEIGHT = 330


class FigureView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(HEIGHT)

    def show_figure(self, image: QImage) -> None:
        self.image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image.isNull():
            return
        ratio, smooth = self.devicePixelRatioF(), Qt.TransformationMode.SmoothTransformation
        scaled = self.image.scaled(self.size() * ratio, Qt.AspectRatioMode.KeepAspectRatio, smooth)
        with QPainter(self) as painter:
            width, height = scaled.width() / ratio, scaled.height() / ratio
            painter.drawImage(QRectF((self.width() - width) // 2, 0, width, height), scaled)
