"""A model on its measured cases, and against the answers."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bal_desktop.arrays import Floats
from bal_desktop.evaluation import Estimate
from bal_desktop.evaluation.diagnostics import Cases
from bal_desktop.figures.style import canvas, literal, pen

SQUARE = (4.8, 4.0)
IN_LEGEND, NAME_LENGTH = 12, 18
COUNTS_UP_TO = 30


def roc_curves(cases: Cases, classes: Sequence[str], marked: int | None) -> Figure:
    """`marked` is the class with an operating point."""
    figure, axes = canvas("1 − specificity", "Sensitivity", SQUARE)
    axes.plot([0, 1], [0, 1], color="grey", linewidth=0.8, linestyle=":")
    for index, name in enumerate(classes):
        _, _, sensitivity, specificity, area = cases.of_class(index)
        if sensitivity and specificity and area:
            colour, dashes = pen(index)
            axes.plot(*cases.roc(index), color=colour, linestyle=dashes, label=f"{_short(name)}: {area.value:.2f}")
            if index == marked:
                axes.plot(1 - specificity.value, sensitivity.value, "o", color=colour, markersize=9)
    if 0 < len(axes.get_legend_handles_labels()[1]) <= IN_LEGEND:
        axes.legend(title="AUC", loc="lower right", frameon=False, fontsize="small")
    axes.set_title("ROC, each class against the rest", fontsize="medium")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def reliability_curve(cases: Cases, mix: Floats) -> Figure:
    figure, axes = canvas("Stated probability of the best class", "Share that is right", SQUARE)
    axes.plot([0, 1], [0, 1], color="grey", linewidth=0.8, linestyle=":")
    points = cases.reliability(mix)
    value, low, high, _ = np.array([estimate for _, estimate in points]).T
    axes.errorbar(
        [stated for stated, _ in points], value, [value - low, high - value], marker="o", color=pen(4)[0], capsize=3
    )
    for stated, estimate in points:
        axes.annotate(
            f"n={estimate.cases}",
            (stated, estimate.low),
            (0, -11),
            textcoords="offset points",
            ha="center",
            fontsize="small",
        )
    axes.set(xlim=(0, 1.04), ylim=(-0.1, 1.04))
    axes.set_title("Reliability, with 95% intervals", fontsize="medium")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def confusion_matrix(cases: Cases, classes: Sequence[str]) -> Figure:
    side, counts = min(14, 2.2 + 0.36 * len(classes)), cases.confusion()
    figure = Figure((side + 0.4, side), layout="constrained")
    axes, shares = figure.subplots(), counts / counts.sum(1, keepdims=True).clip(1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    names, size = [_short(name) for name in classes], min(10, 500 / len(classes))
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", fontsize=size)
    axes.set_yticks(range(len(names)), names, fontsize=size)
    axes.set(xlabel="Predicted", ylabel="True")
    for true, predicted in np.argwhere(counts) if len(classes) <= COUNTS_UP_TO else ():
        colour = "white" if shares[true, predicted] > 0.55 else "black"
        axes.text(predicted, true, str(counts[true, predicted]), ha="center", va="center", color=colour)
    return figure


def share_curve(points: Sequence[tuple[int, Estimate]], what: str) -> Figure:
    figure, axes = canvas("Answers", what, SQUARE)
    answers = [count for count, _ in points]
    value, low, high, _ = np.array([estimate for _, estimate in points]).T
    axes.fill_between(answers, low, high, color=pen(0)[0], alpha=0.15, linewidth=0)
    axes.plot(answers, value, color=pen(0)[0], marker="." if len(points) < 25 else "")
    axes.set(ylim=(0, 1.02), xlim=(0, None))
    axes.set_title("The band is a 95% interval", fontsize="medium")
    return figure


def _short(name: str) -> str:
    return literal(name if len(name) <= NAME_LENGTH else f"{name[: NAME_LENGTH - 1]}…")
