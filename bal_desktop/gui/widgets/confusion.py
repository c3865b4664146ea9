"""A confusion matrix, with figures for each class."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from bal_desktop.arrays import Ints
from bal_desktop.core.classes import full_name
from bal_desktop.evaluation import MIN_CASES, Estimate, proportion
from bal_desktop.expert.metrics import Confusion
from bal_desktop.gui import theme
from bal_desktop.text.wording import percent

ROW_HEIGHT, ROWS_SHOWN = 26, 12


class ConfusionTable(QTableWidget):
    def __init__(self, classes: Sequence[str], figures: Sequence[str] = ("Sensitivity", "Specificity")) -> None:
        super().__init__(len(classes), len(classes) + len(figures))
        self.setHorizontalHeaderLabels([*classes, *figures])
        self.setVerticalHeaderLabels([full_name(name) for name in classes])
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setMinimumSectionSize(44)
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        self.setFixedHeight(ROW_HEIGHT * (min(ROWS_SHOWN, len(classes)) + 1) + 20)

    def show_confusion(self, confusion: Confusion) -> None:
        self.show_counts(
            confusion.counts,
            [[confusion.sensitivity(row), confusion.specificity(row)] for row in range(self.rowCount())],
        )

    def show_counts(self, counts: Ints, figures: Sequence[Sequence[Estimate | str | None]]) -> None:
        self.clearContents()
        for true, row in enumerate(counts.tolist()):
            for given, count in enumerate(row) if any(row) else ():
                item = self._put(true, given, str(count or ""))
                item.setToolTip(f"{percent(share := proportion(count, sum(row)))} of {share.cases}")
                shade = QColor(theme.ACCENT if given == true else theme.WARNING)
                shade.setAlphaF(0.55 * share.value)
                item.setBackground(shade)
            for column, figure in enumerate(figures[true], start=len(row)):
                self._put(true, column, figure if isinstance(figure, str) else _figure(figure))

    def _put(self, row: int, column: int, content: str) -> QTableWidgetItem:
        item = QTableWidgetItem(content)
        item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setItem(row, column, item)
        return item


def _figure(estimate: Estimate | None) -> str:
    return f" {percent(estimate)} " if estimate and estimate.cases >= MIN_CASES else " not yet measurable "
