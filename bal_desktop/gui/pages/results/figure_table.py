"""A table of figures, each with its count beneath it."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from bal_desktop.gui import theme
from bal_desktop.study import full_name
from bal_desktop.text.evaluation import Row

PADDING = 12
TITLE_WIDTH = 300


class FigureTable(QTableWidget):
    """A row for each class or subgroup. It is as high as its rows, so that only the page scrolls."""

    figure_chosen = Signal(str, object)
    """Carries a title and the `Figure`."""

    def __init__(self, header: Sequence[str]) -> None:
        super().__init__(0, len(header))
        self._header = header
        self.rows: Sequence[Row] = []
        self.setAccessibleName(f"Table of {', '.join(header)}")
        self.setHorizontalHeaderLabels(list(header))
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().lineSpacing() + PADDING)
        self.verticalHeader().setFixedWidth(TITLE_WIDTH)
        self.cellClicked.connect(self._choose)
        self.cellActivated.connect(self._choose)

    def show_rows(self, rows: Sequence[Row]) -> None:
        """Replace the figures."""
        self.rows = rows
        self.setRowCount(len(rows))
        self.setVerticalHeaderLabels(["\n".join(_title_parts(row)) for row in rows])
        for line, row in enumerate(rows):
            for place, cell in enumerate(row.cells):
                item = QTableWidgetItem(f"{cell.value}\n{cell.basis}")
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                if cell.figure.estimate is None:
                    item.setForeground(QColor(theme.QUIET))
                self.setItem(line, place, item)
        rows_height = self.verticalHeader().length()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows_height + 2 * self.frameWidth())

    def _choose(self, line: int, place: int) -> None:
        row = self.rows[line]
        title = ", ".join([self._header[place], *_title_parts(row)])
        self.figure_chosen.emit(title, row.cells[place].figure)


def _title_parts(row: Row) -> list[str]:
    return [part for part in (full_name(row.subject), row.subgroup) if part] or ["All cases"]
