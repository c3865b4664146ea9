"""Runs to learning curves: means over seeds, their intervals, and the answers needed to reach a level."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

Run = dict[str, Any]
MEASURES = ("balanced_accuracy", "accuracy", "auc")
TABLE_POINTS = 5
_ABOUT_THE_EXPERT = ("settled", "lapses", "controls", "repeats", "breaks_advised")


def summarise(runs: Sequence[Run], level: float | None = None) -> dict[str, Any]:
    """Without a level, it is the lowest that a curve ends on, which all of them reach."""
    varying = [key for key in ("learner", "strategy") if len({run[key] for run in runs}) > 1] or ["strategy"]
    by_name: dict[str, list[Run]] = {}
    for run in runs:
        by_name.setdefault(", ".join(run[key] for key in varying), []).append(run)
    curves = [curve for name, own in by_name.items() if (curve := _curve(name, own))["answers"]]
    level = level or min((curve["balanced_accuracy"][-1] for curve in curves), default=None)
    for curve in curves:
        curve["answers_to_level"] = answers_to_reach(curve["answers"], curve["balanced_accuracy"], level or 0)
    return {"level": level, "curves": curves, "runs": list(runs)}


def answers_to_reach(answers: Sequence[int], values: Sequence[float], level: float) -> int | None:
    """The first point from which the curve stays at the level or above, so that one lucky round does not count."""
    below = np.flatnonzero(np.array(values) < level - 1e-12)
    first = below[-1] + 1 if len(below) else 0
    return answers[first] if first < len(answers) else None


def table(results: Mapping[str, Any]) -> str:
    """As Markdown, which also reads well in a terminal."""
    curves = results["curves"]
    if not curves:
        return "No run got labels of two classes, so there is nothing to measure.\n"
    measured = max((curve["answers"] for curve in curves), key=lambda answers: answers[-1])
    shown = measured[:: -int(np.ceil(len(measured) / TABLE_POINTS))][::-1]
    about = [name.replace("_", " ").capitalize() for name in _ABOUT_THE_EXPERT]
    rows = [["", "Seeds", *map(str, shown), f"To {results['level']:.1%}", *about]]
    for curve in curves:
        reached = "not reached" if curve["answers_to_level"] is None else str(curve["answers_to_level"])
        figures = [f"{curve[name]:.0f}" for name in _ABOUT_THE_EXPERT]
        rows.append([curve["name"], str(len(curve["seeds"])), *(cell(curve, at) for at in shown), reached, *figures])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ("| " + " | ".join(map(str.ljust, row, widths)) + " |\n" for row in rows)
    return "Balanced accuracy in percent by answers, ± its standard error.\n\n" + "".join(lines)


def cell(curve: Mapping[str, Any], answers: int, measure: str = MEASURES[0], digits: int = 1) -> str:
    if answers not in curve["answers"]:
        return ""
    value, error = (curve[key][curve["answers"].index(answers)] for key in (measure, f"{measure}_error"))
    return f"{100 * value:.{digits}f}" + ("" if error is None else f" ± {100 * error:.{digits}f}")


def _curve(name: str, runs: Sequence[Run]) -> dict[str, Any]:
    """At the counts of answers that every seed was measured at."""
    points = [{point["answers"]: point for point in run["curve"]} for run in runs]
    answers = sorted(set.intersection(*map(set, points)))
    curve: dict[str, Any] = {"name": name, "seeds": [run["seed"] for run in runs], "answers": answers}
    for measure in MEASURES:
        values = np.array([[own[count][measure] for count in answers] for own in points], dtype=np.float64)
        errors = values.std(0, ddof=1) / len(runs) ** 0.5 if len(runs) > 1 else np.full(len(answers), np.nan)
        for key, row in ((measure, values.mean(0)), (f"{measure}_error", errors)):
            curve[key] = [None if np.isnan(value) else value for value in row.tolist()]
    return curve | {figure: float(np.mean([run[figure] for run in runs])) for figure in _ABOUT_THE_EXPERT}
