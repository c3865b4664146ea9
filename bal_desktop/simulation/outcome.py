"""Holding a study's conclusions against the simulated expert's secrets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats
from bal_desktop.core.labels import Source, Status
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.errors import InputError
from bal_desktop.evaluation.scores import auc, calibration_error
from bal_desktop.store.questions import Role


class Point(NamedTuple):
    """The model on the test set."""

    answers: int
    balanced_accuracy: float
    accuracy: float
    auc: float | None
    """Each class against the rest, averaged."""


@dataclass
class Record:
    """What happened, secrets included."""

    tired: list[bool]
    sittings: list[int]
    advised_at: list[int]
    """The first answer of a sitting after which a break was advised."""
    curve: list[Point]


@dataclass(frozen=True)
class Outcome:
    answers: int
    controls: int
    repeats: int
    settled: int
    """Labels that the expert settled, references aside."""
    lapses: int
    """Settled labels that the rested expert would not have given."""
    balanced_accuracy: float | None
    tired_auc: float | None
    """How well tired answers are told from fresh ones, with hindsight."""
    breaks_advised: int
    false_advice: int
    advice_delays: list[int | None]
    """For each tired stretch, the answers until a break was advised; None if its sitting ended first."""
    calibration_error: float | None
    confidences: list[tuple[str, float, bool]]
    """Each label, its confidence, and whether it is true."""
    curve: list[Point]
    test_images_in_pool: int = 0

    def figures(self) -> dict[str, object]:
        figures = {name: value for name, value in vars(self).items() if name != "confidences"}
        figures["curve"] = [point._asdict() for point in self.curve]
        return figures | {"lapse_share": self.lapses / self.settled if self.settled else None}


def judge(snapshot: Snapshot, truth: Mapping[str, str], perceived: Mapping[str, str], record: Record) -> Outcome:
    tired, sittings, advised_at = record.tired, record.sittings, record.advised_at
    labels, history, paths = snapshot.labels, snapshot.history, snapshot.pool.paths
    own = np.flatnonzero((labels.label >= 0) & (labels.source == Source.EXPERT))
    name = {image: snapshot.settings.classes[labels.label[image]] for image in own}
    settled = own[labels.status[own] == Status.SETTLED]
    rated = own[~np.isnan(labels.confidence[own])]
    confidences = [(name[i], float(labels.confidence[i]), name[i] == truth[paths[i]]) for i in rated]
    tired_t = snapshot.assessment.tired_t
    return Outcome(
        answers=snapshot.answers,
        controls=int((history.has_role(Role.CONTROL) & history.answered).sum()),
        repeats=int((history.has_role(Role.REPEAT) & history.answered).sum()),
        settled=len(settled),
        lapses=sum(name[image] != perceived[paths[image]] for image in settled),
        balanced_accuracy=record.curve[-1].balanced_accuracy if record.curve else None,
        tired_auc=None if np.isnan(tired_t).any() else auc(np.array(tired), tired_t),
        breaks_advised=len(advised_at),
        false_advice=sum(not tired[count] for count in advised_at),
        advice_delays=_delays(tired, sittings, advised_at),
        calibration_error=calibration_error([row[1] for row in confidences], [row[2] for row in confidences]),
        confidences=confidences,
        curve=record.curve,
    )


def point_on(
    truth: Mapping[str, str], paths: Sequence[str], probs_nc: Floats, classes: Sequence[str], answers: int
) -> Point:
    known = [index for index, path in enumerate(paths) if truth.get(path) in classes]
    if not known:
        raise InputError("No readable test image has one of the pool's classes. Check the test truth.")
    true_n, probs_nc = np.array([classes.index(truth[paths[index]]) for index in known]), probs_nc[known]
    hit_n, present = probs_nc.argmax(1) == true_n, np.unique(true_n)
    areas = [area for index in present if (area := auc(true_n == index, probs_nc[:, index])) is not None]
    balanced = np.mean([hit_n[true_n == index].mean() for index in present])
    return Point(answers, float(balanced), float(hit_n.mean()), float(np.mean(areas)) if areas else None)


def _delays(tired: Sequence[bool], sittings: Sequence[int], advised_at: Sequence[int]) -> list[int | None]:
    onsets: dict[int, int] = {}
    for count in np.flatnonzero(tired).tolist():
        onsets.setdefault(sittings[count], count)
    advice = {sittings[count]: count for count in advised_at}
    # A stretch that the end of the run cut short was not missed.
    if sittings and sittings[-1] not in advice:
        onsets.pop(sittings[-1], None)
    delays = [advice[sitting] - onset + 1 if sitting in advice else None for sitting, onset in onsets.items()]
    # Advice that came before the stretch was false, not quick.
    return [delay for delay in delays if delay is None or delay > 0]
