"""One image's story."""

from typing import NamedTuple

import numpy as np

from bal_desktop.core.classes import full_name
from bal_desktop.core.labels import Source, Status, word
from bal_desktop.reports.inspection.overview import Inspection
from bal_desktop.store.log import Answer
from bal_desktop.store.questions import QuestionRecord, Role

NEIGHBOURS, GROUP_SHOWN = 4, 8
_WHY = {
    Role.CONTROL: "to measure the expert",
    Role.CHECK: "drawn at random, to measure the model",
    Role.REVIEW: "decided openly",
}


class Given(NamedTuple):
    answer: Answer
    role: Role
    lapse_probability: float | None
    counts: bool
    blind: bool
    note: str


class ImageDetails(NamedTuple):
    label: str
    """The class with its status, source and confidence, and the posterior over the classes that were given."""
    reasons: list[str]
    answers: list[Given]
    neighbours: list[int]
    """The most alike among the labelled images of other groups."""
    group: list[int]


def image_details(seen: Inspection, image: int) -> ImageDetails:
    pool = seen.snapshot.pool
    group = [int(other) for other in np.flatnonzero((pool.group == pool.group[image]) & pool.present) if other != image]
    history = seen.snapshot.history
    reasons = [_reason(seen, seen.questions[key]) for key in history.question[history.image == image].tolist()]
    if seen.blinded[image]:
        return ImageDetails("", [], [], [], group[:GROUP_SHOWN])
    return ImageDetails(
        _label(seen, image), reasons, _answers(seen, image), _neighbours(seen, image), group[:GROUP_SHOWN]
    )


def _label(seen: Inspection, image: int) -> str:
    labels, assessment = seen.snapshot.labels, seen.snapshot.assessment
    status, source = Status(labels.status[image]), Source(labels.source[image])
    if labels.label[image] < 0:
        return f"No label: {word(status)}." if status else "No label yet."
    line = f"{full_name(seen.classes[labels.label[image]])}: {word(status)}, from {word(source).replace('-', ' ')}."
    for row in np.flatnonzero((assessment.images == image) & (source == Source.EXPERT)):
        for what, posterior in (
            ("Rested, the expert would say", assessment.rested_ic),
            ("The true class is", assessment.truth_ic),
        ):
            likely = [index for index in np.argsort(-posterior[row])[:3] if posterior[row, index] >= 0.005]
            chances = ", ".join(f"{seen.classes[index]} {posterior[row, index]:.0%}" for index in likely)
            line += f"\n{what} {chances}." * bool(likely)
    return line


def _reason(seen: Inspection, question: QuestionRecord) -> str:
    why = (question.reason and str(question.reason)) or _WHY.get(question.role, "the last images left")
    line = f"Batch {question.batch}, {question.role}: {why}."
    probs = np.empty(0) if question.prediction is None else question.prediction
    if question.role == Role.NEW and len(probs) and not np.isnan(probs[0]):
        line += (
            f" The model then gave {', '.join(f'{seen.classes[i]} {probs[i]:.0%}' for i in np.argsort(-probs)[:2])}."
        )
    return line


def _answers(seen: Inspection, image: int) -> list[Given]:
    history = seen.snapshot.history
    lapses = dict(zip(history.order[history.assessed].tolist(), seen.snapshot.assessment.lapse_t.tolist(), strict=True))
    counting, swayed = (
        set(history.order[rows & (history.image == image)].tolist()) for rows in (history.answered, ~history.blind)
    )
    return [
        Given(
            answer,
            question.role,
            lapses.get(answer.order),
            answer.order in counting,
            answer.order not in swayed,
            seen.notes.get(question.id, ""),
        )
        for answer in seen.answers
        if (question := seen.questions[answer.question]).image == image
    ]


def _neighbours(seen: Inspection, image: int) -> list[int]:
    pool = seen.snapshot.pool
    if seen.model is None or seen.predicted[image] < 0:
        return []
    labelled = np.flatnonzero((seen.label >= 0) & pool.present & (pool.group != pool.group[image]))
    likeness = seen.model.unit_nd[labelled] @ seen.model.unit_nd[image]
    nearest = labelled[np.argsort(-likeness)[: 10 * NEIGHBOURS]]
    return [int(other) for other in nearest[np.sort(np.unique(pool.group[nearest], return_index=True)[1])][:NEIGHBOURS]]
