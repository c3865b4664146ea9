"""Learning curves of simulated runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.special import stdtrit

from bal_desktop.figures.style import canvas, pen


def learning_curves(curves: Sequence[Mapping[str, Any]], level: float) -> Figure:
    figure, axes = canvas("Answers", "Balanced accuracy on the test images", (8.4, 4.6))
    axes.axhline(level, color="black", linewidth=0.8, linestyle=":")
    for index, curve in enumerate(curves):
        colour, dashes = pen(index)
        mean, needed = np.array(curve["balanced_accuracy"]), curve["answers_to_level"]
        label = f"{curve['name']}: {'not reached' if needed is None else needed}"
        axes.plot(
            curve["answers"], mean, color=colour, linestyle=dashes, marker="." if len(mean) < 15 else "", label=label
        )
        if (seeds := len(curve["seeds"])) > 1:
            half = stdtrit(seeds - 1, 0.975) * np.array(curve["balanced_accuracy_error"])
            axes.fill_between(curve["answers"], mean - half, mean + half, color=colour, alpha=0.12, linewidth=0)
        if needed is not None:
            axes.plot(needed, level, "v", color=colour)
    # The first rounds are far below the rest, and would squeeze the part that tells the curves apart.
    later = [value for curve in curves for value in curve["balanced_accuracy"][len(curve["answers"]) // 8 :]]
    low, high = min(*later, level), max(*later, level)
    axes.set_ylim(max(0, low - 0.1 * (high - low) - 0.005), min(1.005, high + 0.15 * (high - low) + 0.005))
    axes.set_title("Means over seeds; bands are 95% intervals", fontsize="medium", loc="left")
    figure.legend(title=f"Answers to reach {level:.1%}", loc="outside right upper", frameon=False)
    return figure
