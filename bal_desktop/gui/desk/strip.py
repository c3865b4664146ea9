"""A row of cases as thumbnails. It is told nothing of roles, so it cannot give them away."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.widgets.thumbnails import paint_outline, paint_thumbnail

HEIGHT = 48
GAP = 3
WIDEST = 64
NARROWEST = 26
CAPTION_PIXELS = 10
FLAG = (QPointF(0, 0), QPointF(-13, 0), QPointF(0, 13))
"""The mark of a flagged case, from its top right corner."""


class StripItem(NamedTuple):
    """What the strip shows of one case."""

    image: QImage | None
    caption: str
    """A short name of its answer, if it has one."""
    tip: str
    flagged: bool
    current: bool


class Strip(QWidget):
    """Shows as many items around the current one as fit, each as wide as one of `usual_count` would be."""

    chosen = Signal(int)
    """Carries the place of the thumbnail that was clicked."""

    def __init__(self, name: str, usual_count: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFixedHeight(HEIGHT)
        self.items: list[StripItem] = []
        self._usual_count = usual_count

    def show_items(self, items: Sequence[StripItem]) -> None:
        """Show these in place of the ones before."""
        before = self.items
        first_rect = self.item_rect(0)
        self.items = list(items)
        if len(items) != len(before) or self.item_rect(0) != first_rect:
            self.update()
            return
        # An answer changes two of them, and painting all would delay the next image.
        for place, (old, new) in enumerate(zip(before, items, strict=True)):
            if old.image is not new.image or old[1:] != new[1:]:
                self.update(self.item_rect(place).toAlignedRect().adjusted(-GAP, 0, GAP, 0))

    def item_rect(self, place: int) -> QRectF:
        """Return where the thumbnail at that place is drawn. It lies outside the strip if there is no room for it."""
        pitch = min(max(self.width() / max(self._usual_count, len(self.items)), NARROWEST + GAP), WIDEST + GAP)
        fitting = max(1, round(self.width() / pitch))
        current = next((index for index, item in enumerate(self.items) if item.current), 0)
        # A long row turns like pages, so that a click seldom moves it.
        first = current // fitting * fitting
        return QRectF((place - first) * pitch, 0, pitch - GAP, HEIGHT)

    def event(self, event: QEvent) -> bool:
        """Name the answer under the pointer in full."""
        if isinstance(event, QHelpEvent):
            place = self._place_at(QPointF(event.pos()))
            tip = "" if place is None else self.items[place].tip
            QToolTip.showText(event.globalPos(), f"<p>{escape(tip)}</p>" if tip else "", self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Announce a click on a thumbnail."""
        place = self._place_at(event.position())
        if place is not None:
            self.chosen.emit(place)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the thumbnails with their marks."""
        with QPainter(self) as painter:
            font = painter.font()
            font.setPixelSize(CAPTION_PIXELS)
            font.setBold(True)
            painter.setFont(font)
            first = self.item_rect(0)
            pitch = first.width() + GAP
            start = int((event.rect().left() - first.left() - GAP) // pitch)
            stop = int((event.rect().right() - first.left() + GAP) // pitch) + 1
            for place in range(max(0, start), min(stop, len(self.items))):
                _paint_item(painter, first.translated(place * pitch, 0), self.items[place])

    def _place_at(self, point: QPointF) -> int | None:
        first = self.item_rect(0)
        place = int((point.x() - first.left()) // (first.width() + GAP))
        return place if 0 <= place < len(self.items) else None


def _paint_item(painter: QPainter, rect: QRectF, item: StripItem) -> None:
    caption_height = CAPTION_PIXELS + 3
    frame = rect.adjusted(0, 0, 0, -caption_height)
    paint_thumbnail(painter, frame, item.image)
    if not item.current:
        painter.fillRect(frame, QColor(0, 0, 0, 120 if item.caption else 40))
    if item.caption:
        caption = painter.fontMetrics().elidedText(item.caption, Qt.TextElideMode.ElideRight, int(rect.width()) + GAP)
        painter.setPen(QColor(theme.TEXT))
        painter.drawText(rect.adjusted(-GAP, frame.height(), GAP, 0), Qt.AlignmentFlag.AlignCenter, caption)
    if item.flagged:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.WARNING))
        painter.drawPolygon([frame.topRight() + point for point in FLAG])
    if item.current:
        paint_outline(painter, frame)
