"""What the expert model reads."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


@dataclass(frozen=True)
class Rows:
    """Arrays of one length."""

    def only(self, rows: Bools | Ints) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    def followed_by(self, more: Self) -> Self:
        names = [field.name for field in fields(self)]
        return replace(self, **{name: np.concatenate([getattr(self, name), getattr(more, name)]) for name in names})


@dataclass(frozen=True)
class Evidence(Rows):
    """The blind answers that stand and name a class."""

    image: Ints
    answer: Ints
    expert: Ints
    sitting: Ints
    batch: Ints
    seconds: Floats
    reference: Ints
    """The image's reference class, or -1."""
    prediction: Floats
    """[T, C], from before the model had seen an answer on the image. NaN where there was none."""
    independent: Bools
    """The model had seen no answer on the image's group either."""
    is_check: Bools
    measures_skill: Bools
    """False for an answer changed after feedback, and for a retired control."""

    @property
    def classes(self) -> int:
        return int(self.prediction.shape[1])

    @classmethod
    def plain(cls, classes: int, image: Ints, answer: Ints, **columns: Any) -> Self:
        """One expert in one sitting, with no model and no references, unless `columns` say otherwise."""
        count = len(image)
        defaults: dict[str, Any] = {name: np.zeros(count, dtype=np.int64) for name in ("expert", "sitting", "batch")}
        defaults |= {name: np.ones(count, dtype=bool) for name in ("independent", "measures_skill")}
        defaults |= {"seconds": np.full(count, np.nan), "prediction": np.full((count, classes), np.nan)}
        defaults |= {"reference": np.full(count, -1), "is_check": np.zeros(count, dtype=bool)}
        return cls(image, answer, **defaults | columns)


def normalised(values: Floats) -> Floats:
    return np.asarray(values / values.sum(-1, keepdims=True))


def softmax(logits: Floats) -> Floats:
    return normalised(np.exp(logits - logits.max(-1, keepdims=True)))


def entropy(probs: Floats) -> Floats:
    return np.asarray(-(probs * np.log(probs.clip(1e-300))).sum(-1))


def tally(owner: Ints, answer: Ints, shape: tuple[int, int], weights: Floats | None = None) -> Floats:
    """[owners, C]: the sum of the weights of each owner's answers, by class."""
    return np.bincount(owner * shape[1] + answer, weights, shape[0] * shape[1]).reshape(shape).astype(np.float64)


def places(owner: Ints) -> Ints:
    """For each row, how many earlier rows have the same owner."""
    order = np.argsort(owner, kind="stable")
    result = np.empty(len(owner), dtype=np.int64)
    result[order] = np.arange(len(owner)) - np.searchsorted(owner[order], owner[order])
    return result
