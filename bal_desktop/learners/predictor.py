"""A fitted model with all that it needs to predict from files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch

from bal_desktop.learners.features import ImageFile, Square
from bal_desktop.learners.finetuning import Combined
from bal_desktop.learners.learner import Learner, NetworkLearner
from bal_desktop.learners.model import CancelCheck, Inputs, Model
from bal_desktop.learners.networks import Networks
from bal_desktop.progress import Progress, Stage


class FineTuned(NamedTuple):
    """A fine-tuned backbone, and the learner that prepares its pixels."""

    learner: NetworkLearner
    networks: Networks


@dataclass(frozen=True)
class Predictor:
    """The model whose predictions users see: the one that is measured, inspected and exported."""

    learner: Learner
    fitted: Model
    fine_tuned: FineTuned | None = None

    @property
    def model(self) -> Model:
        """The fitted model, averaged with the fine-tuned backbone if there is one."""
        return Combined(self.fitted) if self.fine_tuned else self.fitted

    @property
    def side(self) -> int:
        """The side of the square that the model sees of each image, in pixels."""
        return self.learner.features.encoder.side

    def extract_features(self, files: Sequence[ImageFile], progress: Progress) -> list[bool]:
        """Cache what the model needs of each file, and return for each whether that succeeded."""
        caches = [self.learner.features]
        if self.fine_tuned:
            caches.append(self.fine_tuned.learner.features)
        for features in caches:
            features.extract_missing(files, progress, Stage.PREDICTING)
        return [all(file.sha256 in features.cached for features in caches) for file in files]

    def inputs(self, hashes: Sequence[str], check_cancelled: CancelCheck) -> Inputs:
        """Return the model's inputs for images whose features have been extracted."""
        return self._joined(lambda learner: learner.inputs(hashes, check_cancelled), check_cancelled)

    def inputs_from(self, squares: Sequence[Square], check_cancelled: CancelCheck) -> Inputs:
        """Return the model's inputs for pixels that are in no file."""
        return self._joined(lambda learner: learner.inputs_from(squares), check_cancelled)

    def _joined(self, inputs_of: Callable[[Learner], Inputs], check_cancelled: CancelCheck) -> Inputs:
        """Append the logits of any fine-tuned backbone to the learner's inputs, as `Combined` takes them."""
        inputs = inputs_of(self.learner)
        if self.fine_tuned is None:
            return inputs
        every = torch.arange(len(inputs))
        pixels = inputs_of(self.fine_tuned.learner)
        logits_nc = self.fine_tuned.networks.mean_logits(pixels, every, check_cancelled)
        return torch.cat([inputs[every], logits_nc.to(self.fitted.labelled_mix_c)], dim=1)
