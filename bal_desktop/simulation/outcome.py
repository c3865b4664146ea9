"""Holding a study's conclusions against the simulated expert's secrets."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bal_desktop.core.labels import Source, Status
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.errors import InputError
from bal_desktop.evaluation import balanced_accuracy_score
from bal_desktop.evaluation.scores import auc, calibration_error
from bal_desktop.simulation.experts import SimulatedExpert
from bal_desktop.store.questions import Role

if TYPE_CHECKING:
    from bal_desktop.training.predict import Predictions


class Point(NamedTuple):
    """How the model did on the test set after some number of answers."""

    answers: int
    balanced_accuracy: float
    accuracy: float
    auc: float | None
    """The mean over the classes, each against the rest."""


class RatedLabel(NamedTuple):
    """A label with the confidence that the study gave it."""

    label: str
    confidence: float
    is_true: bool


@dataclass
class Record:
    """What happened in a run, the expert's secrets included. Answers and sittings are numbered from 0."""

    tired: list[bool] = field(default_factory=list)
    """For each answer, whether the expert was tired."""
    sittings: list[int] = field(default_factory=list)
    """For each answer, its sitting."""
    advised_at: list[int] = field(default_factory=list)
    """The answers after which a break was advised, for the first time in their sitting."""
    curve: list[Point] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    """The results of one run."""

    answers: int
    controls: int
    repeats: int
    unsure: int
    """The images that were left at "can't tell", as those without votes are."""
    settled: int
    """The labels that the expert settled, references aside."""
    lapses: int
    """The settled labels that the rested expert would not have given."""
    balanced_accuracy: float | None
    """That of the last model, on the test set."""
    tired_auc: float | None
    """How well tired answers are told from fresh ones, with hindsight."""
    breaks_advised: int
    false_advice: int
    """The breaks that were advised to a fresh expert."""
    advice_delays: list[int | None]
    """For each tired stretch, the answers until a break was advised, or None if its sitting ended first."""
    calibration_error: float | None
    confidences: list[RatedLabel]
    curve: list[Point]
    test_images_in_pool: int
    expert: SimulatedExpert = field(compare=False)
    """The expert as the run left them, with their secrets."""

    def to_json(self) -> dict[str, object]:
        """Return the results as `results.json` has them, which is without the single labels and the expert."""
        results = dict(vars(self))
        del results["confidences"]
        del results["expert"]
        results["curve"] = [point._asdict() for point in self.curve]
        results["lapse_share"] = self.lapses / self.settled if self.settled else None
        return results


def judge(
    snapshot: Snapshot,
    truth: Mapping[str, str],
    expert: SimulatedExpert,
    record: Record,
    *,
    test_hashes: Collection[str] = (),
) -> Outcome:
    """Compare a study's labels and advice with the truth, and with the expert's perception and state."""
    labels = snapshot.labels
    history = snapshot.history
    settled = 0
    lapses = 0
    rated = []
    for image in np.flatnonzero((labels.label >= 0) & (labels.source == Source.EXPERT)):
        path = snapshot.pool.paths[image]
        label = snapshot.settings.classes[labels.label[image]]
        if labels.status[image] == Status.SETTLED:
            settled += 1
            if label != expert.perceived[path]:
                lapses += 1
        if not np.isnan(labels.confidence[image]):
            rated.append(RatedLabel(label, float(labels.confidence[image]), is_true=label == truth[path]))

    tired_t = snapshot.assessment.tired_t
    return Outcome(
        answers=snapshot.answers,
        controls=int((history.has_role(Role.CONTROL) & history.answered).sum()),
        repeats=int((history.has_role(Role.REPEAT) & history.answered).sum()),
        unsure=int((labels.status == Status.UNSURE).sum()),
        settled=settled,
        lapses=lapses,
        balanced_accuracy=record.curve[-1].balanced_accuracy if record.curve else None,
        tired_auc=None if np.isnan(tired_t).any() else auc(np.array(record.tired), tired_t),
        breaks_advised=len(record.advised_at),
        false_advice=sum(not record.tired[index] for index in record.advised_at),
        advice_delays=_advice_delays(record),
        calibration_error=calibration_error_of(rated),
        confidences=rated,
        curve=record.curve,
        test_images_in_pool=len(set(test_hashes) & set(snapshot.pool.hashes)),
        expert=expert,
    )


def calibration_error_of(labels: Sequence[RatedLabel]) -> float | None:
    """Return how far the labels' confidence is from their accuracy, or None if there are no labels."""
    return calibration_error([label.confidence for label in labels], [label.is_true for label in labels])


def measure_point(truth: Mapping[str, str], predictions: "Predictions", *, answers: int) -> Point:
    """Score predictions, leaving out the images whose truth is none of the classes."""
    paths = predictions.paths
    classes = predictions.decision.classes
    known = [row for row, path in enumerate(paths) if truth.get(path) in classes]
    if not known:
        raise InputError("No readable test image has one of the pool's classes. Check the test truth.")
    probs_nc = predictions.probs_nc[known]
    true_n = np.array([classes.index(truth[paths[row]]) for row in known])
    predicted_n = predictions.label_n[known]
    areas = [auc(true_n == index, probs_nc[:, index]) for index in np.unique(true_n)]
    measured_areas = [area for area in areas if area is not None]
    return Point(
        answers=answers,
        balanced_accuracy=balanced_accuracy_score(true_n, predicted_n),
        accuracy=float(np.mean(predicted_n == true_n)),
        auc=float(np.mean(measured_areas)) if measured_areas else None,
    )


def _advice_delays(record: Record) -> list[int | None]:
    """Return, for each tired stretch, the answers until a break was advised, or None if none was."""
    onsets: dict[int, int] = {}
    for index in np.flatnonzero(record.tired).tolist():
        onsets.setdefault(record.sittings[index], index)
    advice = {record.sittings[index]: index for index in record.advised_at}

    delays: list[int | None] = []
    for sitting, onset in onsets.items():
        if sitting in advice:
            # Advice that came before the stretch was false, not quick.
            if advice[sitting] >= onset:
                delays.append(advice[sitting] - onset + 1)
        # A stretch that the end of the run cut short was not missed.
        elif sitting != record.sittings[-1]:
            delays.append(None)
    return delays
