"""The list of earlier merges, from which one can be discarded or restored."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.gui.widgets.table import Table
from bal_desktop.text.colleagues import NO_MERGES, merge_cells

SIZE = (720, 320)
EXPLANATION = "The answers of a discarded merge stay in the study, and count for nothing until it is restored."


class MergesDialog(QDialog):
    """Shows each merge, with the newest one selected."""

    def __init__(self, model: StudyModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model
        self._colleagues = model.study.colleagues
        self.setWindowTitle("Earlier merges")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(*SIZE)
        self.table = Table(["No.", "Merged", "Folder", "Answers", "State"])
        self.toggle = button("Discard", self._discard_or_restore)
        self.toggle.setAutoDefault(False)
        close = button("Close", self.reject, "primary")
        close.setDefault(True)
        explanation = text(EXPLANATION if self._colleagues.merges else NO_MERGES, "quiet", wrap=True)
        self.setLayout(column(self.table, explanation, row(self.toggle, None, close), margin=16))
        self.table.selectionModel().currentRowChanged.connect(self._show_toggle)
        self._show_merges(selected=len(self._colleagues.merges) - 1)

    def _show_merges(self, selected: int) -> None:
        self.table.show_rows([merge_cells(merge) for merge in self._colleagues.merges])
        self.table.selectRow(selected)
        self._show_toggle()

    def _show_toggle(self) -> None:
        merge = self.table.chosen(self._colleagues.merges)
        self.toggle.setEnabled(merge is not None)
        self.toggle.setText("Restore" if merge and merge.is_discarded else "Discard")

    def _discard_or_restore(self) -> None:
        merge = self.table.chosen(self._colleagues.merges)
        assert merge
        change = self._colleagues.restore if merge.is_discarded else self._colleagues.discard
        self._model.try_action(lambda: change(merge.number))
        self._show_merges(selected=merge.number - 1)
