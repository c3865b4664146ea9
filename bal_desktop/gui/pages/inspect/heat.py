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
SUPPORTS = (253, 231, 37, 255)
OPPOSES = (32, 96, 255, 255)


class HeatViewer(CaseViewer):
    """A viewer that lays a heat map over the central square, which is all that the model sees."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Inspected image")
        self.heat: QImage | None = None
        self._opacity = 0.0

    def show_heat(self, support: Floats | None) -> None:
        """Show a result of `Study.heat_map`, or none."""
        self.heat = None if support is None else _coloured(support)
        self.update()

    def set_opacity(self, opacity: float) -> None:
        """Set how strongly the heat map covers the image, from 0 to 1."""
        self._opacity = opacity
        self.update()

    def paint_over(self, painter: QPainter, image: QRectF) -> None:
        """Paint the heat map over the image, which lies in that rectangle."""
        if self.heat is None or not self._opacity:
            return
        side = min(image.width(), image.height())
        square = QRectF(0, 0, side, side)
        square.moveCenter(image.center())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setOpacity(self._opacity)
        painter.drawImage(square, self.heat)
        painter.drawRect(square)
        painter.restore()


def _coloured(support: Floats) -> QImage:
    full = max(np.abs(support).max(), FULL_AT_LEAST)
    coarse = Image.fromarray((support / full).astype(np.float32))
    smooth = np.asarray(coarse.resize((SIDE, SIDE), Image.Resampling.BICUBIC))
    rgba = np.where(smooth[..., None] > 0, SUPPORTS, OPPOSES).astype(np.uint8)
    rgba[..., 3] = 255 * np.abs(smooth).clip(0, 1)
    return QImage(rgba.tobytes(), SIDE, SIDE, QImage.Format.Format_RGBA8888).copy()
