"""A read-only table of text that stays quick at any length."""

from collections.abc import Sequence
from typing import TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QTableView

Item = TypeVar("Item")
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class _Rows(QAbstractTableModel):
    """Rows of text under a header."""

    def __init__(self, header: Sequence[str], parent: QTableView) -> None:
        super().__init__(parent)
        self.header = header
        self.rows: Sequence[Sequence[str]] = []

    def set_rows(self, rows: Sequence[Sequence[str]]) -> None:
        """Replace the rows."""
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        """Return the number of rows."""
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        """Return the number of columns."""
        return len(self.header)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        """Return a cell's text."""
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return self.rows[index.row()][index.column()]

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        """Return a column's title."""
        if role != Qt.ItemDataRole.DisplayRole or orientation != Qt.Orientation.Horizontal:
            return None
        return self.header[section]


class Table(QTableView):
    """Rows of text, of which one can be selected."""

    def __init__(self, header: Sequence[str]) -> None:
        super().__init__()
        self._model = _Rows(header, self)
        self.setModel(self._model)
        self.setAccessibleName(f"Table of {', '.join(header)}")
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.horizontalHeader().setHighlightSections(False)
        self.setWordWrap(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.horizontalHeader().setResizeContentsPrecision(50)

    @property
    def rows(self) -> Sequence[Sequence[str]]:
        """The text that is shown."""
        return self._model.rows

    def chosen(self, items: Sequence[Item]) -> Item | None:
        """Return the item of the selected row, given an item for each row."""
        index = self.currentIndex().row()
        return items[index] if index >= 0 else None

    def show_rows(self, rows: Sequence[Sequence[str]]) -> None:
        """Replace the rows, and fit the columns to them."""
        self._model.set_rows(rows)
        for column in range(len(self._model.header) - 1):
            self.resizeColumnToContents(column)
            self.setColumnWidth(column, self.columnWidth(column) + 16)
