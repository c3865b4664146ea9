"""How far each reader's answers can be trusted."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QGridLayout, QLabel, QLayout, QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.pages.expert.sittings import SittingsPanel
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import column, field, holding, named, row, scrolling, text
from bal_desktop.gui.widgets.chart import Chart, set_points
from bal_desktop.gui.widgets.confusion import ConfusionTable
from bal_desktop.gui.widgets.table import Table
from bal_desktop.study import MIN_CASES, ExpertReport
from bal_desktop.text import wording

FIGURES = 3
CHART_HEIGHT = 260
CONFUSION_LEGEND = (
    "Rows are confirmed diagnoses, and columns your first answer on each reference. "
    f"A figure needs {MIN_CASES} references, and has its 95% interval."
)
AFTER_THE_CLASSES = ("other", "Sensitivity", "Specificity")
CURVES_LEGEND = "In nats: label entropy (solid), and log loss against the final label (dashed)."


class FigureLabels(NamedTuple):
    """The three lines of one of the figures at the top."""

    title: QLabel
    figure: QLabel
    basis: QLabel


class ExpertPage(QWidget):
    """A reader's skill, their sittings, their answers on controls, and the images that they were asked again."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self._study = model.study
        self.reader = named("Reader", QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents))
        self.figures = [
            FigureLabels(text(look="heading", wrap=True), text(look="figure"), text(look="quiet", wrap=True))
            for _ in range(FIGURES)
        ]
        self.sittings = SittingsPanel(model)
        self.sittings.timeline.setFixedHeight(CHART_HEIGHT)

        self.confusion = ConfusionTable(self._study.classes, AFTER_THE_CLASSES)
        explained = column(text(CONFUSION_LEGEND, "quiet", wrap=True), self.confusion, spacing=4)
        self._confusion_part = holding(field("Your answers on controls", explained))
        self._confusion_part.setVisible(self._study.has_references)

        self.repeats = Table(["Answer", "Asked again because of", "Now", "Answers"])
        self._curves = _repeats_chart()
        self.entropy = self._curves.add_line(theme.ACCENT)
        self.log_loss = self._curves.add_line(theme.WARNING, dashed=True)

        self.setLayout(column(scrolling(self._arrange())))
        self.reader.activated.connect(lambda: self._refresh(keep_choice=False))
        self.sittings.discards_changed.connect(lambda: self._refresh(keep_choice=True))

    def showEvent(self, event: QShowEvent) -> None:
        """Report on the present reader."""
        self.reader.clear()
        self.reader.addItems(self._study.experts or [self._study.expert])
        self.reader.setCurrentText(self._study.expert)
        self.reader.setVisible(self.reader.count() > 1)
        self._refresh(keep_choice=False)

    def _arrange(self) -> QLayout:
        figures = QGridLayout()
        figures.setHorizontalSpacing(20)
        figures.setVerticalSpacing(2)
        for place, labels in enumerate(self.figures):
            figures.setColumnStretch(place, 1)
            for line, label in enumerate(labels):
                label.setAlignment(Qt.AlignmentFlag.AlignTop)
                figures.addWidget(label, line, place)

        repeats = row(field("Asked again", column(self.repeats)), self._curves, spacing=20)
        repeats.setStretch(0, 2)
        repeats.setStretch(1, 1)
        top = column(row(self.reader, None), figures)
        return column(top, self.sittings, self._confusion_part, repeats, None, spacing=12, margin=16)

    def _refresh(self, *, keep_choice: bool) -> None:
        name = self.reader.currentText()
        show = partial(self._show, keep_choice=keep_choice)
        self._model.submit(self, lambda study, _: study.expert_report(name), show)

    def _show(self, report: ExpertReport, *, keep_choice: bool) -> None:
        for labels, (title, figure, basis) in zip(self.figures, wording.expert_figures(report), strict=True):
            labels.title.setText(title)
            labels.figure.setText(figure)
            labels.basis.setText(basis)
        self.sittings.show_sittings(report.sittings, keep_choice=keep_choice)
        self._confusion_part.setVisible(report.has_references)
        self.confusion.show_confusion(report.confusion)
        self._show_repeats(report)
        self._show_curves(report)

    def _show_repeats(self, report: ExpertReport) -> None:
        rows = []
        for repeat in reversed(report.repeats):
            answers = [wording.answer_title(answer, self._study.classes) for answer in repeat.answers]
            rows.append([str(repeat.order), wording.reason_phrase(repeat.reason), repeat.status, ", ".join(answers)])
        self.repeats.show_rows(rows)

    def _show_curves(self, report: ExpertReport) -> None:
        curves = report.repeat_curves
        if curves is None:
            self._curves.show_figure("Nothing asked again yet")
            set_points(self.entropy, [])
            set_points(self.log_loss, [])
            return
        self._curves.show_figure(f"{curves.images:,} asked again")
        set_points(self.entropy, list(enumerate(curves.entropy, start=1)))
        set_points(self.log_loss, list(enumerate(curves.log_loss, start=1)))


def _repeats_chart() -> Chart:
    chart = Chart("What repeats bring", large=True, along="Answers on the image", detail_lines=2)
    chart.setFixedHeight(CHART_HEIGHT)
    chart.plot.setXRange(1, 3, padding=0.05)
    chart.plot.getAxis("bottom").setTicks([[(count, str(count)) for count in (1, 2, 3)]])
    chart.plot.setLimits(yMin=0)
    chart.detail.setText(CURVES_LEGEND)
    return chart
