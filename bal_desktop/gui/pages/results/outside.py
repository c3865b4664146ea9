"""How the model does on images from outside the study."""

from PySide6.QtWidgets import QWidget

from bal_desktop.errors import InputError
from bal_desktop.gui.app.file_actions import FileActions
from bal_desktop.gui.pages.results.cases_dialog import CasesDialog
from bal_desktop.gui.pages.results.figure_table import FigureTable
from bal_desktop.gui.pages.results.outside_form import OutsideForm
from bal_desktop.gui.problems import explain
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import (
    button,
    choice,
    column,
    holding,
    named,
    row,
    scrolling,
    set_look,
    set_options,
    text,
)
from bal_desktop.gui.widgets.confusion import ConfusionTable
from bal_desktop.study import Evaluation, Figure, Performance
from bal_desktop.text import evaluation as words
from bal_desktop.text.tables import report_line

INTRODUCTION = (
    "Measure the model on other images whose diagnoses are known. They never train it, "
    "and any that overlap with the pool are left out."
)
MEASURING = "Measuring… You can go on labelling."
CLICK = "Click a figure to see its cases."
CONFUSION_LEGEND = "True classes run down, and the model's labels across."


class OutsidePanel(QWidget):
    """A form, and the figures of the last evaluation that it started."""

    def __init__(self, model: StudyModel, files: FileActions) -> None:
        super().__init__()
        self._model = model
        self._files = files
        self.evaluation: Evaluation | None = None
        classes = model.study.classes
        self.form = OutsideForm(classes)
        self.start = button("Measure", self._start, "primary")
        self.stop = button("Stop", self._stop)
        self.status = text(wrap=True)

        self.basis = text(wrap=True)
        self.account = text(look="quiet", wrap=True)
        self.by = named("Divide the cases by", choice({}))
        self.by.setMinimumContentsLength(20)
        self.save = button("Save the cases…", self._save_cases)
        self.overall = FigureTable(words.OVERALL_TITLES)
        self.detection = FigureTable(words.DETECTION_TITLES)
        self.confusion = ConfusionTable(classes, ["No label"])
        self.cases = CasesDialog(self)
        self._figures = holding(
            column(
                self.basis,
                self.account,
                row(text("Divide the cases by"), self.by, 12, text(CLICK, "quiet"), None, self.save),
                self.overall,
                self.detection,
                text(words.LEGEND, "small", wrap=True),
                self.confusion,
                text(CONFUSION_LEGEND, "small"),
            )
        )
        self._figures.hide()

        actions = row(self.start, self.stop, self.status)
        actions.setStretchFactor(self.status, 1)
        content = column(text(INTRODUCTION, wrap=True), self.form, actions, 8, self._figures, None, margin=12)
        self.setLayout(column(scrolling(content)))
        self._show_status("")
        self.by.currentIndexChanged.connect(self._divide)
        self.overall.figure_chosen.connect(self._show_cases)
        self.detection.figure_chosen.connect(self._show_cases)

    def _start(self) -> None:
        try:
            work = self.form.work()
        except InputError as error:
            self._show_problem(error)
            return
        self._figures.hide()
        self.cases.hide()
        self._show_status(MEASURING, is_running=True)
        self._model.submit(self, work, self._show, self._show_problem, uses_model=True)

    def _stop(self) -> None:
        self._model.study.cancel(self)
        self._model.study.loop.wake()  # The job's progress stays on screen until the loop says what the model is doing.
        self._show_status("")

    def _show_problem(self, error: Exception) -> None:
        self._show_status(explain(error), "problem")

    def _show_status(self, message: str, look: str = "", *, is_running: bool = False) -> None:
        self.status.setText(message)
        set_look(self.status, look)
        self.stop.setVisible(is_running)
        self.start.setVisible(not is_running)
        self.form.setEnabled(not is_running)

    def _show(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        self._show_status("")
        self.basis.setText(f"{words.basis(evaluation)} {words.malignant_line(evaluation)}")
        account = [*map(report_line, evaluation.tables), words.left_out_line(evaluation)]
        if evaluation.skipped:
            account.append(f"Files that hold no readable image: {len(evaluation.skipped):,}.")
        self.account.setText("\n".join(account))
        counts = evaluation.overall.confusion
        self.confusion.show_counts(counts[:, :-1], [[str(count or "")] for count in counts[:, -1].tolist()])
        set_options(self.by, {None: "Nothing", **{name: name for name in evaluation.columns}})
        self._divide()
        self._figures.show()
        if not self.isVisible():
            self._model.notice.emit("The model has been measured. The figures are on the Results page.")

    def _divide(self) -> None:
        """Show the figures of all cases at once, and those of any chosen column's subgroups once they are ready."""
        evaluation = self.evaluation
        assert evaluation
        name = self.by.currentData()
        self._model.study.cancel(self.by)
        self._show_figures({"": evaluation.overall})
        if name is not None:
            self._model.submit(self.by, lambda *_: evaluation.by(name), self._show_figures)

    def _show_figures(self, subgroups: dict[str, Performance]) -> None:
        self.overall.show_rows(words.overall_rows(subgroups))
        self.detection.show_rows(words.detection_rows(subgroups))

    def _show_cases(self, title: str, figure: Figure) -> None:
        assert self.evaluation
        self.cases.show_cases(self.evaluation, title, figure)

    def _save_cases(self) -> None:
        assert self.evaluation
        name = self.by.currentData()
        self._files.save_cases(self.evaluation, by=[] if name is None else [name])
