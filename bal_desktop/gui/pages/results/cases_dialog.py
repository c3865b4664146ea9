"""The outside cases behind one figure, beside the image of the chosen one."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from bal_desktop.gui.widgets.basics import column, splitter, text
from bal_desktop.gui.widgets.case_viewer import CaseViewer
from bal_desktop.gui.widgets.table import Table
from bal_desktop.study import Evaluation, Figure, View, full_name

HEADER = ("Image", "Diagnosis", "The model's label")
UNFAMILIAR = "None: unfamiliar"


class CasesDialog(QDialog):
    """Lists each view of each case, with the model's mistakes first."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("The cases behind a figure")
        self.heading = text(look="heading", wrap=True)
        self.table = Table(HEADER)
        self.viewer = CaseViewer()
        self._files: list[View] = []
        panes = splitter("outside cases", Qt.Orientation.Horizontal, {self.table: 560, self.viewer: 440})
        layout = column(self.heading, panes, margin=12)
        layout.setStretchFactor(panes, 1)
        self.setLayout(layout)
        self.resize(1040, 520)
        self.table.selectionModel().currentRowChanged.connect(self._show_image)

    def show_cases(self, evaluation: Evaluation, title: str, figure: Figure) -> None:
        """Open on the cases of one of an evaluation's figures."""
        outcomes = evaluation.outcomes
        names = {name: full_name(name) for name in outcomes.classes}
        rows = []
        self._files = []
        for number in figure.rows[(~figure.errors).argsort(kind="stable")].tolist():
            case = evaluation.cases[number]
            label = evaluation.label_of(number)
            for view, file in enumerate(case.files):
                verdicts = (names[case.truth], names[label] if label else UNFAMILIAR)
                rows.append((f"    {file.path}", "", "") if view else (file.path, *verdicts))
                self._files.append(View(evaluation.folder / file.path, file.sha256 or ""))
        self.heading.setText(
            f"{title}. Cases: {len(figure.rows):,}. Mistakes, which come first: {figure.errors.sum():,}."
        )
        self.table.show_rows(rows)
        self.table.selectRow(0)
        self._show_image()
        self.show()
        self.raise_()

    def _show_image(self) -> None:
        self.viewer.show_source(self.table.chosen(self._files), "There is no such case.")
