"""From a model's logits to what is reported: the class mix that probabilities assume, and the rule for the label."""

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
    offsets: Sequence[float]
    """What is added to the model's logits to give those probabilities."""
    balanced: bool
    """Whether the label is the most probable class under an equal mix, and not under `mix`."""
    operating_point: OperatingPoint | None = None

    @classmethod
    def with_equal_mix(cls, classes: Sequence[str]) -> Self:
        """Return the rule under which all classes are equally common."""
        count = len(classes)
        return cls(classes, "equal", mix=[1 / count] * count, offsets=[0.0] * count, balanced=True)

    def labels(self, probs_nc: Floats, equal_nc: Floats) -> Ints:
        """Return each image's class, from its probabilities under this rule's mix and under an equal one.

        The class of an operating point is given from its threshold up, and never below it.
        """
        rank_nc = np.array(equal_nc if self.balanced else probs_nc)
        point = self.operating_point
        if point:
            index = self.classes.index(point.name)
            rank_nc[:, index] = np.where(probs_nc[:, index] >= point.threshold, np.inf, -np.inf)
        return np.asarray(rank_nc.argmax(1))

    def label_rule(self) -> str:
        """Name the rule for the label in a few words, for a cell of a table."""
        rule = "balanced" if self.balanced else "most probable"
        point = self.operating_point
        return f"{point.name} from {point.threshold:.6g}, else {rule}" if point else rule

    def note(self) -> str:
        """Say what the probabilities assume, and how the label is chosen."""
        sentences = [self.mix_note()]
        point = self.operating_point
        if point:
            sentences.append(
                f"The label is {point.name} from a probability of {point.threshold:.1%}, "
                f"set for {point.sensitivity:.0%} sensitivity."
            )
        if self.balanced and self.mix_kind != "equal":
            subject = "Any other label" if point else "The label"
            sentences.append(
                f"{subject} is balanced: it treats all classes as equally common, so that rare ones are not lost, "
                "and need not be the most probable class."
            )
        return " ".join(sentences)

    def mix_note(self) -> str:
        """Say what the probabilities assume."""
        if self.mix_kind == "equal":
            return "Probabilities assume that all classes are equally common."
        mix = "the pool's estimated class mix" if self.mix_kind == "pool" else "a class mix set by the user"
        if len(self.mix) > MAX_NAMED_SHARES:
            return f"Probabilities assume {mix}."
        shares = ", ".join(f"{name} {share:.1%}" for name, share in zip(self.classes, self.mix, strict=True))
        return f"Probabilities assume {mix} ({shares})."
