"""Each reader and the model against the references."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui.problems import explain
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import column, text
from bal_desktop.gui.widgets.table import Table
from bal_desktop.progress import Progress
from bal_desktop.study import OnReferences, Study
from bal_desktop.text import readers

LEGEND = (
    "The share that got the confirmed diagnosis, among the references that each reader was asked as controls. The "
    "model is measured on the same ones without having trained on them, except for any that Results withholds."
)
NO_REFERENCES = "This study has no confirmed diagnoses, so it can show agreement, and not who is right."
MEASURING = "Measuring…"
HEIGHT = 130


class ReferencesPanel(QWidget):
    """A row for each reader. The model's figures follow once it has been measured."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self._scores: list[OnReferences] = []
        self.legend = text(look="quiet", wrap=True)
        self.table = Table(["Reader", "Right", "The model"])
        self.table.setMinimumHeight(HEIGHT)
        self.setLayout(column(text("Against the references", "heading"), self.legend, self.table, spacing=4))
        model.revised.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """Score the answers so far."""
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        has_references = self._model.study.has_references
        self.legend.setText(LEGEND if has_references else NO_REFERENCES)
        self.table.setVisible(has_references)
        if has_references:
            self._model.submit(self, lambda study, _: study.on_references(), self._show_readers)

    def _show_readers(self, scores: list[OnReferences]) -> None:
        self._show(scores, instead_of_model=MEASURING)
        if scores:
            self._model.submit(self, _score_with_model, self._show, self._show_problem, uses_model=True)

    def _show_problem(self, error: Exception) -> None:
        self._show(self._scores)
        self.legend.setText(f"{LEGEND} {explain(error)}")

    def _show(self, scores: list[OnReferences], instead_of_model: str = "") -> None:
        self._scores = scores
        share = readers.share_of_cases
        self.table.show_rows([[name, share(own), instead_of_model or share(model)] for name, own, model in scores])


def _score_with_model(study: Study, progress: Progress) -> list[OnReferences]:
    return study.on_references(study.results(progress))
