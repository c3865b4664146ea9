"""From a model's logits to what is reported: the class mix that probabilities assume, and any operating point."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from bal_desktop.arrays import Floats, Ints

MAX_NAMED_SHARES = 8
"""With more classes than this, the note does not list their shares."""


class OperatingPoint(NamedTuple):
    """The probability from which the class `name` is given, set so that it reaches a sensitivity."""

    name: str
    sensitivity: float
    threshold: float


class DecisionRule(NamedTuple):
    """How probabilities are reported, and how they become labels."""

    classes: Sequence[str]
    mix_kind: str
    """Where the mix comes from: "equal", "pool" or "own"."""
    mix: Sequence[float]
    """The share of each class that probabilities assume."""
    operating_point: OperatingPoint | None = None

    @classmethod
    def with_equal_mix(cls, classes: Sequence[str]) -> Self:
        """Return the default rule, under which all classes are equally common."""
        return cls(classes, "equal", [1 / len(classes)] * len(classes))

    def labels(self, probs_nc: Floats) -> Ints:
        """Return each image's most probable class.

        The class of an operating point is given from its threshold up, and never below it.
        """
        point = self.operating_point
        if point is None:
            return np.asarray(probs_nc.argmax(1))
        index = self.classes.index(point.name)
        rank_nc = probs_nc.copy()
        rank_nc[:, index] = np.where(probs_nc[:, index] >= point.threshold, np.inf, -np.inf)
        return np.asarray(rank_nc.argmax(1))

    def note(self) -> str:
        """Say in a sentence or two what the probabilities assume, and how the label follows from them."""
        point = self.operating_point
        if point is None:
            return self._mix_note()
        return (
            f"{self._mix_note()} The label is {point.name} from a probability of {point.threshold:.1%}, "
            f"set for {point.sensitivity:.0%} sensitivity."
        )

    def _mix_note(self) -> str:
        if self.mix_kind == "equal":
            return "Probabilities assume that all classes are equally common."
        mix = "the pool's estimated class mix" if self.mix_kind == "pool" else "a class mix set by the user"
        if len(self.mix) > MAX_NAMED_SHARES:
            return f"Probabilities assume {mix}."
        shares = ", ".join(f"{name} {share:.1%}" for name, share in zip(self.classes, self.mix, strict=True))
        return f"Probabilities assume {mix} ({shares})."
