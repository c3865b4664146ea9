"""A model's performance on test cases, with the cases behind each figure.

A case that the model gives no label is never right: it counts against accuracy, sensitivity and specificity, so that
declining hard cases cannot flatter a model. Predictive values and the AUC are about the cases that get a label.

Axes: N cases, C classes.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints, tally
from bal_desktop.evaluation.accuracy import MIN_CASES, balanced_accuracy
from bal_desktop.evaluation.intervals import Estimate, count_groups, share_of
from bal_desktop.evaluation.scores import auc_estimate

NO_LABEL = -1


class Figure(NamedTuple):
    """An estimate, and the cases that it rests on."""

    estimate: Estimate | None
    """None where that would be fewer than `MIN_CASES` groups. Its `cases` are cases, and its interval counts groups."""
    rows: Ints
    """The numbers of those cases."""
    errors: Bools
    """Which of them have a label that is wrong, or missing, for what the figure is about."""
    hits: int | None = None
    """The numerator, if it is a plain share."""


class Detection(NamedTuple):
    """How well one class, or one set of classes, is told from the rest."""

    sensitivity: Figure
    specificity: Figure
    ppv: Figure
    npv: Figure
    auc: Figure


class Performance(NamedTuple):
    """Every figure for one set of cases."""

    cases: int
    groups: int
    balanced_accuracy: Figure
    unmeasurable: tuple[str, ...]
    """The classes that the balanced accuracy leaves out, as they have too few groups."""
    accuracy: Figure
    unfamiliar: Figure
    """The share of cases that get no label."""
    malignant: Detection | None
    """None unless the classes divide into malignant and benign ones."""
    classes: dict[str, Detection]
    confusion: Ints
    """True classes run down and labels across. The last column counts the cases without a label."""


@dataclass(frozen=True)
class Outcomes:
    """What is true of each case, and what the model says."""

    classes: Sequence[str]
    truth_n: Ints
    label_n: Ints
    """A class, or `NO_LABEL`."""
    probs_nc: Floats
    group_n: Ints

    def performance(self, malignant: Collection[str], among_n: Bools | None = None) -> Performance:
        """Measure the model on all cases, or on those marked. `malignant` names the classes that are, if any."""
        if among_n is None:
            among_n = np.ones(len(self.truth_n), dtype=bool)
        count = len(self.classes)
        right_n = self.label_n == self.truth_n
        unlabelled_n = self.label_n == NO_LABEL
        balanced, unmeasurable = balanced_accuracy(
            self.truth_n[among_n], self.label_n[among_n], self.group_n[among_n], count
        )
        column_n = np.where(unlabelled_n, count, self.label_n)
        return Performance(
            cases=int(among_n.sum()),
            groups=count_groups(self.group_n[among_n]),
            balanced_accuracy=_figure(balanced, among_n & ~np.isin(self.truth_n, unmeasurable), ~right_n),
            unmeasurable=tuple(self.classes[index] for index in unmeasurable),
            accuracy=self._share(right_n, among_n, ~right_n),
            unfamiliar=self._share(unlabelled_n, among_n, unlabelled_n),
            malignant=self._detection(malignant, among_n) if 0 < len(malignant) < count else None,
            classes={name: self._detection([name], among_n) for name in self.classes},
            confusion=tally(self.truth_n[among_n], column_n[among_n], (count, count + 1)).astype(np.int64),
        )

    def _detection(self, sought: Collection[str], among_n: Bools) -> Detection:
        indices = [self.classes.index(name) for name in sought]
        positive_n = np.isin(self.truth_n, indices)
        labelled_n = self.label_n != NO_LABEL
        called_positive_n = np.isin(self.label_n, indices)
        right_n = labelled_n & (called_positive_n == positive_n)
        return Detection(
            sensitivity=self._share(right_n, among_n & positive_n, ~right_n),
            specificity=self._share(right_n, among_n & ~positive_n, ~right_n),
            ppv=self._share(right_n, among_n & called_positive_n, ~right_n),
            npv=self._share(right_n, among_n & labelled_n & ~called_positive_n, ~right_n),
            auc=_figure(self._auc(positive_n, indices, among_n & labelled_n), among_n & labelled_n, ~right_n),
        )

    def _share(self, hit_n: Bools, among_n: Bools, error_n: Bools) -> Figure:
        estimate = share_of(hit_n[among_n], self.group_n[among_n]) if self._are_enough(among_n) else None
        return _figure(estimate, among_n, error_n)._replace(hits=int(hit_n[among_n].sum()))

    def _auc(self, positive_n: Bools, indices: list[int], among_n: Bools) -> Estimate | None:
        if not (self._are_enough(among_n & positive_n) and self._are_enough(among_n & ~positive_n)):
            return None
        score_n = self.probs_nc[:, indices].sum(1)
        return auc_estimate(positive_n[among_n], score_n[among_n], self.group_n[among_n])

    def _are_enough(self, among_n: Bools) -> bool:
        return count_groups(self.group_n[among_n]) >= MIN_CASES


def _figure(estimate: Estimate | None, among_n: Bools, error_n: Bools) -> Figure:
    rows = np.flatnonzero(among_n)
    return Figure(estimate._replace(cases=len(rows)) if estimate else None, rows, error_n[rows])
