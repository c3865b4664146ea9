"""Everything known about one expert, up to the last finished batch and feedback, so that it gives no control away."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats, Ints
from bal_desktop.core import blinding
from bal_desktop.core.labels import Source, Status, word
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.evaluation import Estimate, proportion
from bal_desktop.expert import metrics as figures
from bal_desktop.scheduling.feedback import feedback_so_far
from bal_desktop.store.questions import Reason, Role


class Sitting(NamedTuple):
    number: int
    began: str
    answers: int
    batches: list[int]
    place: Ints
    """Where in the sitting each assessed answer came, from 1. The next three run beside it."""
    batch: Ints
    lapse_rate: Floats
    tired: Floats


class Repeat(NamedTuple):
    order: int
    reason: Reason | None
    status: str
    answers: tuple[str, ...]
    """Empty while the image may be asked again."""


class ExpertReport(NamedTuple):
    expert: str
    has_references: bool
    on_controls: Estimate | None
    on_labels: Estimate | None
    """The share of this expert's labels that should be true, allowing for how hard those images are."""
    self_agreement: Estimate | None
    cross_entropy: Estimate | None
    confusion: figures.Confusion
    sittings: list[Sitting]
    repeats: list[Repeat]
    repeat_curves: figures.RepeatCurves | None


def report_on(state: State, expert: str) -> ExpertReport:
    snapshot, index = blinding.disclosed(state), state.log.experts.get(expert, -1)
    own = snapshot.evidence.take(snapshot.evidence.expert == index)
    feedback, confusion, labels = feedback_so_far(state, expert), figures.confusion(own), snapshot.labels
    labelled = np.unique(own.image)
    confidence = labels.confidence[labelled[labels.source[labelled] == Source.EXPERT]]
    confidence, controls = confidence[~np.isnan(confidence)], int(confusion.counts.sum())
    history = snapshot.history
    repeated = np.intersect1d(history.image[history.has_role(Role.REPEAT) & history.assessed], labelled)
    repeated = repeated[labels.label[repeated] >= 0]
    reading = snapshot.assessment.fits.get(index)
    return ExpertReport(
        expert=expert,
        has_references=state.pool.has_references,
        on_controls=feedback[-1].overall if feedback else None,
        # It rests on the controls, so it is no surer than they are.
        on_labels=proportion(float(confidence.mean()) * controls, controls) if controls and len(confidence) else None,
        self_agreement=figures.self_agreement(own),
        cross_entropy=figures.cross_entropy(own),
        confusion=confusion,
        sittings=_sittings(state, snapshot, expert),
        repeats=_repeats(state, snapshot, index),
        repeat_curves=figures.repeat_curves(own, reading, repeated, labels.label[repeated]) if reading else None,
    )


def _sittings(state: State, snapshot: Snapshot, expert: str) -> list[Sitting]:
    log, questions = state.log, state.questions.by_id
    given: dict[int, list[int]] = {}
    for answer in log.answers:
        if log.stands[answer.order - 1] and answer.expert == expert and questions[answer.question].role != Role.REVIEW:
            given.setdefault(answer.sitting, []).append(answer.order)
    evidence, orders = snapshot.evidence, snapshot.history.order[snapshot.history.assessed]
    rate = np.full(len(orders), np.nan)
    for index, reading in snapshot.assessment.fits.items():
        rate[evidence.expert == index] = reading.attention.rate
    sittings = []
    for number, own in given.items():
        rows = evidence.sitting == number
        batches = sorted({questions[log.answers[order - 1].question].batch for order in own})
        curves = (
            np.searchsorted(own, orders[rows]) + 1,
            evidence.batch[rows],
            rate[rows],
            snapshot.assessment.tired_t[rows],
        )
        sittings.append(Sitting(number, log.answers[own[0] - 1].time, len(own), batches, *curves))
    return sittings


def _repeats(state: State, snapshot: Snapshot, expert: int) -> list[Repeat]:
    history = snapshot.history.take(snapshot.history.answered)
    given = state.answers_by_image(history)
    repeats = []
    asked = history.take(history.has_role(Role.REPEAT) & (history.expert == expert))
    for question, image, order in zip(asked.question.tolist(), asked.image.tolist(), asked.order.tolist(), strict=True):
        status = Status(snapshot.labels.status[image])
        answers = () if status == Status.OPEN else tuple(answer.value for answer in given[image])
        repeats.append(Repeat(order, state.questions.by_id[question].reason, word(status), answers))
    return repeats
