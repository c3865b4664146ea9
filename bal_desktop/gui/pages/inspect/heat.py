"""An image under the heat map of what drove its prediction."""

import numpy as np
from PIL import Image
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from bal_desktop.arrays import Floats
from bal_desktop.gui.widgets.case_viewer import CaseViewer

SIDE = 112
FULL_AT_LEAST = 0.5
"""In log odds. Smaller effects stay faint, so that noise does not pass for a cause."""
SUPPORTS, OPPOSES = (253, 231, 37, 255), (32, 96, 255, 255)


class HeatViewer(CaseViewer):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Inspected image")
        self.heat: QImage | None = None
        self._strength = 0.0

    def show_heat(self, drops: Floats | None) -> None:
        self.heat = None
        if drops is not None:
            scaled = (drops / max(np.abs(drops).max(), FULL_AT_LEAST)).astype(np.float32)
            smooth = np.asarray(Image.fromarray(scaled).resize((SIDE, SIDE), Image.Resampling.BICUBIC))
            colours = np.where(smooth[..., None] > 0, SUPPORTS, OPPOSES).astype(np.uint8)
            colours[..., 3] = 255 * np.abs(smooth).clip(0, 1)
            self.heat = QImage(colours.tobytes(), SIDE, SIDE, QImage.Format.Format_RGBA8888).copy()
        self.update()

    def set_strength(self, strength: float) -> None:
        self._strength = strength
        self.update()

    def paint_over(self, painter: QPainter, image: QRectF) -> None:
        if self.heat is None or not self._strength:
            return
        square = QRectF(0, 0, *[min(image.width(), image.height())] * 2)
        square.moveCenter(image.center())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setOpacity(self._strength)
        painter.drawImage(square, self.heat)
        painter.drawRect(square)
        painter.restore()
