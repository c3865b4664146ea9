"""The report's methods section, filled from a study. Readers go by their numbers."""

from typing import Any

from matplotlib.figure import Figure

from bal_desktop.arrays import Bools
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.expert.assessment import CONSENSUS_NEEDED, LAPSE_COST, MAX_ASKS
from bal_desktop.figures.flow import flow_diagram
from bal_desktop.registry import DEFAULT_BACKBONE, Family
from bal_desktop.reports.effort import MAX_SECONDS, count_questions, efforts_of, reader_names
from bal_desktop.reports.flow import exclusions_of, flow_of
from bal_desktop.reports.label_quality import label_quality
from bal_desktop.reports.readers.agreement import Agreement, ReaderComparison
from bal_desktop.reports.readers.first_answers import Sample
from bal_desktop.reports.readers.on_references import readers_on_references
from bal_desktop.store.questions import Role
from bal_desktop.text import methods, readers
from bal_desktop.training.results import Results


def describe_methods(state: State, results: Results, min_confidence: float | None) -> dict[str, Any]:
    """Gather the values that the template of the methods section names."""
    settings = state.settings
    snapshot = state.snapshot()
    pool = snapshot.pool
    history = snapshot.history
    flow = flow_of(state, min_confidence)
    efforts = efforts_of(state)
    days = sorted(day for effort in efforts for day in (effort.first_day, effort.last_day))
    timed = [effort.seconds for effort in efforts if effort.seconds is not None]
    deciders = dict(_readings(snapshot, history.deliberate & ~history.corrects))
    return {
        "pool": methods.size_phrase(flow.pool),
        "labelled": methods.size_phrase(flow.labelled),
        "flow_boxes": methods.flow_boxes(flow, min_confidence),
        "has_ids": bool(pool.has_id.any()),
        "is_synthetic": settings.synthetic,
        "class_names": methods.class_phrases(settings.classes),
        "decided": len(deciders),
        "self_decided": len(deciders.items() & _readings(snapshot, ~history.has_role(Role.REVIEW))),
        "field_names": [field.name for field in settings.recorded_fields],
        "whole_cases": int((history.answered & history.whole_case & ~history.has_role(Role.REVIEW)).sum()),
        "shown_columns": settings.shown_columns,
        "references": int((pool.present & (pool.reference >= 0)).sum()),
        "period": methods.period(days[0], days[-1]) if days else None,
        "reading_time": methods.duration(sum(timed)) if timed else None,
        "max_minutes": MAX_SECONDS // 60,
        "efforts": [
            (effort, methods.duration(effort.seconds), methods.period(effort.first_day, effort.last_day))
            for effort in efforts
        ],
        "questions": methods.question_lines(count_questions(state)),
        "batch_size": settings.batch_size,
        "policy": settings.policy,
        "repeat_above": f"{1 / LAPSE_COST:.1%}",
        "max_asks": MAX_ASKS,
        "consensus": f"{CONSENSUS_NEEDED:.0%}",
        "quality": readers.quality_note(label_quality(snapshot, min_confidence), min_confidence),
        "agreement": _agreement_rows(state),
        "on_references": [
            (readers.share_of_cases(own), readers.share_of_cases(model))
            for _, own, model in readers_on_references(state, results)
        ],
        "exclusions": exclusions_of(state),
        "uses_batchbald": settings.strategy in ("default", "batchbald"),
        "uses_dinov2": settings.backbone == DEFAULT_BACKBONE and settings.learner_kind.family != Family.CNN,
    }


def flow_plot(state: State, min_confidence: float | None) -> Figure:
    """Draw what became of the pool's files."""
    return flow_diagram(*methods.flow_boxes(flow_of(state, min_confidence), min_confidence))


def _readings(snapshot: Snapshot, rows: Bools) -> list[tuple[int, int]]:
    """Return the lesion and the reader of each of those rows whose answer counts."""
    history = snapshot.history.take(rows & snapshot.history.answered)
    return list(zip(snapshot.pool.lesion[history.image].tolist(), history.expert.tolist(), strict=True))


def _agreement_rows(state: State) -> list[tuple[str, str, str, str]]:
    """List the figures on the class for all cases and for each sample, and then those on each field."""
    comparison = ReaderComparison(state, state.snapshot())
    overall = comparison.agreement()
    agreements = [overall]
    if len(overall.samples) > 1:
        agreements += [comparison.agreement(sample=sample) for sample in Sample]
    agreements += [comparison.agreement(field) for field in overall.fields]
    names = reader_names(state)
    return [row for agreement in agreements for row in _figures_of(agreement, names)]


def _figures_of(agreement: Agreement, names: list[str]) -> list[tuple[str, str, str, str]]:
    """List the figures that can be measured, each as its subject, its name, its value and its cases."""
    figures = [("Alpha of all readers", agreement.alpha, agreement.samples)]
    for pair in agreement.pairs:
        first, second = sorted(names.index(reader) + 1 for reader in pair.readers)
        figures.append((f"Kappa of readers {first} and {second}", pair.kappa, pair.samples))
    return [
        (agreement.field or "The class", title, readers.coefficient(estimate), readers.sample_counts(samples))
        for title, estimate, samples in figures
        if estimate
    ]
