"""A classifier on its cases, class by class. Figures are by image; their intervals count groups."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bal_desktop.evaluation.accuracy import MIN_CASES, Accuracy, balanced_accuracy
from bal_desktop.evaluation.intervals import Estimate, share_of
from bal_desktop.evaluation.scores import auc_estimate

RELIABILITY_BINS = 5

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


class ClassFigures(NamedTuple):
    """None where either side has too few groups."""

    images: int
    groups: int
    sensitivity: Estimate | None
    specificity: Estimate | None
    auc: Estimate | None


@dataclass(frozen=True)
class Cases:
    truth: Ints
    predicted: Ints
    probs: Floats
    group: Ints

    @property
    def classes(self) -> int:
        return int(self.probs.shape[1])

    def accuracy(self) -> Accuracy:
        return balanced_accuracy(self.truth, self.predicted, self.group, self.classes)

    def confusion(self) -> Ints:
        """True classes down, predicted classes across."""
        cells = np.bincount(self.truth * self.classes + self.predicted, minlength=self.classes**2)
        return cells.reshape(self.classes, self.classes)

    def of_class(self, index: int) -> ClassFigures:
        own, right = self.truth == index, (self.predicted == index) == (self.truth == index)
        groups = [len(np.unique(self.group[side])) for side in (own, ~own)]
        sensitivity, specificity = (
            share_of(right[side], self.group[side]) if count >= MIN_CASES else None
            for side, count in zip((own, ~own), groups, strict=True)
        )
        area = auc_estimate(own, self.probs[:, index], self.group) if sensitivity and specificity else None
        return ClassFigures(int(own.sum()), groups[0], sensitivity, specificity, area)

    def roc(self, index: int) -> tuple[Floats, Floats]:
        """False and true positive rates at every threshold."""
        scores, own = self.probs[:, index], self.truth == index
        thresholds = np.append(np.inf, np.unique(scores)[::-1])
        false, true = (1 - np.searchsorted(np.sort(scores[side]), thresholds) / side.sum() for side in (~own, own))
        return false, true

    def reliability(self, mix: Floats) -> list[tuple[float, Estimate]]:
        """The stated probability of the best class against how often it is right, among cases weighted to `mix`."""
        stated, right = self.probs.max(1), self.probs.argmax(1) == self.truth
        weight = mix[self.truth] / np.bincount(self.truth)[self.truth]
        range_of = np.searchsorted(np.linspace(0, 1, RELIABILITY_BINS + 1)[1:-1], stated)
        bins = (range_of == index for index in np.unique(range_of))
        return [
            (
                float(np.average(stated[rows], weights=weight[rows])),
                share_of(right[rows], self.group[rows], weight[rows]),
            )
            for rows in bins
        ]


def threshold_for(sensitivity: float, positive_scores: Floats) -> float:
    """The highest threshold that a new positive reaches with that chance; the lowest score where they are too few."""
    allowed_misses = int((1 - sensitivity) * (len(positive_scores) + 1) + 1e-9)
    return float(np.sort(positive_scores)[min(max(0, allowed_misses - 1), len(positive_scores) - 1)])
