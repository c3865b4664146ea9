"""What the answers, the references and the lesion ids add up to."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from bal_desktop.arrays import Floats, Ints, cumcount, normalised
from bal_desktop.core.history import OTHER, UNSURE, UNUSABLE, History
from bal_desktop.core.pool import NONE, Pool, agreed
from bal_desktop.expert import Assessment, Evidence
from bal_desktop.store.questions import Role


class Status(IntEnum):
    NONE = 0
    SETTLED = 1
    OPEN = 2
    DISPUTED = 3
    OTHER = 4
    UNSURE = 5
    UNUSABLE = 6


class Source(IntEnum):
    EXPERT = 0
    REFERENCE = 1
    SAME_LESION = 2
    IMPORTED = 3


def word(member: Status | Source) -> str:
    return member.name.lower().replace("_", "-")


NO_CLASS_STATUS = {UNUSABLE: Status.UNUSABLE, UNSURE: Status.UNSURE, OTHER: Status.OTHER}


@dataclass(frozen=True)
class Labels:
    """Arrays over the pool's images."""

    label: Ints
    status: Ints
    source: Ints
    confidence: Floats
    entropy: Floats
    doubt: Floats
    target: Floats
    """[N, C]: what the learner trains on. A row sums to less than 1 as far as the label is in doubt."""

    @property
    def mean_entropy(self) -> float | None:
        known = self.entropy[~np.isnan(self.entropy)]
        return float(known.mean()) if len(known) else None


def gather_evidence(pool: Pool, history: History) -> Evidence:
    rows = history.take(history.assessed)
    reference = pool.reference[rows.image].clip(NONE)
    first_of_group = (cumcount(pool.group[rows.image]) == 0) & ~pool.same_group(pool.reference >= 0)[rows.image]
    return Evidence(
        image=rows.image,
        answer=rows.answer,
        expert=rows.expert,
        sitting=rows.sitting,
        batch=rows.batch,
        seconds=rows.seconds,
        reference=reference,
        # Agreeing with a prediction that was seen is no sign of attention.
        prediction=np.where(rows.blind[:, None], normalised(rows.prediction.astype(np.float64)), np.nan),
        independent=first_of_group,
        is_check=rows.has_role(Role.CHECK),
        measures_skill=rows.measures_skill,
    )


def derive_labels(pool: Pool, history: History, found: Assessment) -> Labels:
    count, classes = len(pool), history.prediction.shape[1]
    labels = Labels(
        label=np.full(count, NONE),
        status=np.full(count, Status.NONE),
        source=np.full(count, Source.EXPERT),
        confidence=np.full(count, np.nan),
        entropy=np.full(count, np.nan),
        doubt=np.zeros(count),
        target=np.zeros((count, classes)),
    )
    for code, status in NO_CLASS_STATUS.items():
        labels.status[history.image[history.answer == code]] = status
    labels.label[found.images] = found.label
    labels.status[found.images] = np.select(
        [found.settled, found.disputed], [Status.SETTLED, Status.DISPUTED], Status.OPEN
    )
    labels.entropy[found.images], labels.doubt[found.images] = found.entropy, found.doubt
    labels.target[found.images] = found.rested_ic
    _dispute_what_repeats_did_not_confirm(labels, history)
    _apply_decisions(labels, history.take(history.has_role(Role.REVIEW) & history.answered))
    decided = labels.label[found.images]
    labels.confidence[found.images] = np.where(decided >= 0, found.truth_ic[np.arange(len(decided)), decided], np.nan)
    imported = np.flatnonzero((pool.imported >= 0) & (labels.status == Status.NONE))
    _settle(labels, imported, pool.imported[imported])
    labels.source[imported] = Source.IMPORTED
    known = np.flatnonzero(pool.reference >= 0)
    _settle(labels, known, pool.reference[known])
    labels.source[known], labels.confidence[known], labels.entropy[known] = Source.REFERENCE, 1.0, np.nan
    _copy_within_lesions(labels, pool)
    return labels


def _dispute_what_repeats_did_not_confirm(labels: Labels, history: History) -> None:
    """A repeat that names no class leaves an open label with nothing more to gain from asking."""
    declined = history.images(
        history.has_role(Role.REPEAT) & history.answered & (history.answer < 0), len(labels.label)
    )
    labels.status[declined & (labels.status == Status.OPEN)] = Status.DISPUTED


def _apply_decisions(labels: Labels, decisions: History) -> None:
    for image, answer in zip(decisions.image, decisions.answer.tolist(), strict=True):
        if answer >= 0:
            _settle(labels, np.array([image]), np.array([answer]))
        else:
            labels.label[image], labels.status[image], labels.target[image] = NONE, NO_CLASS_STATUS[answer], 0
        labels.entropy[image] = np.nan


def _settle(labels: Labels, images: Ints, label: Ints) -> None:
    labels.label[images], labels.status[images], labels.doubt[images] = label, Status.SETTLED, 0
    labels.target[images] = np.eye(labels.target.shape[1])[label]


def _copy_within_lesions(labels: Labels, pool: Pool) -> None:
    """To images that were not answered themselves, where the lesion's labels agree. References outrank answers."""
    is_reference = labels.source == Source.REFERENCE
    named = (labels.label >= 0) | (labels.status == Status.OTHER)
    donors = np.flatnonzero(is_reference | (named & ~pool.same_lesion(is_reference)))
    unanimous = agreed(len(pool), pool.lesion[donors], labels.label[donors] + 1) >= 0
    donor_of = np.full(len(pool), NONE)
    donor_of[pool.lesion[donors]] = donors
    takers = (labels.status == Status.NONE) & unanimous[pool.lesion]
    donor = donor_of[pool.lesion[takers]]
    labels.label[takers] = labels.label[donor]
    labels.status[takers] = labels.status[donor]
    labels.confidence[takers] = labels.confidence[donor]
    labels.target[takers] = labels.target[donor]
    labels.source[takers] = Source.SAME_LESION
