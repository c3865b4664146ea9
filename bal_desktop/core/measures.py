"""What measuring the model gives: its accuracy, its agreement with the reader, and a forecast."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from bal_desktop.evaluation import Estimate

FORECAST_ANSWERS = 100
"""The fewest answers from which a forecast is made."""


class Gap(NamedTuple):
    """A class that accuracy leaves out, and why."""

    name: str
    references: int
    groups: int
    """The count of patients or lesions that its references come from."""
    other_source: bool = False
    """Whether its references seem to come from another source than the pool. Otherwise they are too few."""


class Measures(NamedTuple):
    """The model's two figures. One that cannot be measured is None."""

    accuracy: Estimate | None = None
    """Balanced accuracy against the references, once two classes can be measured."""
    classes: int = 0
    """The count of classes that the references can measure."""
    gaps: tuple[Gap, ...] = ()
    """The other classes. There are none in a study without any reference."""
    sensitivity: tuple[str, Estimate] | None = None
    """Where the references can measure only one class, its name and the share of them that the model finds."""
    agreement: Estimate | None = None
    """The share of the pool's cases on which the model's label is the reader's answer, from the checks."""
    checks: int | None = None
    """The count of checks that have a diagnosis, or None in a study that asks none."""

    @classmethod
    def from_saved(cls, saved: Sequence[Any]) -> Self:
        """Make measures from their saved values."""
        accuracy, classes, gaps, sensitivity, agreement, checks = saved
        return cls(
            accuracy=Estimate(*accuracy) if accuracy else None,
            classes=classes,
            gaps=tuple(Gap(*gap) for gap in gaps),
            sensitivity=(sensitivity[0], Estimate(*sensitivity[1])) if sensitivity else None,
            agreement=Estimate(*agreement) if agreement else None,
            checks=checks,
        )


class Forecast(NamedTuple):
    """What as many answers again would add to balanced accuracy on new cases like the pool's."""

    gain: float
    margin: float
    """Half the width of its 95% interval."""
