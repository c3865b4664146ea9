"""The facts about one image: its label, why it was asked, its answers and the images near it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats
from bal_desktop.core.labels import Source, Status
from bal_desktop.reports.inspection.overview import Inspection
from bal_desktop.store.questions import QuestionRecord, Reason, Role
from bal_desktop.store.records import Answer

NEIGHBOURS = 4
NEIGHBOUR_CANDIDATES = 40
GROUP_SHOWN = 8

Chances = Sequence[tuple[str, float]]
"""Classes with their probabilities, the most probable first."""


class LabelDetails(NamedTuple):
    """An image's label, and how sure that is."""

    name: str | None
    """The class, if there is one."""
    status: Status
    source: Source
    rested: Chances = ()
    """What the rested expert would answer. Only an expert's label has this, and `truth`."""
    truth: Chances = ()


class QuestionDetails(NamedTuple):
    """Why an image was asked, on one occasion."""

    batch: int
    role: Role
    reason: Reason | None
    strategy: str | None
    rank: int | None
    prediction: Chances
    """For a new question, what the model gave before it was asked."""


class AnswerDetails(NamedTuple):
    """An answer about an image, and what became of it."""

    answer: Answer
    role: Role
    lapse_probability: float | None
    counts: bool
    """False once it is undone, replaced or discarded."""
    note: str


class ImageDetails(NamedTuple):
    """All that may be told of one image. Of a blinded one, that is only its group."""

    label: LabelDetails | None
    questions: list[QuestionDetails]
    answers: list[AnswerDetails]
    neighbours: list[int]
    """The most alike among the labelled images of other groups."""
    group: list[int]
    """Some of the other images of its group."""


def details_of(inspection: Inspection, image: int) -> ImageDetails:
    """Gather the facts about one image."""
    group = _others_in_group(inspection, image)
    if inspection.blinded[image]:
        return ImageDetails(label=None, questions=[], answers=[], neighbours=[], group=group)
    history = inspection.snapshot.history
    questions = [inspection.questions[question] for question in history.question[history.image == image].tolist()]
    return ImageDetails(
        label=_label(inspection, image),
        questions=[_question(question, inspection.classes) for question in questions],
        answers=_answers(inspection, image),
        neighbours=_neighbours(inspection, image),
        group=group,
    )


def _others_in_group(inspection: Inspection, image: int) -> list[int]:
    group_n = inspection.snapshot.pool.group
    members = np.flatnonzero((group_n == group_n[image]) & inspection.present)
    others = members[members != image]
    return [int(other) for other in others[:GROUP_SHOWN]]


def _label(inspection: Inspection, image: int) -> LabelDetails:
    classes = inspection.classes
    status = Status(inspection.status[image])
    source = Source(inspection.snapshot.labels.source[image])
    if inspection.label[image] < 0:
        return LabelDetails(None, status, source)

    name = classes[inspection.label[image]]
    assessment = inspection.snapshot.assessment
    rows = np.flatnonzero(assessment.images == image)
    if source != Source.EXPERT or not len(rows):
        return LabelDetails(name, status, source)
    return LabelDetails(
        name=name,
        status=status,
        source=source,
        rested=_chances(assessment.rested_ic[rows[0]], classes),
        truth=_chances(assessment.truth_ic[rows[0]], classes),
    )


def _question(question: QuestionRecord, classes: Sequence[str]) -> QuestionDetails:
    prediction: Chances = ()
    if question.role == Role.NEW and question.prediction is not None and not np.isnan(question.prediction[0]):
        prediction = _chances(question.prediction.astype(np.float64), classes)
    return QuestionDetails(
        batch=question.batch,
        role=question.role,
        reason=question.reason,
        strategy=question.strategy,
        rank=question.rank,
        prediction=prediction,
    )


def _chances(probs_c: Floats, classes: Sequence[str]) -> Chances:
    return [(classes[index], float(probs_c[index])) for index in np.argsort(-probs_c)]


def _answers(inspection: Inspection, image: int) -> list[AnswerDetails]:
    history = inspection.snapshot.history
    assessed_orders = history.order[history.assessed].tolist()
    lapse_by_order = dict(zip(assessed_orders, inspection.snapshot.assessment.lapse_t.tolist(), strict=True))
    counting_orders = set(history.order[history.answered & (history.image == image)].tolist())

    found = []
    for answer in inspection.answers:
        question = inspection.questions[answer.question]
        if question.image != image:
            continue
        details = AnswerDetails(
            answer=answer,
            role=question.role,
            lapse_probability=lapse_by_order.get(answer.order),
            counts=answer.order in counting_orders,
            note=inspection.notes.get(question.id, ""),
        )
        found.append(details)
    return found


def _neighbours(inspection: Inspection, image: int) -> list[int]:
    """Find the most alike labelled images, each from a group of its own."""
    if inspection.model is None or inspection.predicted[image] < 0:
        return []
    unit_nd = inspection.model.unit_nd
    group_n = inspection.snapshot.pool.group
    labelled = np.flatnonzero((inspection.label >= 0) & inspection.present & (group_n != group_n[image]))
    similarity = unit_nd[labelled] @ unit_nd[image]
    nearest = labelled[np.argsort(-similarity)[:NEIGHBOUR_CANDIDATES]]
    _, first_of_group = np.unique(group_n[nearest], return_index=True)
    one_a_group = nearest[np.sort(first_of_group)]
    return [int(other) for other in one_a_group[:NEIGHBOURS]]
