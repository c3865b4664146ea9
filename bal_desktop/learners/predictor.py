"""A fitted model with all that it needs to read files."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch

from bal_desktop.learners.features import Source
from bal_desktop.learners.learner import Learner, NetworkLearner
from bal_desktop.learners.model import Checkpoint, Inputs, Model
from bal_desktop.learners.networks import Networks
from bal_desktop.learners.refining import Combined, mean_logits
from bal_desktop.progress import Progress, Stage


class Refinement(NamedTuple):
    learner: NetworkLearner
    networks: Networks


@dataclass(frozen=True)
class Predictor:
    learner: Learner
    fitted: Model
    refinement: Refinement | None = None

    @property
    def model(self) -> Model:
        return Combined(self.fitted) if self.refinement else self.fitted

    def read(self, sources: Sequence[Source], progress: Progress) -> list[bool]:
        """Whether each could be read."""
        readers = [self.learner.features, *([self.refinement.learner.features] if self.refinement else [])]
        for features in readers:
            features.read_missing(sources, progress, Stage.PREDICTING)
        return [all(source.sha256 in features.cached for features in readers) for source in sources]

    def inputs(self, hashes: Sequence[str], checkpoint: Checkpoint) -> Inputs:
        inputs = self.learner.inputs(hashes, checkpoint)
        if self.refinement is None:
            return inputs
        every, pixels = torch.arange(len(hashes)), self.refinement.learner.inputs(hashes, checkpoint)
        features_nd = inputs[every]
        return torch.cat(
            [features_nd, mean_logits(self.refinement.networks, pixels, every, checkpoint).to(features_nd)], 1
        )
