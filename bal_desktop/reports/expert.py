"""Everything known about one expert, up to the last finished batch and feedback, so that it gives no control away."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats, Ints
from bal_desktop.core import blinding
from bal_desktop.core.history import UNANSWERED
from bal_desktop.core.labels import Status, word
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.evaluation import MIN_CASES, Estimate, proportion
from bal_desktop.expert import Evidence, metrics
from bal_desktop.scheduling.feedback import Feedback, first_controls, last_feedback
from bal_desktop.scheduling.repeats import RandomSample, random_sample
from bal_desktop.store.questions import Reason, Role
from bal_desktop.store.records import Answer

_NOT_SIGNED_IN = -1
"""The number of a reader who has yet to sign in, which no answer has."""


class Sitting(NamedTuple):
    """One sitting of an expert. The four arrays have an entry for each of its assessed answers."""

    number: int
    began: str
    """The time of its first answer."""
    answers: int
    batches: list[int]
    place: Ints
    """Where in the sitting the answer came, from 1."""
    batch: Ints
    lapse_rate: Floats
    tired: Floats
    """The probability that the expert was tired."""


class Repeat(NamedTuple):
    """An image that an expert was asked again, and what came of it."""

    order: int
    """The number of the repeat's answer in the log."""
    reason: Reason | None
    status: str
    answers: tuple[str, ...]
    """All the answers on the image. It is empty while the image may be asked again."""


class ExpertReport(NamedTuple):
    """An expert's skill, fatigue and repeats. What cannot be measured yet is None."""

    expert: str
    has_references: bool
    feedback: Feedback | None
    """The last one, which counts the misses."""
    self_agreement: Estimate | None
    """The share of a random sample of answers that the expert gave again. It needs `MIN_CASES` of them."""
    cross_entropy: Estimate | None
    """That of the answers under the model's predictions, in nats."""
    confusion: metrics.Confusion
    sittings: list[Sitting]
    repeats: list[Repeat]
    repeat_curves: metrics.RepeatCurves | None

    @property
    def on_controls(self) -> Estimate | None:
        """The share of the controls that matched."""
        return self.feedback.overall if self.feedback else None


def report_on(state: State, expert: str) -> ExpertReport:
    """Report on the reader of that name, from the answers that may be disclosed."""
    snapshot = blinding.disclosed(state)
    number = state.log.experts.get(expert, _NOT_SIGNED_IN)
    evidence = snapshot.evidence.take(snapshot.evidence.expert == number)
    return ExpertReport(
        expert=expert,
        has_references=state.pool.has_references,
        feedback=last_feedback(state, expert),
        self_agreement=_self_agreement(random_sample(snapshot, number, blinding.seen_by(state.log, expert))),
        cross_entropy=metrics.cross_entropy(evidence),
        confusion=_confusion(state, expert),
        sittings=_sittings(state, snapshot, expert),
        repeats=_repeats(state, snapshot, number),
        repeat_curves=_repeat_curves(snapshot, evidence, number),
    )


def _confusion(state: State, expert: str) -> metrics.Confusion:
    """Count the same answers on references as the reader's proficiency does."""
    classes = state.settings.classes
    counts = np.zeros((len(classes), len(classes) + 1), dtype=np.int64)
    if state.pool.has_references:
        for control in first_controls(state, expert):
            given = classes.index(control.answer) if control.answer in classes else len(classes)
            counts[classes.index(control.known), given] += 1
    return metrics.Confusion(counts)


def _self_agreement(sample: RandomSample) -> Estimate | None:
    """Estimate how often the second answer is the same as the first.

    It stops at the first image that still waits. Of the later ones, the doubtful may have come back sooner.
    """
    complete = np.logical_and.accumulate(sample.second != UNANSWERED)
    same = (sample.first == sample.second)[complete]
    return proportion(int(same.sum()), len(same)) if len(same) >= MIN_CASES else None


def _repeat_curves(snapshot: Snapshot, evidence: Evidence, expert: int) -> metrics.RepeatCurves | None:
    fit = snapshot.assessment.fits.get(expert)
    if fit is None:
        return None
    history = snapshot.history
    label = snapshot.labels.label
    repeated = history.image[history.has_role(Role.REPEAT) & history.assessed]
    images = np.intersect1d(repeated, evidence.image)
    images = images[label[images] >= 0]
    return metrics.repeat_curves(evidence, fit, images, label[images])


def _sittings(state: State, snapshot: Snapshot, expert: str) -> list[Sitting]:
    evidence = snapshot.evidence
    order_t = snapshot.history.order[snapshot.history.assessed]
    lapse_rate_t = np.full(len(order_t), np.nan)
    for number, fit in snapshot.assessment.fits.items():
        lapse_rate_t[evidence.expert == number] = fit.attention.rate

    sittings = []
    for number, answers in _answers_by_sitting(state, expert).items():
        rows = evidence.sitting == number
        orders = [answer.order for answer in answers]
        batches = {state.questions.by_id[answer.question].batch for answer in answers}
        sitting = Sitting(
            number=number,
            began=answers[0].time,
            answers=len(answers),
            batches=sorted(batches),
            place=np.searchsorted(orders, order_t[rows]) + 1,
            batch=evidence.batch[rows],
            lapse_rate=lapse_rate_t[rows],
            tired=snapshot.assessment.tired_t[rows],
        )
        sittings.append(sitting)
    return sittings


def _answers_by_sitting(state: State, expert: str) -> dict[int, list[Answer]]:
    """Group a reader's standing answers by sitting, leaving out their decisions on the review list."""
    by_sitting: dict[int, list[Answer]] = {}
    for answer in state.log.answers:
        stands = state.log.stands[answer.order - 1]
        if answer.expert == expert and stands and not answer.is_decision:
            by_sitting.setdefault(answer.sitting, []).append(answer)
    return by_sitting


def _repeats(state: State, snapshot: Snapshot, expert: int) -> list[Repeat]:
    history = snapshot.history.take(snapshot.history.answered)
    answers_by_image = state.answers_by_image(history)
    asked = history.take(history.has_role(Role.REPEAT) & (history.expert == expert))
    repeats = []
    for question, image, order in zip(asked.question.tolist(), asked.image.tolist(), asked.order.tolist(), strict=True):
        status = Status(snapshot.labels.status[image])
        answers = () if status == Status.OPEN else tuple(answer.value for answer in answers_by_image[image])
        repeats.append(Repeat(order, state.questions.by_id[question].reason, word(status), answers))
    return repeats
