"""When to advise a break."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Ints
from bal_desktop.expert.annotator import ExpertFit

ADVISE_FROM = 0.7
"""The chance of being tired from which a break is advised."""
SUSPECT_FROM = 0.3
"""The chance of being tired from which it is worth testing for."""
MIN_SITTING = 30
"""No break is advised before this many answers in a sitting."""


class Condition(NamedTuple):
    """How the expert is doing at their latest answer."""

    tired: float = 0.0
    """The chance of not being fresh, given the answers so far."""
    answers: int = 0
    """The number of answers in this sitting."""

    @property
    def break_advised(self) -> bool:
        """Whether the expert is probably tired, in a sitting long enough for a break."""
        return self.tired >= ADVISE_FROM and self.answers >= MIN_SITTING

    @property
    def suspect(self) -> bool:
        """Whether the expert may be tired."""
        return self.tired >= SUSPECT_FROM


def condition(fit: ExpertFit | None, sitting_t: Ints, sitting: int) -> Condition:
    """Return an expert's condition in `sitting`, which counts as fresh until it has an answer.

    `sitting_t` is the sitting of each of that expert's answers. `fit` is None if they have not answered yet.
    """
    answers = int(np.count_nonzero(sitting_t == sitting))
    if fit is None or not answers:
        return Condition()
    return Condition(float(fit.attention.tired_filtered[-1]), answers)
