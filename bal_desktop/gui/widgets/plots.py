"""The three live plots: the model, the doubt that is left, and the reader."""

import math
from collections.abc import Sequence
from html import escape

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.widgets.basics import column, row, text
from bal_desktop.gui.widgets.chart import Band, Chart, ShareChart, set_points
from bal_desktop.study import Feedback, Round, Study, accuracy_curve, agreement_curve
from bal_desktop.text import plain
from bal_desktop.text.wording import Measure

MAX_POINTS = 200
BEFORE_FIRST_ROUND = "Appears once the model has read the images."
ABOUT_LABELS = "How unsure the labels are. Slips and split answers raise it, and asking again lowers it."
ABOUT_MODEL = "How unsure it is about the images, which should fall as you label."
ENTROPY_UNIT = "This is mean entropy, in nats: 0 is certain, and 0.69 is an even chance between two classes."


class ModelChart(ShareChart):
    """The model's accuracy and its agreement as two lines, each named in its colour with its newest figure."""

    def __init__(self, *, large: bool) -> None:
        super().__init__("How good the model is", large=large)
        self.accuracy = self.band
        self.agreement = Band(self, theme.WARNING, dashed=True)

    def show_rounds(self, rounds: Sequence[Round]) -> None:
        """Plot both figures, and say what each is or what it would take to have it."""
        self.accuracy.show_estimates(accuracy_curve(rounds))
        self.agreement.show_estimates(agreement_curve(rounds))
        if rounds:
            newest = rounds[-1].measures
            self.show_legend(plain.accuracy(newest), plain.agreement(newest))
        else:
            self.show_legend(*(Measure(name, plain.NOT_YET, BEFORE_FIRST_ROUND) for name in ("Accuracy", "Agreement")))


class DoubtChart(Chart):
    """The entropy of the labels and of the model, on a scale from sure to a guess. Its tooltip has the numbers."""

    def __init__(self, classes: int, *, large: bool) -> None:
        super().__init__("How much doubt is left", large=large)
        self.of_labels = self.add_line(theme.ACCENT)
        self.of_model = self.add_line(theme.WARNING, dashed=True)
        most = math.log(classes)
        self.plot.setYRange(0, most, padding=0.08)
        self.plot.getAxis("left").setTicks([[(0, "sure"), (most, "guess")]])

    def show_rounds(self, rounds: Sequence[Round]) -> None:
        """Plot both lines."""
        of_labels = [(point.answers, point.label_entropy) for point in rounds if point.label_entropy is not None]
        of_model = [(point.answers, point.model_entropy) for point in rounds]
        set_points(self.of_labels, of_labels)
        set_points(self.of_model, of_model)
        self.show_legend(Measure("Labels", "", ABOUT_LABELS), Measure("Model", "", ABOUT_MODEL))
        newest = [f"{name}: {line[-1][1]:.2f}." for name, line in (("Labels", of_labels), ("Model", of_model)) if line]
        self.setToolTip(f"{self.toolTip()}<p>{ENTROPY_UNIT} {' '.join(newest)}</p>")


class Plots(QWidget):
    """The three plots against answers: side by side and explained if `large`, and else compact, one above the other."""

    def __init__(self, classes: int, *, large: bool) -> None:
        super().__init__()
        self._undrawn: Study | None = None
        self.model = ModelChart(large=large)
        self.doubt = DoubtChart(classes, large=large)
        self.proficiency = ShareChart("How you are doing", large=large)
        self.outlook = text(look="heading" if large else "small", wrap=True)
        self.forecast = text(look="quiet", wrap=True)

        self._charts = [self.model, self.doubt, self.proficiency]
        charts: QBoxLayout
        if large:
            charts = row(*self._charts, spacing=24)
            layout = column(column(self.outlook, self.forecast, spacing=2), charts, spacing=12)
        else:
            charts = column(*self._charts, spacing=6)
            layout = column(charts, self.outlook, spacing=4)
        for chart in self._charts:
            charts.setStretchFactor(chart, 1)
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
        rounds = _thinned(study.rounds())
        feedback = study.feedback()
        verdict, forecast = plain.outlook_lines(study.outlook())
        self.outlook.setText(verdict)
        self.outlook.setToolTip(f"<p>{escape(forecast)}</p>" if forecast else "")
        self.forecast.setText(forecast)
        self.model.show_rounds(rounds)
        self.doubt.show_rounds(rounds)
        self._draw_proficiency(feedback, has_references=study.has_references)
        counts = [point.answers for point in rounds] + [step.answers for step in feedback]
        for chart in self._charts:
            chart.show_answers(max(counts, default=0))

    def _draw_proficiency(self, feedback: Sequence[Feedback], *, has_references: bool) -> None:
        self.proficiency.band.show_estimates([(step.answers, step.overall) for step in feedback])
        self.proficiency.show_legend(plain.on_controls(feedback[-1] if feedback else None, has_references))


def _thinned(rounds: Sequence[Round]) -> Sequence[Round]:
    """Return at most `MAX_POINTS` evenly spaced rounds, among them the last."""
    if len(rounds) <= MAX_POINTS:
        return rounds
    step = math.ceil(len(rounds) / MAX_POINTS)
    first = (len(rounds) - 1) % step
    return rounds[first::step]
