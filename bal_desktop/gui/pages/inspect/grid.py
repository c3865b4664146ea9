"""A grid of thumbnails. Only what is on screen costs anything, so its size does not matter."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from bal_desktop.arrays import Ints
from bal_desktop.gui import theme
from bal_desktop.gui.image_loader import ImageLoader, Wanted, thumbnail

GAP = 6


class Tile(NamedTuple):
    source: Wanted
    lines: tuple[str, ...]
    badge: str = ""


class Grid(QAbstractScrollArea):
    current_changed = Signal()
    selection_changed = Signal()
    shown = Signal(object)
    """With the images that have just been painted."""

    def __init__(self, tile_of: Callable[[int], Tile], least_width: int = 132, lines: int = 2) -> None:
        super().__init__()
        self.setAccessibleName("Images")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._tile_of, self._least_width, self._lines = tile_of, least_width, lines
        self.images, self._selected = np.empty(0, dtype=np.int64), np.empty(0, dtype=bool)
        self._index = self._anchor = -1
        self._on_top, self._message = 0, ""
        self._loader = ImageLoader(thumbnail, self)
        self._loader.loaded.connect(self.viewport().update, Qt.ConnectionType.QueuedConnection)

    @property
    def current(self) -> int | None:
        return int(self.images[self._index]) if self._index >= 0 else None

    @property
    def selected(self) -> Ints:
        return self.images[self._selected]

    def show_images(self, images: Ints, on_top: int = 0, otherwise: str = "", *, keep_place: bool = False) -> None:
        """The first `on_top` get rows of their own."""
        current, selected = self.current, self.selected
        self.images, self._on_top, self._message = images, on_top, otherwise
        self._selected = np.isin(images, selected) & keep_place
        self._index = self._anchor = int(next(iter(np.flatnonzero(images == current)), -1)) if keep_place else -1
        self._lay_out()
        if not keep_place:
            self.verticalScrollBar().setValue(0)
        self.selection_changed.emit()

    def choose(self, index: int, modifiers: Qt.KeyboardModifier = Qt.KeyboardModifier.NoModifier) -> None:
        if not len(self.images):
            return
        index = min(max(index, 0), len(self.images) - 1)
        if not modifiers & Qt.KeyboardModifier.ControlModifier:
            self._selected[:] = False
        if modifiers & Qt.KeyboardModifier.ShiftModifier and self._anchor >= 0:
            self._selected[min(index, self._anchor) : max(index, self._anchor) + 1] = True
        else:
            self._selected[index], self._anchor = not self._selected[index], index
        self._index, bar, rect = index, self.verticalScrollBar(), self.tile_rect(index)
        bar.setValue(bar.value() + min(rect.top() - GAP, max(0, rect.bottom() + GAP - self.viewport().height())))
        self.viewport().update()
        self.selection_changed.emit()
        self.current_changed.emit()

    def select_all(self) -> None:
        self._selected[:] = True
        self.viewport().update()
        self.selection_changed.emit()

    def tile_rect(self, index: int) -> QRect:
        columns, width, height = self._shape()
        row, column = divmod(index + (-self._on_top % columns if index >= self._on_top else 0), columns)
        return QRect(
            GAP + column * width, GAP + row * height - self.verticalScrollBar().value(), width - GAP, height - GAP
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for index in self._near_view(0):
            if self.tile_rect(index).contains(event.position().toPoint()):
                self.choose(index, event.modifiers())
                return

    def keyPressEvent(self, event: QKeyEvent) -> None:
        columns, key = self._shape()[0], Qt.Key
        steps = {key.Key_Left: -1, key.Key_Right: 1, key.Key_Up: -columns, key.Key_Down: columns}
        steps |= {key.Key_Home: -len(self.images), key.Key_End: len(self.images)}
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self.select_all()
        elif event.key() in steps:
            self.choose(self._index + steps[key(event.key())], event.modifiers())
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        visible = [index for index in self._near_view(0) if self.tile_rect(index).intersects(self.viewport().rect())]
        tiles = {index: self._tile_of(int(self.images[index])) for index in (*visible, *self._near_view(3))}
        self._loader.want([tile.source for tile in tiles.values()])
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(self.viewport().rect(), QColor(theme.SURROUND))
            painter.setPen(QColor(theme.QUIET))
            if not visible:
                painter.drawText(
                    self.viewport().rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self._message
                )
            for index in visible:
                self._paint_tile(painter, index, tiles[index])
        self.shown.emit(self.images[visible])

    def _paint_tile(self, painter: QPainter, index: int, tile: Tile) -> None:
        rect, metrics = self.tile_rect(index), self.fontMetrics()
        painter.fillRect(rect, QColor(theme.ACCENT_DARK if self._selected[index] else theme.WINDOW))
        frame = QRect(rect.left(), rect.top(), rect.width(), rect.width() * 3 // 4)
        if (picture := self._loader.get(tile.source)) and picture.levels:
            painter.drawImage(frame, picture.levels[0])
        for number, line in enumerate(tile.lines):
            painter.setPen(QColor(theme.QUIET if number else theme.TEXT))
            baseline = frame.bottom() + 2 + number * metrics.height() + metrics.ascent()
            painter.drawText(
                rect.left() + 4, baseline, metrics.elidedText(line, Qt.TextElideMode.ElideRight, rect.width() - 6)
            )
        if tile.badge:
            badge = QRect(rect.left(), rect.top(), metrics.horizontalAdvance(tile.badge) + 10, metrics.height() + 2)
            painter.fillRect(badge, QColor(theme.WARNING))
            painter.setPen(QColor(theme.SURROUND))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, tile.badge)
        if self._selected[index]:
            painter.setPen(QPen(QColor(theme.ACCENT), 3 if index == self._index else 1))
            painter.drawRect(rect)

    def _shape(self) -> tuple[int, int, int]:
        """Columns, and a tile's width and height with its gap."""
        room = max(self._least_width, self.viewport().width() - GAP)
        width = room // (columns := room // self._least_width)
        return columns, width, (width - GAP) * 3 // 4 + self._lines * self.fontMetrics().height() + 4 + GAP

    def _near_view(self, rows_beyond: int) -> range:
        (columns, _, height), top = self._shape(), self.verticalScrollBar().value()
        first, last = top // height - 1 - rows_beyond, (top + self.viewport().height()) // height + 1 + rows_beyond
        return range(max(0, first * columns), min(len(self.images), last * columns))

    def _lay_out(self) -> None:
        (columns, _, height), bar = self._shape(), self.verticalScrollBar()
        rows = math.ceil(self._on_top / columns) + math.ceil((len(self.images) - self._on_top) / columns)
        bar.setRange(0, max(0, rows * height + GAP - self.viewport().height()))
        bar.setPageStep(self.viewport().height())
        bar.setSingleStep(height // 4)
        self.viewport().update()
