"""Sorting and filtering the pool. Everything goes by a code here, and `text.inspection` has the captions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints
from bal_desktop.core.labels import Status
from bal_desktop.reports.inspection.overview import Inspection
from bal_desktop.store.questions import Role

TIRED_FROM = 0.5
WRONG_FROM = 0.95
NOVEL_SPREADS = 2.25
"""An image is unlike anything else when its novelty is this many standard deviations above the usual."""


class Score(Enum):
    """A figure that an image can have. Entropies are in nats."""

    ENTROPY = auto()
    BALD = auto()
    ALEATORIC = auto()
    VARIATION_RATIO = auto()
    MARGIN = auto()
    MEAN_STD = auto()
    NOVELTY = auto()
    LABEL_ERROR = auto()
    LABEL_CONFIDENCE = auto()
    LABEL_ENTROPY = auto()
    LAPSE = auto()
    TIRED = auto()


@dataclass(frozen=True)
class ProbabilityOf:
    """The score that is the model's probability of one class."""

    name: str


class Order(Enum):
    """Something to sort by whose values mean nothing as figures."""

    PREDICTED = auto()
    LABEL = auto()
    STATUS = auto()
    ROLE = auto()
    BATCH = auto()
    EXPERT = auto()
    GROUP = auto()
    PATH = auto()


SortKey = Score | ProbabilityOf | Order


class ReadyList(Enum):
    """A part of the pool that is often looked for."""

    WHOLE_POOL = auto()
    FLAGGED = auto()
    OTHER_DIAGNOSIS = auto()
    LIKELY_WRONG = auto()
    TIRED = auto()
    DISPUTED = auto()
    NEAR_DUPLICATES = auto()
    NOVEL = auto()
    UNFAMILIAR = auto()


@dataclass(frozen=True)
class Query:
    """Which images to show, and in what order. A filter that is None lets every image through."""

    ready_list: ReadyList = ReadyList.WHOLE_POOL
    order: SortKey = Score.ENTROPY
    descending: bool = True
    between: tuple[float, float] = (-np.inf, np.inf)
    """Bounds on what is sorted by."""
    predicted: str | None = None
    label: str | None = None
    status: Status | None = None
    role: Role | None = None
    batch: int | None = None
    expert: str | None = None
    """These three must all hold for one and the same question about the image."""
    name: str = ""
    """A part of the image's path, in any case."""
    among: Ints | None = None


class Selection(NamedTuple):
    """What a query found."""

    images: Ints
    values: Floats
    """What was sorted by, over the whole pool."""
    controls: int
    """How many images come first, as the controls of the batch that was asked for."""


def select(inspection: Inspection, query: Query) -> Selection:
    """Find and sort the images that fit a query. Those without a value come last, and ties go by path."""
    history = inspection.snapshot.history
    values = sort_values(inspection, query.order)
    wanted = _matching_images(inspection, query)
    if np.isfinite(query.between).any():
        low, high = query.between
        wanted &= (low <= values) & (values <= high)

    rows = _matching_questions(inspection, query)
    if query.role is not None or query.batch is not None or query.expert is not None:
        wanted &= history.images(rows, len(inspection))
    images = np.flatnonzero(wanted)

    leads = np.zeros(len(images), dtype=bool)
    if query.batch is not None:
        controls = history.images(rows & history.has_role(Role.CONTROL), len(inspection))
        leads = controls[images]
    rising = -values[images] if query.descending else values[images]
    order = np.lexsort((inspection.path_rank[images], rising, ~leads))  # The last key counts most.
    return Selection(images[order], values, controls=int(leads.sum()))


def sort_keys(classes: Sequence[str]) -> list[SortKey]:
    """List all that a study with these classes can be sorted by."""
    probabilities = [ProbabilityOf(name) for name in classes]
    return [*Score, *probabilities, *Order]


def sort_values(inspection: Inspection, key: SortKey) -> Floats:
    """Return each image's value for a sort key, or NaN where it has none or is blinded."""
    if isinstance(key, ProbabilityOf):
        return inspection.probs_nc[:, inspection.classes.index(key.name)]
    if isinstance(key, Score):
        return SCORES[key](inspection)
    return ORDERS[key](inspection)


def usual_order(ready_list: ReadyList) -> SortKey:
    """Return what a ready list is best sorted by."""
    return _LIST_ORDERS.get(ready_list, Score.ENTROPY)


def _matching_images(inspection: Inspection, query: Query) -> Bools:
    """Mark the images that pass the filters on an image itself."""
    wanted = inspection.present & LISTS[query.ready_list](inspection)
    if query.predicted is not None:
        wanted &= inspection.predicted == inspection.classes.index(query.predicted)
    if query.label is not None:
        wanted &= inspection.label == inspection.classes.index(query.label)
    if query.status is not None:
        wanted &= inspection.status == query.status
    if query.name:
        wanted &= np.strings.find(inspection.folded_paths, query.name.casefold()) >= 0
    if query.among is not None:
        wanted &= np.isin(np.arange(len(inspection)), query.among)
    return wanted


def _matching_questions(inspection: Inspection, query: Query) -> Bools:
    """Mark the rows of the history that pass the filters on a question."""
    history = inspection.snapshot.history
    rows = np.ones(len(history.image), dtype=bool)
    if query.role is not None:
        rows &= history.has_role(query.role)
    if query.batch is not None:
        rows &= history.batch == query.batch
    if query.expert is not None:
        rows &= history.answered & (history.expert == inspection.experts.index(query.expert))
    return rows


def _margin(inspection: Inspection) -> Floats:
    rising_nc = np.sort(inspection.probs_nc, axis=1)
    return rising_nc[:, -1] - rising_nc[:, -2]


def _of_last_answer(inspection: Inspection, values_t: Floats) -> Floats:
    """Give each image the value of its last assessed answer."""
    history = inspection.snapshot.history
    values_n = np.full(len(inspection), np.nan)
    values_n[history.image[history.assessed]] = values_t
    return inspection.blind(values_n)


def _of_last_question(inspection: Inspection, column: Ints) -> Floats:
    """Give each image what a column of the history holds for its last question."""
    values_n = np.full(len(inspection), np.nan)
    values_n[inspection.snapshot.history.image] = column
    return values_n


def _nan_if_none(codes_n: Ints) -> Floats:
    return np.where(codes_n >= 0, codes_n, np.nan)


def _novel(inspection: Inspection) -> Bools:
    novelty = inspection.novelty
    known = novelty[~np.isnan(novelty)]
    if not len(known):
        return np.zeros(len(inspection), dtype=bool)
    # These quantiles lie a standard deviation from the middle of a normal distribution, and outliers do not move them.
    low, usual, high = np.quantile(known, [0.16, 0.5, 0.84])
    spread = (high - low) / 2
    return np.asarray(novelty > usual + NOVEL_SPREADS * spread)


SCORES: dict[Score, Callable[[Inspection], Floats]] = {
    Score.ENTROPY: lambda inspection: inspection.entropy,
    Score.BALD: lambda inspection: inspection.bald,
    Score.ALEATORIC: lambda inspection: inspection.entropy - inspection.bald,
    Score.VARIATION_RATIO: lambda inspection: 1 - inspection.probs_nc.max(1),
    Score.MARGIN: _margin,
    Score.MEAN_STD: lambda inspection: inspection.mean_std,
    Score.NOVELTY: lambda inspection: inspection.novelty,
    Score.LABEL_ERROR: lambda inspection: inspection.label_error,
    Score.LABEL_CONFIDENCE: lambda inspection: inspection.blind(inspection.snapshot.labels.confidence),
    Score.LABEL_ENTROPY: lambda inspection: inspection.blind(inspection.snapshot.labels.entropy),
    Score.LAPSE: lambda inspection: _of_last_answer(inspection, inspection.snapshot.assessment.lapse_t),
    Score.TIRED: lambda inspection: _of_last_answer(inspection, inspection.snapshot.assessment.tired_t),
}
ORDERS: dict[Order, Callable[[Inspection], Floats]] = {
    Order.PREDICTED: lambda inspection: _nan_if_none(inspection.predicted),
    Order.LABEL: lambda inspection: _nan_if_none(inspection.label),
    Order.STATUS: lambda inspection: _nan_if_none(inspection.status),
    Order.ROLE: lambda inspection: _of_last_question(inspection, inspection.snapshot.history.role),
    Order.BATCH: lambda inspection: _of_last_question(inspection, inspection.snapshot.history.batch),
    Order.EXPERT: lambda inspection: _of_last_question(inspection, inspection.snapshot.history.expert),
    Order.GROUP: lambda inspection: _nan_if_none(inspection.snapshot.pool.group),
    Order.PATH: lambda inspection: inspection.path_rank.astype(np.float64),
}
LISTS: dict[ReadyList, Callable[[Inspection], Bools]] = {
    ReadyList.WHOLE_POOL: lambda inspection: inspection.present,
    ReadyList.FLAGGED: lambda inspection: inspection.flagged,
    ReadyList.OTHER_DIAGNOSIS: lambda inspection: inspection.status == Status.OTHER,
    ReadyList.LIKELY_WRONG: lambda inspection: inspection.label_error >= WRONG_FROM,
    ReadyList.TIRED: lambda inspection: sort_values(inspection, Score.TIRED) >= TIRED_FROM,
    ReadyList.DISPUTED: lambda inspection: inspection.status == Status.DISPUTED,
    ReadyList.NEAR_DUPLICATES: lambda inspection: inspection.snapshot.pool.has_near_duplicate,
    ReadyList.NOVEL: _novel,
    ReadyList.UNFAMILIAR: lambda inspection: inspection.unfamiliar,
}
_LIST_ORDERS: dict[ReadyList, SortKey] = {
    ReadyList.LIKELY_WRONG: Score.LABEL_ERROR,
    ReadyList.TIRED: Score.TIRED,
    ReadyList.NEAR_DUPLICATES: Order.GROUP,
    ReadyList.NOVEL: Score.NOVELTY,
    ReadyList.UNFAMILIAR: Score.NOVELTY,
}
