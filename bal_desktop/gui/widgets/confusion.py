"""A confusion matrix, with figures for each class."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from bal_desktop.arrays import Ints
from bal_desktop.gui import theme
from bal_desktop.study import MIN_CASES, Confusion, Estimate, full_name, proportion
from bal_desktop.text.wording import percent

ROW_HEIGHT = 26
ROWS_SHOWN = 12
DARKEST_SHADE = 0.55


class ConfusionTable(QTableWidget):
    """True classes down and given ones across, followed by a column for each title in `figures`."""

    def __init__(self, classes: Sequence[str], figures: Sequence[str] = ("Sensitivity", "Specificity")) -> None:
        super().__init__(len(classes), len(classes) + len(figures))
        self.setAccessibleName("Confusion matrix")
        self.setTabKeyNavigation(False)
        self.setHorizontalHeaderLabels([*classes, *figures])
        self.setVerticalHeaderLabels([full_name(name) for name in classes])
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setMinimumSectionSize(44)
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        rows_with_header = min(ROWS_SHOWN, len(classes)) + 1
        self.setFixedHeight(ROW_HEIGHT * rows_with_header + 20)

    def show_confusion(self, confusion: Confusion) -> None:
        """Show a reader's answers on controls, with their sensitivity and specificity."""
        figures = [(confusion.sensitivity(row), confusion.specificity(row)) for row in range(self.rowCount())]
        self.show_counts(confusion.counts, figures)

    def show_counts(self, counts: Ints, figures: Sequence[Sequence[Estimate | str | None]]) -> None:
        """Show a matrix of counts, and each class's figures beside its row. None is a figure that cannot be had."""
        self.clearContents()
        for true, row in enumerate(counts.tolist()):
            if any(row):
                self._show_row(true, row)
            for column, figure in enumerate(figures[true], start=len(row)):
                self._put(true, column, _figure_text(figure))

    def _show_row(self, true: int, counts: Sequence[int]) -> None:
        for given, count in enumerate(counts):
            share = proportion(count, sum(counts))
            shade = QColor(theme.ACCENT if given == true else theme.WARNING)
            shade.setAlphaF(DARKEST_SHADE * share.value)
            item = self._put(true, given, str(count) if count else "")
            item.setToolTip(f"{percent(share)} of {share.cases}")
            item.setBackground(shade)

    def _put(self, row: int, column: int, content: str) -> QTableWidgetItem:
        item = QTableWidgetItem(content)
        item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setItem(row, column, item)
        return item


def _figure_text(figure: Estimate | str | None) -> str:
    if isinstance(figure, str):
        return figure
    if figure is None or figure.cases < MIN_CASES:
        return " not yet measurable "
    return f" {percent(figure)} "
