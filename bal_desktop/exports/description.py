"""A study as outsiders may see it. Nothing here holds a file name, a path, an id, a note or a reader's name."""

import platform
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bal_desktop.core.labels import Source, word
from bal_desktop.core.snapshot import curve_of
from bal_desktop.core.state import State
from bal_desktop.figures import diagnostics
from bal_desktop.registry import LEARNERS, STRATEGIES, Family
from bal_desktop.reports.expert import report_on
from bal_desktop.reports.stopping import outlook
from bal_desktop.reports.summary import summarise
from bal_desktop.scheduling.feedback import feedback_so_far
from bal_desktop.store.log import Change
from bal_desktop.store.questions import Role
from bal_desktop.text import wording
from bal_desktop.training.results import Results
from bal_desktop.training.trainer import Trained

PUBLIC_SETTINGS = (
    "strategy",
    "learner",
    "backbone",
    "batch_size",
    "seed",
    "turn_repeats",
    "test_references",
    "show_views",
)
LIBRARIES = ("bal-desktop", "torch", "timm", "numpy", "pillow")


def describe(state: State, trained: Trained) -> dict[str, Any]:
    snapshot, settings, results = trained.snapshot, state.settings, trained.results
    pool, history, labels, images = snapshot.pool, snapshot.history, snapshot.labels, trained.fit.images
    counts = [
        *wording.count_lines(summarise(state, snapshot)),
        ("Groups", f"{len(np.unique(pool.group[pool.present])):,}"),
    ]
    roles = {role: int((history.answered & history.has_role(role)).sum()) for role in Role}
    sources = {word(source): int((labels.source[images] == source).sum()) for source in Source}
    for title, parts in (("Answers by role", roles), ("Training images by source", sources)):
        counts.append((title, ", ".join(f"{count:,} {name}" for name, count in parts.items() if count) or "none"))
    counts.append(("Answers that were not blind", f"{int((history.answered & ~history.blind).sum()):,}"))
    shown = [name for name in PUBLIC_SETTINGS if name != "backbone" or settings.learner_kind.family != Family.CNN]
    return {
        "today": date.today().isoformat(),
        "counts": counts,
        "strategy": str(STRATEGIES.get(settings.strategy, "From a package that is no longer installed")),
        "learner": _learner_used(trained),
        "fine_tuned": trained.predictor.fine_tuned is not None,
        "side": trained.predictor.learner.features.encoder.side,
        "settings": [(name.replace("_", " "), _public(name, getattr(settings, name))) for name in shown]
        + [("columns shown beside questions", ", ".join(settings.shown_columns) or "none")],
        "changes": [
            (change.answers_so_far, wording.change_line(_without_paths(change)))
            for change in state.log.changes
            if change.name not in ("more_images", "later_classes")
        ],
        "versions": [("python", platform.python_version()), *((name, version(name)) for name in LIBRARIES)],
        "note": results.decision.note(),
        "basis": wording.results_basis(results.on_references, results.cross_validated, results.cases),
        "accuracy": results.cases.accuracy().estimate,
        "classes": [
            (name, int((labels.label[images] == index).sum()), results.cases.of_class(index))
            for index, name in enumerate(settings.classes)
        ],
        "outlook": wording.outlook_line(outlook(curve_of(state.rounds.summaries))),
        "readers": [wording.expert_figures(report_on(state, name)) for name in _readers(state)],
    }


def plots_of(state: State, results: Results) -> dict[str, Figure]:
    plots = case_plots(results)
    if len(results.images):
        plots["confusion"] = diagnostics.confusion_matrix(results.cases, results.decision.classes)
    if points := [(point.answers, point.accuracy) for point in curve_of(state.rounds.summaries) if point.accuracy]:
        plots["learning"] = diagnostics.share_curve(
            points, f"{wording.accuracy_title(results.on_references)}, balanced"
        )
    for number, name in enumerate(_readers(state), start=1):
        if points := [(step.answers, step.overall) for step in feedback_so_far(state, name)]:
            title = f"{wording.expert_title(state.pool.has_references)} of reader {number}"
            plots[f"reader-{number}"] = diagnostics.share_curve(points, title)
    return plots


def case_plots(results: Results) -> dict[str, Figure]:
    if not len(results.images):
        return {}
    classes, point = results.decision.classes, results.decision.operating_point
    return {
        "roc": diagnostics.roc_curves(results.cases, classes, classes.index(point.name) if point else None),
        "reliability": diagnostics.reliability_curve(results.cases, np.array(results.decision.mix)),
    }


def _readers(state: State) -> list[str]:
    return list(dict.fromkeys(answer.expert for answer in state.log.answers))


def _learner_used(trained: Trained) -> str:
    kind = trained.snapshot.settings.learner_kind
    if kind.adds_fine_tuned and trained.predictor.fine_tuned is None:
        return LEARNERS["head"].summary
    return kind.summary


def _without_paths(change: Change) -> Change:
    if change.name != "backbone":
        return change
    return change._replace(before=_public(change.name, change.before), after=_public(change.name, change.after))


def _public(name: str, value: Any) -> str:
    if name == "backbone" and (Path(value).is_absolute() or value[1:2] == ":"):
        return "a local model"
    return (
        ", ".join(value)
        if isinstance(value, list)
        else {True: "yes", False: "no"}[value]
        if isinstance(value, bool)
        else str(value)
    )
