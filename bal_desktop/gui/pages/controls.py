"""The Controls page, which adds and retires controls without showing one that may still be asked."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui.app.file_actions import FileActions
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.gui.widgets.case_viewer import CaseViewer
from bal_desktop.gui.widgets.table import Table
from bal_desktop.progress import Progress
from bal_desktop.study import Case, Study
from bal_desktop.text import wording

HIDDEN = "A control's image and diagnosis stay hidden, unless the answers keep contradicting it."
NO_REFERENCES = (
    "This study has no references, so controls measure consistency.\n"
    "Add a table of confirmed diagnoses to measure proficiency."
)


class ControlsPage(QWidget):
    """Lists the references, those that the answers contradict first."""

    def __init__(self, model: StudyModel, files: FileActions) -> None:
        super().__init__()
        self._model = model
        self._study = model.study
        self._cases: list[Case] = []
        self.list = Table(["Reference", "As a control"])
        self.viewer = CaseViewer()
        self.details = text(wrap=True)
        self.add = button("Add or correct from a table…", files.add_references)
        self.retire = button("Retire", self._toggle_retired)

        left = column(self.list, row(self.add, self.retire, None))
        right = column(self.viewer, self.details)
        layout = row(left, right, margin=8)
        layout.setStretchFactor(left, 2)
        layout.setStretchFactor(right, 3)
        self.setLayout(layout)

        self.list.selectionModel().currentRowChanged.connect(self._show_chosen)
        model.revised.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """List the references afresh. One that was open to view before may be a control again by now."""
        self._cases = []
        self.list.show_rows([])
        self.viewer.show_case(None, "")
        self.details.clear()
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self.retire.setEnabled(False)
            chosen_row = max(0, self.list.currentIndex().row())
            self._model.submit(self, _list_references, partial(self._show_list, chosen_row))

    def _show_list(self, chosen_row: int, cases: list[Case]) -> None:
        self._cases = cases
        self.list.show_rows([[case.path.name, _standing(case)] for case in cases])
        self.list.selectRow(chosen_row)
        self._show_chosen()

    def _show_chosen(self) -> None:
        case = self.list.chosen(self._cases)
        self.retire.setEnabled(case is not None and not case.exposed)
        self.retire.setText("Bring back" if case and case.retired else "Retire")
        if case is None or case.blinded:
            self.viewer.show_case(None, HIDDEN if self._cases else NO_REFERENCES)
            self.details.clear()
            return
        classes = self._study.classes
        diagnosis = wording.answer_title(case.reference or "", classes)
        self.viewer.show_case(case, "")
        self.details.setText(f"The table says {diagnosis}. {wording.answers_so_far(case, classes)}")

    def _toggle_retired(self) -> None:
        case = self.list.chosen(self._cases)
        if case:
            self._model.try_action(lambda: self._study.review.retire(case, retired=not case.retired))


def _list_references(study: Study, progress: Progress) -> list[Case]:
    return sorted(study.review.references(), key=lambda case: (not case.contradicted, case.path))


def _standing(case: Case) -> str:
    if case.exposed:
        return "Retired: its class was shown"
    if case.contradicted:
        return "Contradicted, retired" if case.retired else "Contradicted: please check"
    return "Retired" if case.retired else "In use"
