"""The three live plots: the model, the labels and the expert."""

import math

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.widgets.basics import column, row, text
from bal_desktop.gui.widgets.chart import Chart, ShareChart, bits, set_points
from bal_desktop.reports.stopping import outlook
from bal_desktop.study import Study
from bal_desktop.text import wording

MAX_POINTS = 200


class Plots(QWidget):
    def __init__(self, classes: int, *, large: bool) -> None:
        super().__init__()
        self.accuracy = ShareChart("", large=large)
        self.entropy = Chart("Entropy", large=large)
        self.proficiency = ShareChart("", large=large)
        self.label_entropy = self.entropy.add_line(theme.ACCENT)
        self.model_entropy = self.entropy.add_line(theme.WARNING, dashed=True)
        most = math.log2(classes)
        self.entropy.plot.setYRange(0, most, padding=0.08)
        self.entropy.plot.getAxis("left").setTicks([[(tick, str(tick)) for tick in range(int(most) + 1)]])
        self.entropy.detail.setText(
            "Doubt left, in bits: in your labels (solid), and in the model over the pool (dashed)."
        )
        self._model_figure = text(look="problem")
        self.entropy.figures.addWidget(self._model_figure)
        charts = self.accuracy, self.entropy, self.proficiency
        layout = row(*charts, spacing=24) if large else column(*charts, spacing=12)
        for index in range(len(charts)):
            layout.setStretch(index, 1)
        self.outlook = text(look="heading" if large else "small", wrap=True)
        whole = column(self.outlook, layout) if large else column(layout, self.outlook)
        whole.setStretch(int(large), 1)
        self.setLayout(whole)
        self._due: Study | None = None

    def show_study(self, study: Study) -> None:
        self._due = study
        if self.isVisible():
            self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def _draw(self) -> None:
        if self._due is None:
            return
        rounds, feedback, has_references, self._due = (
            self._due.rounds(),
            self._due.feedback(),
            self._due.has_references,
            None,
        )
        last = rounds[-1] if rounds else None
        self.outlook.setText(wording.outlook_line(outlook(rounds)))
        rounds = rounds[:: -math.ceil(max(1, len(rounds)) / MAX_POINTS)][::-1]
        self.accuracy.title.setText(wording.accuracy_title(last.on_references if last else has_references))
        self.accuracy.show_estimates([(point.answers, point.accuracy) for point in rounds if point.accuracy])
        self.accuracy.detail.setText(wording.accuracy_detail(last))
        of_labels = [(point.answers, bits(point.label_entropy)) for point in rounds if point.label_entropy is not None]
        set_points(self.label_entropy, of_labels)
        set_points(self.model_entropy, [(point.answers, bits(point.model_entropy)) for point in rounds])
        self.entropy.figure.setText(f"labels {of_labels[-1][1]:.2f}" if of_labels else "")
        self._model_figure.setText(f"model {bits(last.model_entropy):.2f}" if last else "")
        self.proficiency.title.setText(wording.expert_title(has_references))
        self.proficiency.show_estimates([(step.answers, step.overall) for step in feedback])
        self.proficiency.detail.setText(wording.expert_detail(feedback[-1] if feedback else None, has_references))
        answers = max([last.answers if last else 0, *(step.answers for step in feedback)])
        for chart in (self.accuracy, self.entropy, self.proficiency):
            chart.show_answers(answers)
