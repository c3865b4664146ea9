"""A grid of thumbnails, which stays quick with 100,000 of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QRect, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QRegion, QResizeEvent, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from bal_desktop.arrays import Bools, Ints
from bal_desktop.gui import theme
from bal_desktop.gui.icons import icon
from bal_desktop.gui.image_loader import ImageLoader, thumbnail
from bal_desktop.gui.widgets.table import Index
from bal_desktop.gui.widgets.thumbnails import loaded_thumbnail, paint_thumbnail
from bal_desktop.study import View

GAP = 6
HIDDEN_MARK = 32
LINES_AHEAD = 3
"""Thumbnails are loaded for this many lines of tiles above and below those on screen."""
BLANK = -1
"""What a cell holds in place of an image, where it only fills up a line."""


class GridTile(NamedTuple):
    """What the grid shows of one image."""

    source: View | None
    """None for an image that must not be shown."""
    lines: Sequence[str]
    badge: str = ""


class _CellModel(QStandardItemModel):
    """A row for each cell of the grid.

    Qt's own model counts the rows. A view asks for that count once for each row that it lays out, and a model that
    answered from Python would stall the window for over 100 ms at 100,000 rows.
    """

    def __init__(self, tile_of: Callable[[int], GridTile], parent: QListView) -> None:
        super().__init__(0, 1, parent)
        self._tile_of = tile_of
        self.cells: Ints = np.empty(0, dtype=np.int64)

    def set_cells(self, cells: Ints) -> None:
        """Replace the cells. Each is an image or `BLANK`."""
        self.clear()
        self.cells = cells
        self.setColumnCount(1)
        self.setRowCount(len(cells))
        for row in np.flatnonzero(cells == BLANK).tolist():
            blank = QStandardItem()
            blank.setFlags(Qt.ItemFlag.NoItemFlags)
            self.setItem(row, blank)

    def tile(self, row: int) -> GridTile | None:
        """Return a cell's tile, unless it is blank."""
        image = int(self.cells[row])
        return None if image == BLANK else self._tile_of(image)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        """Give a screen reader the words of a tile."""
        if role != Qt.ItemDataRole.AccessibleTextRole or not index.isValid():
            return None
        tile = self.tile(index.row())
        return " ".join([*tile.lines, tile.badge]) if tile else None


class _TileDelegate(QStyledItemDelegate):
    """Paints a thumbnail with its badge, above its lines of text."""

    def __init__(self, cells: _CellModel, loader: ImageLoader, parent: QListView) -> None:
        super().__init__(parent)
        self._cells = cells
        self._loader = loader
        self._view = parent

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        """Return the size that every tile has."""
        return self._view.gridSize() - QSize(GAP, GAP)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        """Paint one tile."""
        tile = self._cells.tile(index.row())
        if tile is None:
            return
        rect = option.rect
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.fillRect(rect, QColor(theme.ACCENT_DARK if selected else theme.WINDOW))

        frame = QRect(rect.left(), rect.top(), rect.width(), _picture_height(rect.width()))
        self._paint_picture(painter, tile.source, frame)
        _paint_lines(painter, tile.lines, below=frame)
        if tile.badge:
            _paint_badge(painter, tile.badge, within=frame)

        if selected:
            width = 3 if index == self._view.currentIndex() else 1
            painter.setPen(QPen(QColor(theme.ACCENT), width))
            painter.drawRect(rect.adjusted(1, 1, -2, -2))
        painter.restore()

    def _paint_picture(self, painter: QPainter, source: View | None, frame: QRect) -> None:
        paint_thumbnail(painter, QRectF(frame), loaded_thumbnail(self._loader, source) if source else None)
        if source is None:
            mark = QRect(0, 0, HIDDEN_MARK, HIDDEN_MARK)
            mark.moveCenter(frame.center())
            icon("hidden", theme.DISABLED).paint(painter, mark)


class Grid(QListView):
    """Images as tiles that fill its width. `tile_of` is asked only about those on or near the screen."""

    image_chosen = Signal(int)
    selection_changed = Signal()
    shown = Signal(object)
    """With the images that have just been painted."""

    def __init__(self, tile_of: Callable[[int], GridTile], *, least_width: int = 132, text_lines: int = 2) -> None:
        super().__init__()
        self.images: Ints = np.empty(0, dtype=np.int64)
        self._least_width = least_width
        self._text_lines = text_lines
        self._columns = 1
        self._leading = 0
        self._message = ""
        self._loader = ImageLoader(thumbnail, self)
        self._loader.loaded.connect(self.viewport().update, Qt.ConnectionType.QueuedConnection)
        self._model = _CellModel(tile_of, self)
        self.setModel(self._model)
        self.setItemDelegate(_TileDelegate(self._model, self._loader, self))

        self.setAccessibleName("Images")
        self.setStyleSheet("QListView { border: none; }")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setViewportMargins(GAP // 2, GAP, 0, 0)
        self._fit_tiles()
        self.selectionModel().selectionChanged.connect(self._announce_selection)

    @property
    def current(self) -> int | None:
        """The image that has the cursor."""
        row = self.currentIndex().row()
        return int(self._model.cells[row]) if row >= 0 else None

    @property
    def selected(self) -> Ints:
        """The selected images, in the grid's order."""
        cells = self._model.cells
        marked = np.zeros(len(cells), dtype=bool)
        selection = self.selectionModel().selection()
        for number in range(selection.count()):
            span = selection.at(number)
            marked[span.top() : span.bottom() + 1] = True
        return np.asarray(cells[marked & (cells != BLANK)])

    def show_images(self, images: Ints, *, leading: int = 0, otherwise: str = "", keep_place: bool = False) -> None:
        """Show other images.

        Args:
            images: Their numbers, in order.
            leading: How many of the first get lines of their own.
            otherwise: What to say if there are none.
            keep_place: Keep the scroll position, and the cursor and the selection on the images that stay.
        """
        self.images = images
        self._leading = leading
        self._message = otherwise
        self._fill(keep_place=keep_place)
        self.selection_changed.emit()

    def choose(self, place: int) -> None:
        """Choose the image at that place in `images`, as a click does."""
        self.selectionModel().setCurrentIndex(self._index_at(place), QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def tile_rect(self, place: int) -> QRect:
        """Return where the image at that place in `images` lies in the viewport."""
        return self.visualRect(self._index_at(place))

    def keyboardSearch(self, search: str) -> None:
        """Ignore typed letters, for which Qt would read every tile."""

    def visualRegionForSelection(self, selection: QItemSelection) -> QRegion:
        """Repaint the whole view when the selection changes, which is quicker than placing every selected tile."""
        return QRegion(self.viewport().rect())

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the tiles to the new width."""
        earlier_columns = self._columns
        self._fit_tiles()
        super().resizeEvent(event)
        if self._leading and self._columns != earlier_columns:
            self._fill(keep_place=True)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the tiles, ask for their thumbnails, and tell which images are on screen."""
        if not len(self.images):
            self._paint_message()
            return
        screen = self.viewport().rect()
        visible = [row for row in self._rows_near(0) if self.visualRect(self._model.index(row, 0)).intersects(screen)]
        tiles = [self._model.tile(row) for row in (*visible, *self._rows_near(LINES_AHEAD))]
        self._loader.want([tile.source for tile in tiles if tile and tile.source])
        super().paintEvent(event)
        cells = self._model.cells[visible]
        self.shown.emit(cells[cells != BLANK])

    def _paint_message(self) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setPen(QColor(theme.QUIET))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.viewport().rect(), flags, self._message)

    def _announce_selection(self) -> None:
        # The cursor alone is no choice: Qt puts it on the first tile whenever the grid gets the focus.
        self.selection_changed.emit()
        if self.selectionModel().isSelected(self.currentIndex()):
            self.image_chosen.emit(self.current)

    def _fit_tiles(self) -> None:
        # Qt leaves room for the scroll bar even while there is none.
        scroll_bar = self.style().pixelMetric(QStyle.PixelMetric.PM_ScrollBarExtent, None, self.verticalScrollBar())
        room = max(self._least_width, self.maximumViewportSize().width() - scroll_bar - GAP // 2)
        self._columns = room // self._least_width
        width = room // self._columns
        text_height = self._text_lines * self.fontMetrics().height() + 4
        height = _picture_height(width - GAP) + text_height + GAP
        self.setGridSize(QSize(width, height))
        self.verticalScrollBar().setSingleStep(height // 4)

    def _fill(self, *, keep_place: bool) -> None:
        current = self.current
        selected = self.selected
        scrolled_to = self.verticalScrollBar().value()
        blanks = np.full(-self._leading % self._columns, BLANK)
        cells = np.insert(self.images, self._leading, blanks)

        with QSignalBlocker(self):
            self._model.set_cells(cells)
            if keep_place:
                self._restore_selection(np.isin(cells, selected), current)
            self.executeDelayedItemsLayout()
        self.verticalScrollBar().setValue(scrolled_to if keep_place else 0)

    def _restore_selection(self, marked: Bools, current: int | None) -> None:
        selection = QItemSelection()
        edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2).tolist():
            selection.select(self._model.index(start, 0), self._model.index(stop - 1, 0))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)
        for row in np.flatnonzero(self._model.cells == current).tolist():
            self.selectionModel().setCurrentIndex(self._model.index(row, 0), QItemSelectionModel.SelectionFlag.NoUpdate)

    def _index_at(self, place: int) -> Index:
        rows = np.flatnonzero(self._model.cells != BLANK)
        return self._model.index(int(rows[place]), 0)

    def _rows_near(self, lines_beyond: int) -> range:
        """Return the model's rows in the lines that touch the screen, and in that many more on each side."""
        line_height = self.gridSize().height()
        top = self.verticalScrollBar().value()
        first_line = top // line_height - lines_beyond
        last_line = (top + self.viewport().height()) // line_height + lines_beyond
        return range(max(0, first_line * self._columns), min(len(self._model.cells), (last_line + 1) * self._columns))


def _picture_height(width: int) -> int:
    return width * 3 // 4


def _paint_lines(painter: QPainter, lines: Sequence[str], below: QRect) -> None:
    metrics = painter.fontMetrics()
    baseline = below.bottom() + 2 + metrics.ascent()
    for number, line in enumerate(lines):
        painter.setPen(QColor(theme.TEXT if number == 0 else theme.QUIET))
        elided = metrics.elidedText(line, Qt.TextElideMode.ElideRight, below.width() - 6)
        painter.drawText(below.left() + 4, baseline + number * metrics.height(), elided)


def _paint_badge(painter: QPainter, badge: str, within: QRect) -> None:
    metrics = painter.fontMetrics()
    rect = QRect(within.left(), within.top(), metrics.horizontalAdvance(badge) + 10, metrics.height() + 2)
    painter.fillRect(rect, QColor(theme.WARNING))
    painter.setPen(QColor(theme.SURROUND))
    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, badge)
