"""A study in a few numbers."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools
from bal_desktop.core import blinding
from bal_desktop.core.blinding import contradicted
from bal_desktop.core.labels import Source, Status, word
from bal_desktop.core.scanning import Skipped, has_files
from bal_desktop.core.snapshot import Round, Snapshot
from bal_desktop.core.state import State
from bal_desktop.evaluation import Estimate
from bal_desktop.registry import STRATEGIES
from bal_desktop.reports import warnings
from bal_desktop.reports.class_shares import class_shares
from bal_desktop.scheduling.feedback import Feedback, last_feedback, with_all_controls
from bal_desktop.store.catalogue import FactKind
from bal_desktop.store.questions import Role


class Summary(NamedTuple):
    """The counts of a study, with its newest figures."""

    images: int
    """Files of one picture count once."""
    skipped: list[Skipped]
    references: int
    answers: int
    statuses: dict[str, int]
    """The count of each status among the images that an expert answered, references aside."""
    same_lesion: int
    imported: int
    class_shares: dict[str, Estimate]
    """Each class's share of the pool's cases. It is empty until there are enough checks."""
    last_round: Round | None
    last_feedback: Feedback | None
    has_references: bool
    warnings: list[str]
    """Sentences about anything that the user should look into."""


def summarise(state: State, snapshot: Snapshot, *, whole_batches: bool = False) -> Summary:
    """Count a study. With `whole_batches`, the answers of the batch on screen are left out."""
    pool = snapshot.pool
    labels = snapshot.labels
    history = snapshot.history
    rows = ~history.waiting
    if whole_batches:
        rows &= blinding.in_finished_batch(snapshot)
    counted = pool.present & pool.same_lesion(history.images(rows, len(pool)) | pool.given)
    by_expert = labels.status[counted & (labels.source == Source.EXPERT)]
    for_figures = state if whole_batches else with_all_controls(state)
    return Summary(
        images=int(pool.present.sum()),
        skipped=sorted(Skipped(path, reason) for path, reason in state.catalogue.skipped.items()),
        references=int((pool.present & (pool.reference >= 0)).sum()),
        answers=int((rows & ~history.has_role(Role.REVIEW)).sum()),
        statuses={word(status): int((by_expert == status).sum()) for status in Status if status},
        same_lesion=int((counted & (labels.source == Source.SAME_LESION)).sum()),
        imported=int((counted & (labels.source == Source.IMPORTED) & (labels.label >= 0)).sum()),
        class_shares=class_shares(snapshot, rows),
        last_round=Round.from_saved(state.rounds.summaries[-1]) if state.rounds.summaries else None,
        last_feedback=last_feedback(for_figures, state.log.expert, as_told=whole_batches),
        has_references=pool.has_references,
        warnings=_warnings(state, snapshot),
    )


def _warnings(state: State, snapshot: Snapshot) -> list[str]:
    pool = snapshot.pool

    def paths_of(images: Bools) -> list[str]:
        return [pool.paths[image] for image in np.flatnonzero(images)]

    found = [warnings.recovery_line(state.recovery)] if state.recovery else []
    labels = snapshot.labels
    if disputed := paths_of(pool.present & (labels.status == Status.DISPUTED) & (labels.source == Source.REFERENCE)):
        found.append(warnings.conflicting_references(disputed))
    if disputed := paths_of(pool.present & (labels.status == Status.DISPUTED) & (labels.source == Source.IMPORTED)):
        found.append(warnings.conflicting_labels(disputed))
    if set_aside := paths_of(pool.mask(state.catalogue.facts[FactKind.DOUBTFUL_LESION].images) & pool.present):
        found.append(warnings.doubtful_lesions(set_aside))
    if doubtful := paths_of(contradicted(snapshot) & ~pool.mask([*state.log.retired, *state.log.corrections])):
        found.append(warnings.contradicted_references(doubtful))
    absent = paths_of(~pool.present & snapshot.history.images(snapshot.history.answered, len(pool)))
    if lost := [path for path in absent if path not in state.catalogue.skipped]:
        found.append(warnings.lost_images(lost))
    if unreadable := [path for path in absent if path in state.catalogue.skipped]:
        found.append(warnings.unreadable_images(unreadable))
    if not has_files(state.image_folder):
        found.append(warnings.missing_folder(state.image_folder))
    if state.settings.strategy not in STRATEGIES:
        found.append(warnings.unknown_strategy(state.settings.strategy))
    if state.unknown_settings:
        found.append(warnings.unknown_settings(state.unknown_settings))
    return found
