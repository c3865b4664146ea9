"""The table of what one reader said against what another did."""

from collections import defaultdict
from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from bal_desktop.gui import theme
from bal_desktop.gui.widgets.confusion import DARKEST_SHADE
from bal_desktop.study import PairAgreement, SharedCase

LIGHTEST_SHADE = 0.12
NARROWEST_COLUMN = 56
ROW_HEIGHT = 32


class WhoSaidWhat(QTableWidget):
    """The first reader's answers down and the second's across. Only what either of them has said is listed."""

    cases_chosen = Signal(object)
    """Carries the `SharedCase`s of a cell."""

    def __init__(self) -> None:
        super().__init__()
        self.cases: dict[tuple[int, int], list[SharedCase]] = {}
        """By row and column."""
        self.setAccessibleName("Who said what")
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setMinimumSectionSize(NARROWEST_COLUMN)
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        self.cellClicked.connect(self._choose)
        self.cellActivated.connect(self._choose)

    def show_pair(self, pair: PairAgreement, titles: Mapping[str, str]) -> None:
        """Count a pair's cases. `titles` names all that a reader can say, in order."""
        said = {answer for case in pair.shared for answer in (case.first, case.second)}
        answers = [answer for answer in titles if answer in said]
        self.cases = defaultdict(list)
        for case in pair.shared:
            self.cases[answers.index(case.first), answers.index(case.second)].append(case)

        self.clear()
        self.setRowCount(len(answers))
        self.setColumnCount(len(answers))
        self.setVerticalHeaderLabels([titles[answer] for answer in answers])
        self.setHorizontalHeaderLabels(answers)
        most = max(map(len, self.cases.values()))
        for (row, column), cases in self.cases.items():
            shade = QColor(theme.ACCENT if row == column else theme.WARNING)
            shade.setAlphaF(LIGHTEST_SHADE + (DARKEST_SHADE - LIGHTEST_SHADE) * len(cases) / most)
            item = QTableWidgetItem(f"{len(cases):,}")
            item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
            item.setBackground(shade)
            self.setItem(row, column, item)

    def _choose(self, row: int, column: int) -> None:
        if cases := self.cases.get((row, column)):
            self.cases_chosen.emit(cases)
