"""The line icons in the resources folder, in any colour."""

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from bal_desktop.assets import asset

SIZES = (16, 18, 24, 27, 32, 36, 48, 72, 96)
"""The sizes in use, at 100%, 150% and 200%."""


@cache
def icon(name: str, colour: str) -> QIcon:
    """Return the icon in `resources/icon-NAME.svg`, drawn in a colour such as `theme.TEXT`."""
    drawing = asset(f"icon-{name}.svg").read_text("utf-8").replace("currentColor", colour)
    renderer = QSvgRenderer(drawing.encode())
    result = QIcon()
    for size in SIZES:
        pixmap = QPixmap(size, size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            renderer.render(painter)
        result.addPixmap(pixmap)
    return result
