"""Learning curves of simulated runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import stdtrit

from bal_desktop.figures.style import canvas, pen

Curve = Mapping[str, Any]


def learning_curves(curves: Sequence[Curve], level: float) -> Figure:
    """Plot balanced accuracy against answers for each curve of a comparison, and mark where each reaches `level`.

    A curve has a `name` and its `seeds`. Its `answers`, `balanced_accuracy` and `balanced_accuracy_error`, the standard
    error over seeds, have an entry for each point. Its `answers_to_level` is None if it never reaches the level.
    """
    figure, axes = canvas("Answers", "Balanced accuracy on the test images", (8.4, 4.6))
    axes.axhline(level, color="black", linewidth=0.8, linestyle=":")
    for index, curve in enumerate(curves):
        _draw_curve(axes, curve, index, level)
    axes.set_ylim(_accuracy_range(curves, level))
    axes.set_title("Means over seeds; bands are 95% intervals", fontsize="medium", loc="left")
    figure.legend(title=f"Answers to reach {level:.1%}", loc="outside right upper", frameon=False)
    return figure


def _draw_curve(axes: Axes, curve: Curve, index: int, level: float) -> None:
    colour, dashes = pen(index)
    answers = curve["answers"]
    mean = np.array(curve["balanced_accuracy"])
    needed = curve["answers_to_level"]
    label = f"{curve['name']}: {'not reached' if needed is None else needed}"
    marker = "." if len(mean) < 15 else ""
    axes.plot(answers, mean, color=colour, linestyle=dashes, marker=marker, label=label)

    seeds = len(curve["seeds"])
    if seeds > 1:
        t_quantile = stdtrit(seeds - 1, 0.975)
        half_width = t_quantile * np.array(curve["balanced_accuracy_error"])
        axes.fill_between(answers, mean - half_width, mean + half_width, color=colour, alpha=0.12, linewidth=0)
    if needed is not None:
        axes.plot(needed, level, "v", color=colour)


def _accuracy_range(curves: Sequence[Curve], level: float) -> tuple[float, float]:
    shown = [level]
    for curve in curves:
        # The first rounds are far below the rest, and would squeeze the part that tells the curves apart.
        skipped = len(curve["answers"]) // 8
        shown.extend(curve["balanced_accuracy"][skipped:])
    span = max(shown) - min(shown)
    bottom = min(shown) - 0.1 * span - 0.005
    top = max(shown) + 0.15 * span + 0.005
    return max(0, bottom), min(1.005, top)
