"""A read-only table of text that stays quick at any length."""

from collections.abc import Sequence
from typing import TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QTableView

Item = TypeVar("Item")
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class _Rows(QAbstractTableModel):
    def __init__(self, header: Sequence[str], parent: QTableView) -> None:
        super().__init__(parent)
        self.header = header
        self.rows: Sequence[Sequence[str]] = []

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.header)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        return self.rows[index.row()][index.column()] if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.header[section] if shown else None


class Table(QTableView):
    def __init__(self, header: Sequence[str]) -> None:
        super().__init__()
        self._model = _Rows(header, self)
        self.setModel(self._model)
        self.setShowGrid(False)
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
        return self._model.rows

    def chosen(self, items: Sequence[Item]) -> Item | None:
        """The one of `items`, which run beside the rows, that is selected."""
        index = self.currentIndex().row()
        return items[index] if index >= 0 else None

    def show_rows(self, rows: Sequence[Sequence[str]]) -> None:
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.endResetModel()
        for column in range(len(self._model.header) - 1):
            self.resizeColumnToContents(column)
            self.setColumnWidth(column, self.columnWidth(column) + 16)
