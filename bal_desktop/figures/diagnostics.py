"""Plots of a model on the cases that measure it, and of a figure as the answers grow."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bal_desktop.arrays import Floats
from bal_desktop.evaluation import Estimate
from bal_desktop.evaluation.diagnostics import Cases
from bal_desktop.figures.style import COLOURS, canvas, literal, pen

SIZE = (4.8, 4.0)
MAX_LEGEND_ENTRIES = 12
MAX_NAME_LENGTH = 18
MAX_CLASSES_WITH_COUNTS = 30


def roc_curves(cases: Cases, classes: Sequence[str], marked: int | None) -> Figure:
    """Plot the ROC curve of each measurable class against the rest, and the operating point of the class `marked`."""
    figure, axes = _canvas_with_diagonal("1 − specificity", "Sensitivity")
    curves = 0
    for index, name in enumerate(classes):
        figures = cases.of_class(index)
        if not (figures.sensitivity and figures.specificity and figures.auc):
            continue
        colour, dashes = pen(index)
        false_rates, true_rates = cases.roc(index)
        label = f"{_short(name)}: {figures.auc.value:.2f}"
        axes.plot(false_rates, true_rates, color=colour, linestyle=dashes, label=label)
        curves += 1
        if index == marked:
            axes.plot(1 - figures.specificity.value, figures.sensitivity.value, "o", color=colour, markersize=9)
    if 0 < curves <= MAX_LEGEND_ENTRIES:
        axes.legend(title="AUC", loc="lower right", frameon=False, fontsize="small")
    axes.set_title("ROC, each class against the rest", fontsize="medium")
    return figure


def reliability_curve(cases: Cases, mix: Floats) -> Figure:
    """Plot how often the best class is right against its stated probability, with the cases weighted to `mix`."""
    figure, axes = _canvas_with_diagonal("Stated probability of the best class", "Share that is right")
    points = cases.reliability(mix)
    stated = [probability for probability, _ in points]
    value, low, high, _ = np.array([estimate for _, estimate in points]).T
    axes.errorbar(stated, value, yerr=[value - low, high - value], marker="o", color=COLOURS[4], capsize=3)
    for probability, estimate in points:
        axes.annotate(
            f"n={estimate.cases}",
            xy=(probability, estimate.low),
            xytext=(0, -11),
            textcoords="offset points",
            ha="center",
            fontsize="small",
        )
    axes.set(xlim=(0, 1.04), ylim=(-0.1, 1.04))
    axes.set_title("Reliability, with 95% intervals", fontsize="medium")
    return figure


def confusion_matrix(cases: Cases, classes: Sequence[str], standard: str = "True") -> Figure:
    """Plot the confusion matrix, with each cell shaded by its share of its row. `standard` says what the rows are."""
    counts = cases.confusion()
    shares = counts / counts.sum(1, keepdims=True).clip(1)
    side = min(14, 2.2 + 0.36 * len(classes))
    figure = Figure((side + 0.4, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)

    names = [_short(name) for name in classes]
    font_size = min(10, 500 / len(classes))
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", fontsize=font_size)
    axes.set_yticks(range(len(names)), names, fontsize=font_size)
    axes.set(xlabel="Predicted", ylabel=standard)
    if len(classes) <= MAX_CLASSES_WITH_COUNTS:
        for true, predicted in np.argwhere(counts):
            colour = "white" if shares[true, predicted] > 0.55 else "black"
            axes.text(predicted, true, str(counts[true, predicted]), ha="center", va="center", color=colour)
    return figure


def share_curve(points: Sequence[tuple[int, Estimate]], what: str) -> Figure:
    """Plot a share with its interval against the number of answers. `what` is the label of the y axis."""
    figure, axes = canvas("Answers", literal(textwrap.fill(what, 45)), SIZE)
    answers = [count for count, _ in points]
    value, low, high, _ = np.array([estimate for _, estimate in points]).T
    marker = "." if len(points) < 25 else ""
    axes.fill_between(answers, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)
    axes.plot(answers, value, color=COLOURS[0], marker=marker)
    axes.set(ylim=(0, 1.02), xlim=(0, None))
    axes.set_title("The band is a 95% interval", fontsize="medium")
    return figure


def _canvas_with_diagonal(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    """Make a figure with percentages on both axes, and a dotted line where they are equal."""
    figure, axes = canvas(x_label, y_label, SIZE)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.plot([0, 1], [0, 1], color="grey", linewidth=0.8, linestyle=":")
    return figure, axes


def _short(name: str) -> str:
    if len(name) > MAX_NAME_LENGTH:
        name = name[: MAX_NAME_LENGTH - 1] + "…"
    return literal(name)
