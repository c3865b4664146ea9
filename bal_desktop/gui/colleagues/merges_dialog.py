"""The list of earlier merges, from which one can be discarded or restored."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QWidget

from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.gui.widgets.table import Table
from bal_desktop.study import Merge
from bal_desktop.text.colleagues import NO_MERGES, merge_cells

SIZE = (720, 320)
EXPLANATION = "The answers of a discarded merge stay in the study, and count for nothing until it is restored."


class MergesDialog(QDialog):
    """Shows each merge, with the newest one selected."""

    chosen = Signal(object)
    """Carries the merge that is to be discarded, or if it is discarded to be restored."""

    def __init__(self, merges: Sequence[Merge], parent: QWidget) -> None:
        super().__init__(parent)
        self._merges = merges
        self.setWindowTitle("Earlier merges")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(*SIZE)
        self.table = Table(["No.", "Merged", "Folder", "Answers", "State"])
        self.toggle = button("Discard", self.accept)
        self.toggle.setAutoDefault(False)
        close = button("Close", self.reject, "primary")
        close.setDefault(True)
        explanation = text(EXPLANATION if merges else NO_MERGES, "quiet", wrap=True)
        self.setLayout(column(self.table, explanation, row(self.toggle, None, close), margin=16))

        self.table.selectionModel().currentRowChanged.connect(self._show_toggle)
        self.accepted.connect(lambda: self.chosen.emit(self.table.chosen(merges)))
        self.table.show_rows([merge_cells(merge) for merge in merges])
        self.table.selectRow(len(merges) - 1)
        self._show_toggle()

    def _show_toggle(self) -> None:
        merge = self.table.chosen(self._merges)
        self.toggle.setEnabled(merge is not None)
        self.toggle.setText("Restore" if merge and merge.is_discarded else "Discard")
