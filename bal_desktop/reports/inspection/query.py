"""Sorting and filtering the pool."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints, entropy
from bal_desktop.core.labels import Status
from bal_desktop.reports.inspection.overview import Inspection, ModelView
from bal_desktop.store.questions import Role

Score = Callable[[Inspection], Floats]
TIRED_FROM, WRONG_FROM = 0.5, 0.95
NOVEL_SPREADS = 2.25
BITS = 1 / np.log(2)
TOTAL_UNCERTAINTY, FILE_NAME, GROUP = "Total uncertainty (entropy)", "File name", "Group"


def _of_model(score: Callable[[ModelView], Floats]) -> Score:
    return lambda seen: np.where(seen.blinded, np.nan, score(seen.model) if seen.model else np.nan)


def _of_answers(score: Callable[[Inspection], Floats]) -> Score:
    return lambda seen: np.where(seen.blinded, np.nan, seen.last(score(seen), seen.snapshot.history.assessed))


def _of_questions(column: Callable[[Inspection], Ints]) -> Score:
    return lambda seen: seen.last(column(seen), np.ones(len(column(seen)), dtype=bool))


def _index(values: Callable[[Inspection], Ints]) -> Score:
    return lambda seen: np.where(values(seen) >= 0, values(seen), np.nan)


SCORES: dict[str, Score] = {
    TOTAL_UNCERTAINTY: lambda seen: BITS * entropy(seen.probs_nc),
    "The model's part (BALD)": _of_model(lambda model: BITS * model.bald_n),
    "The image's part": _of_model(lambda model: BITS * (entropy(model.probs_nc) - model.bald_n)),
    "Variation ratio": lambda seen: 1 - seen.probs_nc.max(1),
    "Margin": lambda seen: np.diff(np.sort(seen.probs_nc, axis=1)[:, -2:])[:, 0],
    "Mean STD": _of_model(lambda model: model.mean_std_n),
    "Unlike the pool": _of_model(lambda model: model.embedding.novelty_n),
    "Doubt of the label": _of_model(lambda model: model.label_doubt_n),
    "Label confidence": lambda seen: np.where(seen.blinded, np.nan, seen.snapshot.labels.confidence),
    "Label entropy": lambda seen: np.where(seen.blinded, np.nan, BITS * seen.snapshot.labels.entropy),
    "Lapse probability": _of_answers(lambda seen: seen.snapshot.assessment.lapse_t),
    "Tired probability": _of_answers(lambda seen: seen.snapshot.assessment.tired_t),
}
"""Entropies are in bits, as everywhere on screen."""
ORDERS: dict[str, Score] = {
    "Predicted class": _index(lambda seen: seen.predicted),
    "Label": _index(lambda seen: seen.label),
    "Status": _index(lambda seen: seen.snapshot.labels.status),
    "Role": _of_questions(lambda seen: seen.snapshot.history.role),
    "Batch": _of_questions(lambda seen: seen.snapshot.history.batch),
    "Expert": _of_questions(lambda seen: seen.snapshot.history.expert),
    GROUP: _index(lambda seen: seen.snapshot.pool.group),
    FILE_NAME: lambda seen: seen.name_order,
}


def scores_for(seen: Inspection) -> dict[str, Score]:
    def of_class(index: int) -> Score:
        return lambda seen: seen.probs_nc[:, index]

    return SCORES | {f"Probability of {name}": of_class(index) for index, name in enumerate(seen.classes)} | ORDERS


def _flagged(seen: Inspection) -> Bools:
    flagged = np.zeros(len(seen.blinded), dtype=bool)
    flagged[[seen.questions[key].image for key in seen.flagged]] = True
    return flagged


def _novel(seen: Inspection) -> Bools:
    novelty = SCORES["Unlike the pool"](seen)
    low, usual, high = np.quantile(known if len(known := novelty[~np.isnan(novelty)]) else [0], [0.16, 0.5, 0.84])
    return np.asarray(novelty > usual + NOVEL_SPREADS * (high - low) / 2)


class ReadyList(NamedTuple):
    members: Callable[[Inspection], Bools]
    order: str = TOTAL_UNCERTAINTY


LISTS = {
    "Whole pool": ReadyList(lambda seen: seen.snapshot.pool.present),
    "Flagged for follow-up": ReadyList(_flagged),
    "Other diagnosis": ReadyList(lambda seen: seen.snapshot.labels.status == Status.OTHER),
    "Likely wrong labels": ReadyList(
        lambda seen: SCORES["Doubt of the label"](seen) >= WRONG_FROM, "Doubt of the label"
    ),
    "Given while tired": ReadyList(lambda seen: SCORES["Tired probability"](seen) >= TIRED_FROM, "Tired probability"),
    "Disputed": ReadyList(lambda seen: seen.snapshot.labels.status == Status.DISPUTED),
    "Near-duplicates": ReadyList(lambda seen: seen.snapshot.pool.has_near_duplicate, GROUP),
    "Unlike anything else": ReadyList(_novel, "Unlike the pool"),
}


@dataclass(frozen=True)
class Query:
    ready_list: str = next(iter(LISTS))
    order: str = TOTAL_UNCERTAINTY
    descending: bool = True
    between: tuple[float, float] = (-np.inf, np.inf)
    """Bounds on what is sorted by."""
    predicted: str | None = None
    label: str | None = None
    status: Status | None = None
    role: Role | None = None
    batch: int | None = None
    expert: str | None = None
    name: str = ""
    among: Ints | None = None


class Selection(NamedTuple):
    images: Ints
    values: Floats
    """What was sorted by, over the whole pool."""
    controls: int
    """Of a batch: how many come first, as its controls."""


def select(seen: Inspection, query: Query) -> Selection:
    history, values = seen.snapshot.history, scores_for(seen)[query.order](seen)
    wanted = seen.snapshot.pool.present & LISTS[query.ready_list].members(seen)
    if np.isfinite(query.between).any():
        wanted &= (query.between[0] <= values) & (values <= query.between[1])
    for name, column in ((query.predicted, seen.predicted), (query.label, seen.label)):
        if name is not None:
            wanted &= column == seen.classes.index(name)
    if query.status is not None:
        wanted &= seen.snapshot.labels.status == query.status
    rows = np.ones(len(history.image), dtype=bool)
    if query.role:
        rows &= history.has_role(query.role)
    if query.batch is not None:
        rows &= history.batch == query.batch
    if query.expert is not None:
        rows &= history.answered & (history.expert == seen.experts.index(query.expert))
    if (query.role, query.batch, query.expert) != (None, None, None):
        wanted &= seen.asked(rows)
    if query.name:
        wanted &= np.strings.find(seen.folded_names, query.name.casefold()) >= 0
    if query.among is not None:
        wanted &= np.isin(np.arange(len(wanted)), query.among)
    images = np.flatnonzero(wanted)
    on_top = seen.asked(rows & history.has_role(Role.CONTROL))[images] & (query.batch is not None)
    order = np.lexsort((seen.name_order[images], -values[images] if query.descending else values[images], ~on_top))
    return Selection(images[order], values, int(on_top.sum()))
