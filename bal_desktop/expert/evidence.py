"""What the expert model reads."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints, Rows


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
