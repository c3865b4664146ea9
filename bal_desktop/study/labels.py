"""What the answers, the references and the lesion ids add up to."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from bal_desktop.expert import Evidence, assess
from bal_desktop.expert.evidence import Floats, Ints
from bal_desktop.study.history import OTHER, UNSURE, UNUSABLE, History
from bal_desktop.study.pool import NONE, Pool, agreed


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


def word(member: Status | Source) -> str:
    return member.name.lower().replace("_", "-")


@dataclass(frozen=True)
class Labels:
    """Arrays over the pool's images."""

    label: Ints
    status: Ints
    source: Ints
    confidence: Floats
    entropy: Floats
    lapse_probability: dict[int, float]
    """By the order of the answer."""

    @property
    def mean_entropy(self) -> float | None:
        known = self.entropy[~np.isnan(self.entropy)]
        return float(known.mean()) if len(known) else None


def derive_labels(pool: Pool, history: History, classes: int) -> Labels:
    named = history.answer >= 0
    image = history.image[named]
    found = assess(Evidence(classes, image, history.answer[named], pool.reference[image].clip(NONE)))
    labels = Labels(
        label=np.full(len(pool), NONE),
        status=np.full(len(pool), Status.NONE),
        source=np.full(len(pool), Source.EXPERT),
        confidence=np.full(len(pool), np.nan),
        entropy=np.full(len(pool), np.nan),
        lapse_probability=dict(zip(history.order[named].tolist(), found.lapse_probability.tolist(), strict=True)),
    )
    for code, status in ((UNUSABLE, Status.UNUSABLE), (UNSURE, Status.UNSURE), (OTHER, Status.OTHER)):
        labels.status[history.image[history.answer == code]] = status
    labels.label[found.images] = found.label
    labels.status[found.images] = np.where(found.settled, Status.SETTLED, Status.DISPUTED)
    labels.confidence[found.images] = found.confidence
    labels.entropy[found.images] = found.entropy
    _apply_references(labels, pool)
    _copy_within_lesions(labels, pool)
    return labels


def _apply_references(labels: Labels, pool: Pool) -> None:
    known = pool.reference >= 0
    labels.label[known] = pool.reference[known]
    labels.status[known] = Status.SETTLED
    labels.source[known] = Source.REFERENCE
    labels.confidence[known] = 1.0
    labels.entropy[known] = np.nan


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
    labels.source[takers] = Source.SAME_LESION
