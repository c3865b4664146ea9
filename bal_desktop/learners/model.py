"""What every learner takes and gives.

Axes: N images, K posterior samples, C classes, D features, M images of the pool.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import torch
from torch import Tensor

from bal_desktop.acquisition import Scores

ENSEMBLE_MEMBERS = 5
"""As in Beluch and others (2018)."""
LOWEST_LOGIT = -40

CancelCheck = Callable[[], None]
"""Called often during long work, which it stops by raising."""


class Inputs(Protocol):
    """What a model takes, by image: features in memory, or pixels that are fetched when asked for."""

    def __len__(self) -> int: ...

    def __getitem__(self, images: Tensor, /) -> Tensor: ...


@dataclass(frozen=True)
class TrainingSet:
    """The labelled images of a pool, with the inputs of the whole pool."""

    inputs: Inputs
    images_n: Tensor
    """Where the labelled images are among the inputs."""
    targets_nc: Tensor
    share_n: Tensor
    """How much each image counts: the views of one lesion are not independent cases."""
    pool_m: Tensor
    """The inputs that the labelled ones were chosen from, themselves included."""

    @property
    def counts_c(self) -> Tensor:
        """The number of cases in each class."""
        return self.share_n @ self.targets_nc

    def take(self, rows: Tensor) -> Self:
        """Return the labelled images that a mask or a list of rows selects, in the same pool."""
        return replace(self, images_n=self.images_n[rows], targets_nc=self.targets_nc[rows], share_n=self.share_n[rows])


class Model(torch.nn.Module):
    """K networks. Called on inputs, it gives their logits [N, K, C] under an equal class mix, and features [N, D]."""

    labelled_mix_c: Tensor
    """Added to the logits, it gives the probabilities that were fitted to the labels, which acquisition needs."""

    @property
    def chunk(self) -> int:
        """The number of inputs to take at once."""
        raise NotImplementedError

    def reported(self) -> "Model":
        """Return the model behind the probabilities that users see."""
        return self

    def tensors(self) -> dict[str, Tensor]:
        """Return the weights by name, ready to be saved."""
        return {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}

    def logits(self, inputs: Inputs, images: Tensor, check_cancelled: CancelCheck) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield the logits and the features of `images`, a chunk at a time."""
        for part in images.split(self.chunk):
            check_cancelled()
            yield self(inputs[part])

    def mean_logits(self, inputs: Inputs, images: Tensor, check_cancelled: CancelCheck) -> Tensor:
        """Return the [N, C] logits of `images`, averaged over the samples."""
        return torch.cat([logits_nkc.mean(1) for logits_nkc, _ in self.logits(inputs, images, check_cancelled)])

    def samples(self, inputs: Inputs, images: Tensor, mix_c: Tensor | float, check_cancelled: CancelCheck) -> Tensor:
        """Return the [N, K, C] probabilities of `images`, with the log class mix `mix_c` added to the logits."""
        if len(images) == 0:
            return self.labelled_mix_c.new_empty(0, 1, len(self.labelled_mix_c))
        chunks = self.logits(inputs, images, check_cancelled)
        return torch.cat([softmax(logits_nkc + mix_c) for logits_nkc, _ in chunks])

    def score_pool(self, inputs: Inputs, images: Tensor, mix_c: Tensor, check_cancelled: CancelCheck) -> "PoolScores":
        """Return the scores and features of many images, without ever holding all their samples."""
        scores = []
        features = []
        for logits_nkc, features_nd in self.logits(inputs, images, check_cancelled):
            scores.append(Scores.of(softmax(logits_nkc + mix_c)))
            features.append(features_nd)
        return PoolScores(Scores.concat(scores), torch.cat(features))


class PoolScores(NamedTuple):
    """What is kept of a model's pass over many images."""

    scores: Scores
    features_nd: Tensor


def softmax(logits: Tensor) -> Tensor:
    """Turn logits into probabilities along the last axis."""
    # The floor keeps far-off classes out of the denormal range, which is very slow on a CPU.
    odds = (logits - logits.amax(-1, keepdim=True)).clamp_min_(LOWEST_LOGIT).exp_()
    return odds.div_(odds.sum(-1, keepdim=True))
