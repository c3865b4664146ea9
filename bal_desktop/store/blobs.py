"""How arrays of probabilities and scores are saved: as little-endian float16, row after row."""

import numpy as np
from numpy.typing import ArrayLike

from bal_desktop.arrays import Halves

SAVED_TYPE = np.dtype("<f2")


def to_blob(values: ArrayLike) -> bytes:
    """Encode an array."""
    return np.asarray(values, SAVED_TYPE).tobytes()


def from_blob(blob: bytes) -> Halves:
    """Decode an array, which comes back flat."""
    return np.frombuffer(blob, SAVED_TYPE)
