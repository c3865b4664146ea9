"""Balanced accuracy, as a plain number and with an interval that counts groups instead of images."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats, Ints, tally
from bal_desktop.evaluation.intervals import Estimate, count_groups, interval_of_mean, share_of

MIN_CASES = 5
"""The fewest groups of a class on which a figure is reported."""


class Accuracy(NamedTuple):
    """A balanced accuracy, and the classes that it leaves out."""

    estimate: Estimate | None
    """The figure over the measurable classes, or None until there are two of them."""
    unmeasurable: tuple[int, ...]
    """The classes with fewer than `MIN_CASES` groups."""


def balanced_accuracy_score(truth_n: Ints, predicted_n: Ints, weights_n: Floats | None = None) -> float:
    """Return the mean, over the classes in `truth_n`, of the weighted share of a class that is predicted right.

    There must be at least one image, and the weights of each class must not all be zero.
    """
    recalls = []
    for index in np.unique(truth_n):
        in_class = truth_n == index
        weights = None if weights_n is None else weights_n[in_class]
        recalls.append(float(np.average(predicted_n[in_class] == index, weights=weights)))
    return sum(recalls) / len(recalls)


def balanced_accuracy(truth: Ints, predicted: Ints, group: Ints, classes: int) -> Accuracy:
    """Measure balanced accuracy with its interval, over the classes that have at least `MIN_CASES` groups.

    `truth`, `predicted` and `group` have an entry for each image. `classes` is the number of classes.
    """
    recalls = []
    unmeasurable = []
    for index in range(classes):
        in_class = truth == index
        if count_groups(group[in_class]) < MIN_CASES:
            unmeasurable.append(index)
        else:
            recalls.append(share_of(predicted[in_class] == index, group[in_class]))
    if len(recalls) < 2:
        return Accuracy(None, tuple(unmeasurable))

    measurable = ~np.isin(truth, unmeasurable)
    value = balanced_accuracy_score(truth[measurable], predicted[measurable])
    correlation = _correlation_of_recalls(truth[measurable], group[measurable])
    return Accuracy(interval_of_mean(value, recalls, correlation), tuple(unmeasurable))


def _correlation_of_recalls(truth_n: Ints, group_n: Ints) -> Floats:
    """Return how the classes' recalls would correlate if a group's images were always right or wrong together."""
    classes, class_n = np.unique(truth_n, return_inverse=True)
    groups, owner_n = np.unique(group_n, return_inverse=True)
    counts_gc = tally(owner_n, class_n, (len(groups), len(classes)))
    unit_gc = counts_gc / np.linalg.norm(counts_gc, axis=0)
    return np.asarray(unit_gc.T @ unit_gc)
