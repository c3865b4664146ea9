"""How the model does on the cases that measure it."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QImage, QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.app.file_actions import FileActions
from bal_desktop.gui.pages.results.decision_form import DecisionForm
from bal_desktop.gui.pages.results.figure_view import FigureView
from bal_desktop.gui.pages.results.outside import OutsidePanel
from bal_desktop.gui.problems import explain
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, holding, row, scrolling, text
from bal_desktop.gui.widgets.confusion import ConfusionTable
from bal_desktop.progress import Progress
from bal_desktop.study import ResultsReport, Study
from bal_desktop.text import measures

PLOT_DPI = 200
EXPORT_TITLES = {"report": "Write the report…", "plots": "Save the plots…", "model": "Export the model…"}
TABLE_LEGEND = "The cases' classes run down, and the model's across. Click a count to see its images."


class _Measured(NamedTuple):
    report: ResultsReport
    plots: dict[str, QImage]


class ResultsPage(QWidget):
    """Accuracy and agreement, the confusion matrix and the plots, with the decision rule and the exports."""

    cases_chosen = Signal(object, int)
    """The images of a cell, and how many of them are controls that showing them would retire."""

    def __init__(self, model: StudyModel, files: FileActions) -> None:
        super().__init__()
        self._model = model
        self.report: ResultsReport | None = None
        self.headline = text(look="heading", wrap=True)
        self.basis = text(look="quiet", wrap=True)
        self.exports = {kind: button(title, partial(files.export, kind)) for kind, title in EXPORT_TITLES.items()}
        self.form = DecisionForm(model)
        self.table = ConfusionTable(model.study.classes, ("Cases", "Sensitivity", "Specificity", "AUC"))
        self.plots = {"roc": FigureView(), "reliability": FigureView()}
        self._figures = holding(column(self.table, text(TABLE_LEGEND, "small", wrap=True), row(*self.plots.values())))
        self._figures.hide()

        top = row(self.headline, *self.exports.values())
        top.setStretchFactor(self.headline, 1)
        content = column(top, self.basis, self.form, self._figures, None, margin=12)
        self.outside = OutsidePanel(model, files)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.tabBar().setExpanding(False)
        self.tabs.addTab(scrolling(content), "Within the study")
        self.tabs.addTab(self.outside, "On other images")
        self.setLayout(column(self.tabs))
        self.table.cellClicked.connect(self._choose_cell)
        self.table.cellActivated.connect(self._choose_cell)
        model.revised.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """Measure the model of every answer so far."""
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        self.headline.setText("Measuring the model…")
        self._figures.setEnabled(False)
        self._model.submit(self, _measure, self._show, self._show_problem, uses_model=True)

    def _show(self, measured: _Measured) -> None:
        report = measured.report
        results = report.results
        self.report = report
        headlines = measures.model_figures(results.measures)
        self.headline.setText("\n".join(f"{title}: {value}" for title, value, _ in headlines))
        accuracy, agreement = headlines
        by_class = measures.results_basis(results.on_references, results.cross_validated, results.cases)
        lines = [
            f"Accuracy: {accuracy.basis}",
            f"Agreement: {agreement.basis}",
            f"{by_class} Intervals are 95%. {results.decision.note()}",
        ]
        self.basis.setText("\n".join(lines))

        figures = [(str(own.images), own.sensitivity, own.specificity, own.auc) for own in report.by_class]
        self.table.show_counts(report.confusion, figures)
        for name, plot in measured.plots.items():
            self.plots[name].show_figure(plot)
        self._figures.setVisible(bool(measured.plots))
        self._figures.setEnabled(True)

    def _show_problem(self, error: Exception) -> None:
        self.report = None
        self.headline.setText("No results yet")
        self.basis.setText(explain(error))
        self._figures.hide()

    def _choose_cell(self, true: int, predicted: int) -> None:
        if self.report is None:
            return
        images, blinded = self.report.cell(true, predicted)
        if len(images):
            self.cases_chosen.emit(images, blinded)


def _measure(study: Study, progress: Progress) -> _Measured:
    """Do all that is slow, which includes decoding the plots."""
    report = study.results_report(background=theme.WINDOW, ink=theme.TEXT, dpi=PLOT_DPI, progress=progress)
    plots = {name: QImage.fromData(png) for name, png in report.plots.items()}
    return _Measured(report, plots)
