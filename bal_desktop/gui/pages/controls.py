"""Adding and retiring controls, without showing one that may still be asked."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui.app.file_actions import FileActions
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.gui.widgets.case_viewer import CaseViewer
from bal_desktop.gui.widgets.table import Table
from bal_desktop.reports.cases import Case
from bal_desktop.text import wording

HIDDEN = "A control's image and diagnosis stay hidden, unless the answers keep contradicting it."
NO_REFERENCES = (
    "This study has no references, so controls measure consistency.\n"
    "Add a table of confirmed diagnoses to measure proficiency."
)


class ControlsPage(QWidget):
    def __init__(self, live: StudyModel, files: FileActions) -> None:
        super().__init__()
        self._live, self._study = live, live.study
        self._cases: list[Case] = []
        self.list = Table(["Reference", "As a control"])
        self.viewer, self.details = CaseViewer(), text(wrap=True)
        self.add = button("Add or correct from a table…", files.add_references)
        self.retire = button("Retire", self._toggle_retired)
        layout = row(column(self.list, row(self.add, self.retire, None)), column(self.viewer, self.details), margin=8)
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        self.setLayout(layout)
        self.list.selectionModel().currentRowChanged.connect(self._show_case)
        live.revised.connect(self._list_again)

    def showEvent(self, event: QShowEvent) -> None:
        self._list_cases(0)

    def _list_cases(self, chosen: int) -> None:
        self._cases = sorted(self._study.review.references(), key=lambda case: (not case.contradicted, case.path))
        self.list.show_rows([[case.path.name, _standing(case)] for case in self._cases])
        self.list.selectRow(chosen)
        self._show_case()

    def _show_case(self) -> None:
        case, classes = self.list.chosen(self._cases), self._study.classes
        shown = case if case and not case.blinded else None
        self.viewer.show_case(shown, HIDDEN if self._cases else NO_REFERENCES)
        self.details.clear()
        if shown:
            diagnosis = wording.answer_title(shown.reference or "", classes)
            self.details.setText(f"The table says {diagnosis}. {wording.answers_so_far(shown, classes)}")
        self.retire.setEnabled(case is not None and not case.exposed)
        self.retire.setText("Bring back" if case and case.retired else "Retire")

    def _toggle_retired(self) -> None:
        if case := self.list.chosen(self._cases):
            self._live.try_action(lambda: self._study.review.retire(case, not case.retired))

    def _list_again(self) -> None:
        if self.isVisible():
            self._list_cases(max(0, self.list.currentIndex().row()))


def _standing(case: Case) -> str:
    if case.exposed:
        return "Retired: its class was shown"
    if case.contradicted:
        return "Contradicted, retired" if case.retired else "Contradicted: please check"
    return "Retired" if case.retired else "In use"
