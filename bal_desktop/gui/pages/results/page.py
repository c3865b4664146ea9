"""How the model does on the cases that measure it."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QImage, QShowEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.app.file_actions import FileActions
from bal_desktop.gui.pages.results.decision_form import DecisionForm
from bal_desktop.gui.pages.results.figure_view import FigureView
from bal_desktop.gui.problems import explain
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, holding, row, scrolling, text
from bal_desktop.gui.widgets.confusion import ConfusionTable
from bal_desktop.progress import Progress
from bal_desktop.study import Study
from bal_desktop.text import wording

if TYPE_CHECKING:
    from bal_desktop.training.results import Results

PLOT_DPI = 200


class ResultsPage(QWidget):
    cases_chosen = Signal(object, int)
    """The images of a cell, and how many of them are controls that showing them would retire."""

    def __init__(self, live: StudyModel, files: FileActions) -> None:
        super().__init__()
        self._live, self._study = live, live.study
        self.results: Results | None = None
        self.headline, self.basis = text(look="heading", wrap=True), text(look="quiet", wrap=True)
        self.table = ConfusionTable(self._study.classes, ("Cases", "Sensitivity", "Specificity", "AUC"))
        self.roc, self.reliability, self.form = FigureView(), FigureView(), DecisionForm(live)
        key = text(
            "True classes run down, and predicted ones across. Click a count to see its images.", "small", wrap=True
        )
        self._figures = holding(column(self.table, key, row(self.roc, self.reliability)))
        self._figures.hide()
        self.exports = {
            kind: button(title, lambda kind=kind: files.export(kind))  # type: ignore[misc]
            for kind, title in (
                ("report", "Write the report…"),
                ("plots", "Save the plots…"),
                ("model", "Export the model…"),
            )
        }
        top = row(self.headline, *self.exports.values())
        top.setStretch(0, 1)
        self.setLayout(column(scrolling(column(top, self.basis, self.form, self._figures, None, margin=12))))
        self.table.cellClicked.connect(self._show_cell)
        live.revised.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        self.headline.setText("Measuring the model…")
        self._figures.setEnabled(False)

        def measure(study: Study, progress: Progress) -> tuple["Results", list[QImage]]:
            from bal_desktop.exports.description import case_plots
            from bal_desktop.figures.style import recolour, rendered

            results = study.results(progress)
            plots = (recolour(plot, theme.WINDOW, theme.TEXT) for plot in case_plots(results).values())
            return results, [QImage.fromData(rendered(plot, "png", PLOT_DPI)) for plot in plots]

        self._live.submit(self, measure, lambda found: self._show(*found), self._show_problem, uses_model=True)

    def _show(self, results: "Results", plots: list[QImage]) -> None:
        self.results, cases = results, results.cases
        accuracy = cases.accuracy().estimate
        self.headline.setText(f"Balanced accuracy: {wording.percent(accuracy) if accuracy else 'not yet measurable'}")
        basis = wording.results_basis(results.on_references, results.cross_validated, cases)
        self.basis.setText(f"{basis} Intervals are 95%. {results.decision.note()}")
        figures = [cases.of_class(index) for index in range(cases.classes)]
        self.table.show_counts(cases.confusion(), [[str(own.images), *own[2:]] for own in figures])
        for view, plot in zip((self.roc, self.reliability), plots, strict=False):
            view.show_figure(plot)
        self._figures.setVisible(bool(plots))
        self._figures.setEnabled(True)

    def _show_problem(self, error: Exception) -> None:
        self.results = None
        self.headline.setText("No results yet")
        self.basis.setText(explain(error))
        self._figures.hide()

    def _show_cell(self, true: int, predicted: int) -> None:
        if self.results:
            images = self.results.images[
                (self.results.cases.truth == true) & (self.results.cases.predicted == predicted)
            ]
            if len(images):
                self.cases_chosen.emit(images, int(np.sum(self._study.inspect().blinded[images])))
