"""Array types and the small numpy functions that several packages share.

Throughout the program, the end of an array's name lists its axes: `probs_nc` has a row for each of N images and a
column for each of C classes. K counts a model's samples, D features, and T answers in the order they were given.
"""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Halves = NDArray[np.float16]
Bools = NDArray[np.bool_]

INFORMATION_UNIT = "nats"
"""That of every entropy: in the code, on screen and in files."""


@dataclass(frozen=True)
class Rows:
    """A table whose fields are arrays of one length."""

    def take(self, rows: Bools | Ints) -> Self:
        """Return the rows that a mask or a list of indices selects."""
        columns = {field.name: getattr(self, field.name)[rows] for field in fields(self)}
        return replace(self, **columns)

    def concat(self, more: Self) -> Self:
        """Return these rows followed by `more`."""
        names = [field.name for field in fields(self)]
        columns = {name: np.concatenate([getattr(self, name), getattr(more, name)]) for name in names}
        return replace(self, **columns)


def normalised(values: Floats) -> Floats:
    """Scale the last axis so that it sums to 1."""
    return np.asarray(values / values.sum(-1, keepdims=True))


def softmax(logits: Floats) -> Floats:
    """Turn logits into probabilities along the last axis."""
    return normalised(np.exp(logits - logits.max(-1, keepdims=True)))


def entropy(probs: Floats) -> Floats:
    """Compute the entropy along the last axis, in nats."""
    return np.asarray(-(probs * np.log(probs.clip(1e-300))).sum(-1))


def tally(owner: Ints, answer: Ints, shape: tuple[int, int], weights: Floats | None = None) -> Floats:
    """Sum the weights of each owner's answers by class, into an array of `shape` (owners, classes)."""
    owners, classes = shape
    sums = np.bincount(owner * classes + answer, weights, minlength=owners * classes)
    return sums.reshape(shape).astype(np.float64)


def cumcount(owner: Ints) -> Ints:
    """Count, for each row, the earlier rows that have the same owner."""
    order = np.argsort(owner, kind="stable")
    first_of_owner = np.searchsorted(owner[order], owner[order])
    counts = np.empty(len(owner), dtype=np.int64)
    counts[order] = np.arange(len(owner)) - first_of_owner
    return counts
