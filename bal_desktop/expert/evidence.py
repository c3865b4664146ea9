"""What the expert model reads. Axes: T answers in the order given, C classes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


@dataclass(frozen=True)
class Evidence:
    """The standing answers that name a class."""

    classes: int
    image: Ints
    answer: Ints
    reference: Ints
    """The image's reference class, or -1."""
