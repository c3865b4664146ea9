"""From logits to what is reported: the class mix that probabilities assume, and any operating point."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats, Ints

NAMED_SHARES = 8


class OperatingPoint(NamedTuple):
    name: str
    sensitivity: float
    threshold: float


class DecisionRule(NamedTuple):
    classes: Sequence[str]
    mix_kind: str
    """ "equal", "pool" or "own"."""
    mix: Sequence[float]
    operating_point: OperatingPoint | None = None

    def labels(self, probs_nc: Floats) -> Ints:
        """The most probable class; at an operating point, its class from the threshold up and never below."""
        if self.operating_point:
            index, probs_nc = self.classes.index(self.operating_point.name), probs_nc.copy()
            probs_nc[:, index] = np.where(probs_nc[:, index] >= self.operating_point.threshold, 2, -1)
        return np.asarray(probs_nc.argmax(1))

    def note(self) -> str:
        shares = ", ".join(f"{name} {share:.1%}" for name, share in zip(self.classes, self.mix, strict=True))
        whose = "the pool's estimated class mix" if self.mix_kind == "pool" else "a class mix set by the user"
        note = f"Probabilities assume {whose}{f' ({shares})' if len(self.mix) <= NAMED_SHARES else ''}."
        if self.mix_kind == "equal":
            note = "Probabilities assume that all classes are equally common."
        if point := self.operating_point:
            note += f" The label is {point.name} from a probability of {point.threshold:.1%},"
            note += f" set for {point.sensitivity:.0%} sensitivity."
        return note
