"""From runs to learning curves: means over seeds, their standard errors, and the answers needed to reach a level.

Runs, curves and results are dictionaries, just as `results.json` has them.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bal_desktop.arrays import Floats

Run = dict[str, Any]
Curve = dict[str, Any]
Results = dict[str, Any]

MEASURES = ("balanced_accuracy", "accuracy", "auc")
TABLE_POINTS = 5
"""The table shows at most this many points of each curve."""
_EXPERT_COUNTS = ("settled", "lapses", "controls", "repeats", "breaks_advised")
_ROUNDING = 1e-12


def summarise(runs: Sequence[Run], level: float | None = None) -> Results:
    """Average the runs of each method into a curve, and count the answers that it needs to reach a level.

    The level is a balanced accuracy. By default it is the lowest that a curve ends on, which all of them reach.
    """
    curves = [_mean_curve(name, method_runs) for name, method_runs in _runs_by_method(runs).items()]
    curves = [curve for curve in curves if curve["answers"]]
    if level is None and curves:
        level = min(curve["balanced_accuracy"][-1] for curve in curves)
    for curve in curves:
        curve["answers_to_level"] = answers_to_reach(curve["answers"], curve["balanced_accuracy"], level or 0)
    return {"level": level, "curves": curves, "runs": list(runs)}


def answers_to_reach(answers: Sequence[int], values: Sequence[float], level: float) -> int | None:
    """Return the answers from which a curve stays at the level or above, or None if it ends below.

    It has to stay there, so that one lucky round does not count.
    """
    below = np.flatnonzero(np.array(values) < level - _ROUNDING)
    first = below[-1] + 1 if len(below) else 0
    return answers[first] if first < len(answers) else None


def format_table(results: Results) -> str:
    """Lay the curves out as a Markdown table, which also reads well in a terminal."""
    curves = results["curves"]
    if not curves:
        return "No run got labels of two classes, so there is nothing to measure.\n"
    shown = _points_to_show(curves)
    count_titles = [name.replace("_", " ").capitalize() for name in _EXPERT_COUNTS]
    rows = [["", "Seeds", *map(str, shown), f"To {results['level']:.1%}", *count_titles]]
    for curve in curves:
        accuracies = [format_accuracy(curve, answers) for answers in shown]
        reached = "not reached" if curve["answers_to_level"] is None else str(curve["answers_to_level"])
        counts = [f"{curve[name]:.0f}" for name in _EXPERT_COUNTS]
        rows.append([curve["name"], str(len(curve["seeds"])), *accuracies, reached, *counts])
    return "Balanced accuracy in percent by answers, ± its standard error.\n\n" + _markdown(rows)


def format_accuracy(curve: Curve, answers: int) -> str:
    """Return a curve's balanced accuracy in percent with its standard error, or nothing where it has no point."""
    if answers not in curve["answers"]:
        return ""
    index = curve["answers"].index(answers)
    value = curve["balanced_accuracy"][index]
    error = curve["balanced_accuracy_error"][index]
    if error is None:
        return f"{100 * value:.1f}"
    return f"{100 * value:.1f} ± {100 * error:.1f}"


def _runs_by_method(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Group runs that differ only in their seed, under a name made of what varies between the groups."""
    varying = [key for key in ("learner", "strategy") if len({run[key] for run in runs}) > 1]
    groups: dict[str, list[Run]] = {}
    for run in runs:
        name = ", ".join(run[key] for key in varying or ["strategy"])
        groups.setdefault(name, []).append(run)
    return groups


def _mean_curve(name: str, runs: Sequence[Run]) -> Curve:
    """Average runs, at the counts of answers where every one was measured."""
    points_by_run = [{point["answers"]: point for point in run["curve"]} for run in runs]
    answers = sorted(set.intersection(*map(set, points_by_run)))
    curve: Curve = {"name": name, "seeds": [run["seed"] for run in runs], "answers": answers}
    for measure in MEASURES:
        rows = [[points[count][measure] for count in answers] for points in points_by_run]
        values = np.array(rows, dtype=np.float64)
        curve[measure] = _with_none_for_nan(values.mean(0))
        curve[f"{measure}_error"] = _with_none_for_nan(_standard_errors(values))
    for count in _EXPERT_COUNTS:
        curve[count] = float(np.mean([run[count] for run in runs]))
    return curve


def _standard_errors(values: Floats) -> Floats:
    """Return the standard error of each column's mean, or NaN with only one row."""
    runs, points = values.shape
    if runs == 1:
        return np.full(points, np.nan)
    return np.asarray(values.std(0, ddof=1) / runs**0.5)


def _with_none_for_nan(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]


def _points_to_show(curves: Sequence[Curve]) -> list[int]:
    """Return evenly spaced counts of answers from the curve that went furthest, its last one among them."""
    furthest = max(curves, key=lambda curve: curve["answers"][-1])
    answers: list[int] = furthest["answers"]
    step = math.ceil(len(answers) / TABLE_POINTS)
    return sorted(answers[::-step])


def _markdown(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *body = rows
    rule = ["-" * width for width in widths]
    lines = []
    for row in (header, rule, *body):
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append(f"| {' | '.join(cells)} |\n")
    return "".join(lines)
