"""An expert's confusion matrix, with each class's sensitivity and specificity."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from bal_desktop.evaluation import MIN_CASES, Estimate
from bal_desktop.expert.figures import Confusion
from bal_desktop.gui import theme
from bal_desktop.study.classes import full_name
from bal_desktop.study.wording import percent

ROW_HEIGHT, ROWS_SHOWN = 26, 12


class ConfusionTable(QTableWidget):
    def __init__(self, classes: Sequence[str]) -> None:
        super().__init__(len(classes), len(classes) + 2)
        self.setHorizontalHeaderLabels([*classes, "Sensitivity", "Specificity"])
        self.setVerticalHeaderLabels([full_name(name) for name in classes])
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setMinimumSectionSize(44)
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        self.setFixedHeight(ROW_HEIGHT * (min(ROWS_SHOWN, len(classes)) + 1) + 20)

    def show_confusion(self, confusion: Confusion) -> None:
        classes = self.rowCount()
        self.clearContents()
        for reference in range(classes):
            for answer in range(classes) if confusion.counts[reference].any() else ():
                share = confusion.cell(reference, answer)
                assert share
                item = self._put(reference, answer, str(confusion.counts[reference, answer] or ""))
                item.setToolTip(f"{percent(share)} of {share.cases}")
                shade = QColor(theme.ACCENT if answer == reference else theme.WARNING)
                shade.setAlphaF(0.55 * share.value)
                item.setBackground(shade)
            self._put(reference, classes, _figure(confusion.sensitivity(reference)))
            self._put(reference, classes + 1, _figure(confusion.specificity(reference)))

    def _put(self, row: int, column: int, content: str) -> QTableWidgetItem:
        item = QTableWidgetItem(content)
        item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setItem(row, column, item)
        return item


def _figure(estimate: Estimate | None) -> str:
    return f" {percent(estimate)} " if estimate and estimate.cases >= MIN_CASES else " not yet measurable "
