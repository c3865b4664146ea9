"""The three live plots: the model, the labels and the reader."""

import html
import math
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.widgets.basics import column, row, text
from bal_desktop.gui.widgets.chart import Band, Chart, ShareChart, set_points
from bal_desktop.study import Feedback, Round, Study, accuracy_curve, agreement_curve
from bal_desktop.text import measures, wording

MAX_POINTS = 200
ABOUT_ENTROPY = "How uncertain your labels are (solid), and the model is about the pool (dashed)."
ENTROPY_UNIT = "In nats: 0 is certain, and 0.69 is an even chance between two classes."


class ModelChart(ShareChart):
    """The model's accuracy and its agreement as two lines, each named in its colour with its newest figure."""

    def __init__(self, *, large: bool) -> None:
        super().__init__("The model", large=large)
        self._large = large
        self.accuracy = self.band
        self.agreement = Band(self, theme.WARNING, dashed=True)
        self.detail.setTextFormat(Qt.TextFormat.RichText)

    def show_rounds(self, rounds: Sequence[Round]) -> None:
        """Plot both figures, and say what each is or what it would take to have it."""
        self.accuracy.show_estimates(accuracy_curve(rounds))
        self.agreement.show_estimates(agreement_curve(rounds))
        if not rounds:
            self.detail.setText("Its accuracy and agreement appear after its first round.")
            return
        newest = rounds[-1].measures
        accuracy, agreement = measures.model_figures(newest)
        entries = [
            _legend_entry(accuracy, "solid", theme.ACCENT, with_basis=self._large or not newest.accuracy),
            _legend_entry(agreement, "dashed", theme.WARNING, with_basis=self._large or not newest.agreement),
        ]
        self.detail.setText("<br>".join(entries))
        self.setToolTip(f"<p>{html.escape(accuracy.basis)}</p><p>{html.escape(agreement.basis)}</p>")


def _legend_entry(figure: wording.Measure, stroke: str, colour: str, *, with_basis: bool) -> str:
    value = html.escape(figure.value).replace(" (", "&nbsp;(")
    entry = f'<span style="color: {colour}">{html.escape(figure.title)} ({stroke}): <b>{value}</b>.</span>'
    return f"{entry} {html.escape(figure.basis)}" if with_basis else entry


class Plots(QWidget):
    """The model, entropy and proficiency against answers: side by side if `large`, and else one above the other."""

    def __init__(self, classes: int, *, large: bool) -> None:
        super().__init__()
        self._undrawn: Study | None = None
        self.model = ModelChart(large=large)
        self.proficiency = ShareChart("", large=large)
        self.outlook = text(look="heading" if large else "small", wrap=True)

        self.entropy = Chart("Entropy (nats)", large=large)
        self.label_entropy = self.entropy.add_line(theme.ACCENT)
        self.model_entropy = self.entropy.add_line(theme.WARNING, dashed=True)
        most = math.log(classes)
        ticks = [(0, "0"), (most, f"{most:.1f}")]
        self.entropy.plot.setYRange(0, most, padding=0.08)
        self.entropy.plot.getAxis("left").setTicks([ticks])
        self.entropy.detail.setText(ABOUT_ENTROPY)
        self.entropy.setToolTip(ENTROPY_UNIT)
        self._model_figure = text(look="problem")  # That look has the colour of the model's line.
        self.entropy.figures.addWidget(self._model_figure)

        self._charts = [self.model, self.entropy, self.proficiency]
        charts = row(*self._charts, spacing=24) if large else column(*self._charts, spacing=12)
        for chart in self._charts:
            charts.setStretchFactor(chart, 1)
        layout = column(self.outlook, charts) if large else column(charts, self.outlook)
        layout.setStretchFactor(charts, 1)
        self.setLayout(layout)

    def show_study(self, study: Study) -> None:
        """Draw a study's rounds and feedback: now, or while the plots are hidden, when they are next shown."""
        if self.isVisible():
            self._draw(study)
        else:
            self._undrawn = study

    def showEvent(self, event: QShowEvent) -> None:
        """Draw what came while the plots were hidden."""
        if self._undrawn:
            self._draw(self._undrawn)

    def _draw(self, study: Study) -> None:
        self._undrawn = None
        rounds = study.rounds()
        feedback = study.feedback()
        self.outlook.setText(measures.outlook_line(study.outlook()))
        plotted = _thinned(rounds)
        self.model.show_rounds(plotted)
        self._draw_entropy(plotted)
        self._draw_proficiency(feedback, has_references=study.has_references)
        counts = [point.answers for point in plotted] + [step.answers for step in feedback]
        for chart in self._charts:
            chart.show_answers(max(counts, default=0))

    def _draw_entropy(self, rounds: Sequence[Round]) -> None:
        of_labels = [(point.answers, point.label_entropy) for point in rounds if point.label_entropy is not None]
        of_model = [(point.answers, point.model_entropy) for point in rounds]
        set_points(self.label_entropy, of_labels)
        set_points(self.model_entropy, of_model)
        self.entropy.figure.setText(_latest("labels", of_labels))
        self._model_figure.setText(_latest("model", of_model))

    def _draw_proficiency(self, feedback: Sequence[Feedback], *, has_references: bool) -> None:
        last = feedback[-1] if feedback else None
        self.proficiency.title.setText(wording.expert_title(has_references))
        self.proficiency.show_estimates([(step.answers, step.overall) for step in feedback])
        self.proficiency.detail.setText(wording.expert_detail(last, has_references))


def _thinned(rounds: Sequence[Round]) -> Sequence[Round]:
    """Return at most `MAX_POINTS` evenly spaced rounds, among them the last."""
    if len(rounds) <= MAX_POINTS:
        return rounds
    step = math.ceil(len(rounds) / MAX_POINTS)
    first = (len(rounds) - 1) % step
    return rounds[first::step]


def _latest(name: str, points: Sequence[tuple[int, float]]) -> str:
    if not points:
        return ""
    _, value = points[-1]
    return f"{name} {value:.2f}"
