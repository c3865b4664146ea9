"""What became of every file on its way to a label that can be handed on, and what else was set aside."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools
from bal_desktop.core.labels import Source, Status
from bal_desktop.core.pool import Pool
from bal_desktop.core.state import State
from bal_desktop.evaluation.intervals import count_groups
from bal_desktop.reports.cases import count_corrected
from bal_desktop.reports.label_quality import settled_images


class Size(NamedTuple):
    """How many images a set has, and of how many cases and groups."""

    images: int
    cases: int
    groups: int


class Flow(NamedTuple):
    """The counts of a flow diagram. Each step's losses are the difference to the next."""

    files: int
    unreadable: int
    copies: int
    """Further files of a picture that the pool already has."""
    pool: Size
    unsettled: dict[Status, int]
    below_cut: int
    labelled: Size
    sources: dict[Source, int]


class Exclusions(NamedTuple):
    """The counts of what was set aside or changed along the way."""

    withdrawn_answers: int
    corrected_answers: int
    discarded_answers: int
    unblinded_answers: int
    lost_images: int
    retired_references: int
    corrected_references: int


def exclusions_of(state: State) -> Exclusions:
    """Count them in a study as it is now."""
    log = state.log
    pool = state.pool
    history = state.snapshot().history
    return Exclusions(
        withdrawn_answers=log.stands.count(False),
        corrected_answers=len(log.replaced),
        discarded_answers=int((~history.kept).sum()),
        unblinded_answers=int((history.answered & ~history.blind).sum()),
        lost_images=int((history.images(history.answered, len(pool)) & ~pool.present).sum()),
        retired_references=int((pool.mask(log.retired | log.exposed) & (pool.reference >= 0)).sum()),
        corrected_references=count_corrected(state),
    )


def flow_of(state: State, min_confidence: float | None = None) -> Flow:
    """Follow the files that the study has now, up to the settled labels with at least that confidence."""
    snapshot = state.snapshot()
    pool = snapshot.pool
    labels = snapshot.labels
    settled = settled_images(snapshot)
    kept = settled_images(snapshot, min_confidence)
    readable = sum(len(paths) for paths in state.catalogue.copies)
    unreadable = len(state.catalogue.skipped)
    statuses = np.bincount(labels.status[pool.present & ~settled])
    sources = np.bincount(labels.source[kept])
    return Flow(
        files=readable + unreadable,
        unreadable=unreadable,
        copies=readable - int(pool.present.sum()),
        pool=size_of(pool, pool.present),
        unsettled={Status(status): count for status, count in enumerate(statuses.tolist()) if count},
        below_cut=int((settled & ~kept).sum()),
        labelled=size_of(pool, kept),
        sources={Source(source): count for source, count in enumerate(sources.tolist()) if count},
    )


def size_of(pool: Pool, images: Bools) -> Size:
    """Count the marked images, with their cases and groups."""
    return Size(int(images.sum()), count_groups(pool.lesion[images]), count_groups(pool.group[images]))
