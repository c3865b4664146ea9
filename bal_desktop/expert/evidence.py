"""The input of the expert model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints, Rows


@dataclass(frozen=True)
class Evidence(Rows):
    """The blind answers that stand and name a class, with a row for each in the order they were given."""

    image: Ints
    answer: Ints
    expert: Ints
    sitting: Ints
    batch: Ints
    seconds: Floats
    """How long the answer took, or NaN if that is unknown."""
    reference: Ints
    """The image's reference class, or -1."""
    prediction: Floats
    """The model's class probabilities [T, C] from before it had seen an answer on the image, or NaN if it had none."""
    independent: Bools
    """Whether the model had seen no answer on the image's group either."""
    is_check: Bools
    measures_skill: Bools
    """False for an answer that was not blind, or was changed after feedback."""

    @classmethod
    def from_answers(cls, image: Ints, answer: Ints, classes: int) -> Self:
        """Make the evidence of one expert in one sitting, with no times, model or references.

        This is for answers that come from no study. Set other columns with `dataclasses.replace`.
        """
        count = len(image)
        return cls(
            image=image,
            answer=answer,
            expert=np.zeros(count, dtype=np.int64),
            sitting=np.zeros(count, dtype=np.int64),
            batch=np.zeros(count, dtype=np.int64),
            seconds=np.full(count, np.nan),
            reference=np.full(count, -1),
            prediction=np.full((count, classes), np.nan),
            independent=np.ones(count, dtype=bool),
            is_check=np.zeros(count, dtype=bool),
            measures_skill=np.ones(count, dtype=bool),
        )

    @property
    def classes(self) -> int:
        """The number of classes."""
        return int(self.prediction.shape[1])

    @property
    def has_reference(self) -> Bools:
        """Whether each answer is on a reference."""
        return self.reference >= 0

    @property
    def has_prediction(self) -> Bools:
        """Whether the model had a prediction for each answer's image."""
        return np.asarray(~np.isnan(self.prediction[:, 0]))

    @property
    def is_reference_control(self) -> Bools:
        """Whether each answer is on a reference and counts towards the expert's skill."""
        return self.has_reference & self.measures_skill

    @property
    def model_probs(self) -> Floats:
        """The predictions, with equal probabilities where there was none."""
        return np.nan_to_num(self.prediction, nan=1 / self.classes)
