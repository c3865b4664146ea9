"""A fitted model with all that it needs to read files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from bal_desktop.learners.features import Source
from bal_desktop.learners.finetuning import Combined, mean_logits
from bal_desktop.learners.learner import Learner, NetworkLearner
from bal_desktop.learners.model import CancelCheck, Inputs, Model
from bal_desktop.learners.networks import Networks
from bal_desktop.progress import Progress, Stage


class FineTuned(NamedTuple):
    learner: NetworkLearner
    networks: Networks


@dataclass(frozen=True)
class Predictor:
    learner: Learner
    fitted: Model
    refinement: FineTuned | None = None

    @property
    def model(self) -> Model:
        return Combined(self.fitted) if self.refinement else self.fitted

    def read(self, sources: Sequence[Source], progress: Progress) -> list[bool]:
        """Whether each could be read."""
        readers = [self.learner.features, *([self.refinement.learner.features] if self.refinement else [])]
        for features in readers:
            features.extract_missing(sources, progress, Stage.PREDICTING)
        return [all(source.sha256 in features.cached for features in readers) for source in sources]

    def inputs(self, hashes: Sequence[str], check_cancelled: CancelCheck) -> Inputs:
        return self._joined(lambda learner: learner.inputs(hashes, check_cancelled), check_cancelled)

    def inputs_from(self, squares: Sequence[NDArray[np.uint8]], check_cancelled: CancelCheck) -> Inputs:
        return self._joined(lambda learner: learner.inputs_from(squares), check_cancelled)

    def _joined(self, inputs_of: Callable[[Learner], Inputs], check_cancelled: CancelCheck) -> Inputs:
        inputs = inputs_of(self.learner)
        if self.refinement is None:
            return inputs
        every = torch.arange(len(inputs))
        logits_nc = mean_logits(self.refinement.networks, inputs_of(self.refinement.learner), every, check_cancelled)
        return torch.cat([inputs[every], logits_nc.to(self.fitted.labelled_mix_c)], dim=1)
