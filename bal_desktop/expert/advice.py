"""When to advise a break."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Ints
from bal_desktop.expert.annotator import ExpertFit

ADVISE_FROM = 0.7
SUSPECT_FROM = 0.3
MIN_SITTING = 30


class Condition(NamedTuple):
    """The expert now."""

    tired: float = 0.0
    answers: int = 0
    """In this sitting."""

    @property
    def break_advised(self) -> bool:
        return self.tired >= ADVISE_FROM and self.answers >= MIN_SITTING

    @property
    def suspect(self) -> bool:
        return self.tired >= SUSPECT_FROM


def condition(reading: ExpertFit | None, sitting_t: Ints, sitting: int) -> Condition:
    """`sitting_t` is the sitting of each of that expert's answers."""
    answers = int(np.count_nonzero(sitting_t == sitting))
    if reading is None or not answers:
        return Condition()
    return Condition(float(reading.attention.tired_then[-1]), answers)
