"""A classifier's results class by class. Figures are by image, and their intervals count groups.

scikit-learn is slow to import, so the methods that use it import it themselves.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints
from bal_desktop.evaluation.accuracy import MIN_CASES, Accuracy, balanced_accuracy
from bal_desktop.evaluation.intervals import Estimate, count_groups, share_of
from bal_desktop.evaluation.scores import auc_estimate

RELIABILITY_BINS = 5


class ClassFigures(NamedTuple):
    """One class against the rest. A figure is None where it would rest on fewer than `MIN_CASES` groups."""

    images: int
    groups: int
    sensitivity: Estimate | None
    specificity: Estimate | None
    auc: Estimate | None


@dataclass(frozen=True)
class Cases:
    """The images on which a classifier is measured, with a row for each."""

    truth: Ints
    predicted: Ints
    """The class that was decided on, which need not be the most probable one."""
    probs: Floats
    group: Ints

    @property
    def classes(self) -> int:
        """The number of classes."""
        return int(self.probs.shape[1])

    def accuracy(self) -> Accuracy:
        """Measure balanced accuracy over the classes that have enough groups."""
        return balanced_accuracy(self.truth, self.predicted, self.group, self.classes)

    def confusion(self) -> Ints:
        """Count the images, with true classes down and predicted classes across."""
        if not len(self.truth):  # scikit-learn refuses empty input.
            return np.zeros((self.classes, self.classes), dtype=np.int64)
        from sklearn.metrics import confusion_matrix

        return np.asarray(confusion_matrix(self.truth, self.predicted, labels=np.arange(self.classes)))

    def of_class(self, index: int) -> ClassFigures:
        """Measure the sensitivity, specificity and AUC of one class against the rest."""
        in_class = self.truth == index
        predicted_in_class = self.predicted == index
        sensitivity = self._share(predicted_in_class, among=in_class)
        specificity = self._share(~predicted_in_class, among=~in_class)
        area = None
        if sensitivity and specificity:
            area = auc_estimate(in_class, self.probs[:, index], self.group)
        return ClassFigures(
            images=int(in_class.sum()),
            groups=count_groups(self.group[in_class]),
            sensitivity=sensitivity,
            specificity=specificity,
            auc=area,
        )

    def roc(self, index: int) -> tuple[Floats, Floats]:
        """Return the false and the true positive rates of one class against the rest, at every threshold."""
        from sklearn.metrics import roc_curve

        false_rates, true_rates, _ = roc_curve(self.truth == index, self.probs[:, index], drop_intermediate=False)
        return false_rates, true_rates

    def reliability(self, mix: Floats) -> list[tuple[float, Estimate]]:
        """Return the points of a reliability diagram, with the images weighted to the class shares in `mix`.

        A point is the mean stated probability of the best class within one range, and how often that class was right.
        """
        stated = self.probs.max(1)
        right = self.probs.argmax(1) == self.truth
        weight = mix[self.truth] / np.bincount(self.truth)[self.truth]
        inner_edges = np.linspace(0, 1, RELIABILITY_BINS + 1)[1:-1]
        bin_index = np.searchsorted(inner_edges, stated)

        points = []
        for index in np.unique(bin_index):
            rows = bin_index == index
            mean_stated = float(np.average(stated[rows], weights=weight[rows]))
            share_right = share_of(right[rows], self.group[rows], weight[rows])
            points.append((mean_stated, share_right))
        return points

    def _share(self, hits: Bools, among: Bools) -> Estimate | None:
        if count_groups(self.group[among]) < MIN_CASES:
            return None
        return share_of(hits[among], self.group[among])


def threshold_for(sensitivity: float, positive_scores: Floats) -> float:
    """Return the highest threshold that a new positive reaches with a chance of at least `sensitivity`.

    A new score falls below the k-th lowest of n with a chance of k / (n + 1). Where the scores are too few to promise
    the sensitivity, the result is the lowest of them.
    """
    count = len(positive_scores)
    # The small addition keeps rounding from turning a whole number into the one below it.
    rank = int((1 - sensitivity) * (count + 1) + 1e-9)
    rank = min(max(rank, 1), count)
    return float(np.sort(positive_scores)[rank - 1])
