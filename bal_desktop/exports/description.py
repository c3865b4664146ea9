"""A study as outsiders may see it. Nothing here holds a file name, a path, an id, a note or a reader's name."""

import platform
from collections.abc import Mapping
from datetime import date
from importlib.metadata import version
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bal_desktop.core.fields import fields_of
from bal_desktop.core.labels import Source, word
from bal_desktop.core.settings import Settings
from bal_desktop.core.snapshot import accuracy_curve, agreement_curve, curve_of
from bal_desktop.core.state import State
from bal_desktop.figures import diagnostics
from bal_desktop.registry import LEARNERS, STRATEGIES, Family
from bal_desktop.reports.effort import reader_names
from bal_desktop.reports.expert import report_on
from bal_desktop.reports.flow import exclusions_of
from bal_desktop.reports.stopping import outlook
from bal_desktop.reports.summary import Summary, summarise
from bal_desktop.scheduling.feedback import feedback_so_far
from bal_desktop.store.questions import Role
from bal_desktop.store.records import Change
from bal_desktop.text import measures, wording
from bal_desktop.training.results import Results, Trained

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
UNLISTED_CHANGES = ("more_images", "later_classes")
LIBRARIES = ("bal-desktop", "torch", "timm", "numpy", "pillow")
MISSING_STRATEGY = "From a package that is no longer installed"

Pairs = list[tuple[str, str]]
"""The rows of a table with two columns: a title and its value."""


def describe(state: State, trained: Trained) -> dict[str, Any]:
    """Gather the values that the report's and the model card's templates name."""
    settings = state.settings
    results = trained.results
    summary = summarise(state, trained.snapshot)
    training_labels = trained.snapshot.labels.label[trained.fit.images]
    classes = [
        (name, int((training_labels == index).sum()), results.cases.of_class(index))
        for index, name in enumerate(settings.classes)
    ]
    changes = [
        (change.answers_so_far, wording.change_line(_public_change(change)))
        for change in state.log.changes
        if change.name not in UNLISTED_CHANGES
    ]
    return {
        "today": date.today().isoformat(),
        "counts": _counts(state, trained, summary),
        "shares": measures.share_lines(summary.class_shares, settings.classes),
        "shares_basis": measures.shares_basis(summary.class_shares),
        "strategy": str(STRATEGIES.get(settings.strategy, MISSING_STRATEGY)),
        "learner": _learner_summary(trained),
        "fine_tuned": trained.predictor.fine_tuned is not None,
        "finds_unfamiliar": trained.classifier.familiarity is not None,
        "side": trained.predictor.side,
        "settings": _public_settings(settings),
        "changes": changes,
        "versions": _versions(),
        "note": results.decision.note(),
        "basis": measures.results_basis(results.on_references, results.cross_validated, results.cases),
        "model_figures": measures.model_figures(results.measures),
        "classes": classes,
        "outlook": measures.outlook_line(outlook(trained.snapshot, state.rounds.summaries)),
        "readers": [wording.expert_figures(report_on(state, name)) for name in reader_names(state)],
    }


def plots_of(state: State, results: Results) -> dict[str, Figure]:
    """Draw each of the report's plots that has something to show, under the name of its file."""
    plots = case_plots(results)
    if len(results.images):
        plots["confusion"] = diagnostics.confusion_matrix(results.cases, results.decision.classes, _standard(results))
    rounds = curve_of(state.rounds.summaries)
    if accuracies := accuracy_curve(rounds):
        plots["learning"] = diagnostics.share_curve(accuracies, measures.accuracy(rounds[-1].measures).title)
    if agreements := agreement_curve(rounds):
        plots["agreement"] = diagnostics.share_curve(agreements, measures.agreement(rounds[-1].measures).title)
    for number, name in enumerate(reader_names(state), start=1):
        controls = [(step.answers, step.overall) for step in feedback_so_far(state, name)]
        if controls:
            title = f"{wording.expert_title(state.pool.has_references)} of reader {number}"
            plots[f"reader-{number}"] = diagnostics.share_curve(controls, title)
    return plots


def case_plots(results: Results) -> dict[str, Figure]:
    """Draw the ROC and reliability curves, or nothing if no case measures the model yet."""
    if len(results.images) == 0:
        return {}
    decision = results.decision
    point = decision.operating_point
    marked_class = decision.classes.index(point.name) if point else None
    return {
        "roc": diagnostics.roc_curves(results.cases, decision.classes, marked_class),
        "reliability": diagnostics.reliability_curve(results.cases, np.array(decision.mix)),
    }


def _standard(results: Results) -> str:
    return "Confirmed diagnosis" if results.on_references else "The reader's answer"


def _counts(state: State, trained: Trained, summary: Summary) -> Pairs:
    snapshot = trained.snapshot
    pool = snapshot.pool
    history = snapshot.history
    groups = len(np.unique(pool.group[pool.present]))
    by_role = {role.value: int((history.answered & history.has_role(role)).sum()) for role in Role}
    training_sources = snapshot.labels.source[trained.fit.images]
    by_source = {word(source): int((training_sources == source).sum()) for source in Source}
    exclusions = exclusions_of(state)
    return [
        *wording.count_lines(summary),
        ("References whose diagnosis was corrected", f"{exclusions.corrected_references:,}"),
        ("References retired as controls", f"{exclusions.retired_references:,}"),
        ("Groups", f"{groups:,}"),
        ("Answers by role", _list_counts(by_role)),
        ("Training images by source", _list_counts(by_source)),
        ("Answers that were not blind", f"{exclusions.unblinded_answers:,}"),
    ]


def _list_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none"


def _public_settings(settings: Settings) -> Pairs:
    names = list(PUBLIC_SETTINGS)
    if settings.learner_kind.family == Family.CNN:
        names.remove("backbone")
    pairs = [(name.replace("_", " "), _public_value(name, getattr(settings, name))) for name in names]
    pairs.append(("columns shown beside questions", ", ".join(settings.shown_columns) or "none"))
    return pairs


def _public_value(setting: str, value: Any) -> str:
    if setting == "backbone" and _is_path(value):
        return "a local model"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)


def _is_path(backbone: str) -> bool:
    """Tell a folder from a model's name, on whichever system the study was made."""
    return PurePosixPath(backbone).is_absolute() or bool(PureWindowsPath(backbone).drive)


def _public_change(change: Change) -> Change:
    """Leave out a backbone's path, and all of a field but its name."""
    if change.name == "backbone":
        before, after = (_public_value(change.name, value) for value in (change.before, change.after))
        return change._replace(before=before, after=after)
    if change.name == "fields":
        return change._replace(before=_field_names(change.before), after=_field_names(change.after))
    return change


def _field_names(saved: Any) -> list[str]:
    return [field.name for field in fields_of(saved, classes=())]


def _learner_summary(trained: Trained) -> str:
    """Describe the model as it is, which for `combined` is the head if no fine-tuned backbone was kept."""
    kind = trained.snapshot.settings.learner_kind
    if kind.adds_fine_tuned and trained.predictor.fine_tuned is None:
        return LEARNERS["head"].summary
    return kind.summary


def _versions() -> Pairs:
    libraries = [(name, version(name)) for name in LIBRARIES]
    return [("python", platform.python_version()), *libraries]
