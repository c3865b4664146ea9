"""What every learner takes and gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from bal_desktop.acquisition import Scores
from bal_desktop.learners.laplace import softmax

MEMBERS = 5
"""Of an ensemble, as in Beluch and others (2018)."""

CancelCheck = Callable[[], None]


class Inputs(Protocol):
    """What a model reads, by image: features in memory, or pixels that are fetched when asked for."""

    def __len__(self) -> int: ...

    def __getitem__(self, images: Tensor, /) -> Tensor: ...


@dataclass(frozen=True)
class Training:
    inputs: Inputs
    images_n: Tensor
    """The labelled ones among the inputs."""
    targets_nc: Tensor
    share_n: Tensor
    """How much each image counts: the views of one lesion are not independent cases."""
    pool_m: Tensor
    """The inputs that the labelled ones were chosen from, themselves included."""

    @property
    def counts_c(self) -> Tensor:
        return self.share_n @ self.targets_nc

    def take(self, rows: Tensor) -> "Training":
        return Training(self.inputs, self.images_n[rows], self.targets_nc[rows], self.share_n[rows], self.pool_m)


class Model(torch.nn.Module):
    """K networks. Called on inputs, it gives their logits [N, K, C] under an equal class mix, and features [N, D]."""

    labelled_mix_c: Tensor
    """Added to the logits, it gives the probabilities that were fitted to the labels, which acquisition needs."""

    @property
    def chunk(self) -> int:
        """How many inputs to take at once."""
        raise NotImplementedError

    def reported(self) -> "Model":
        """The model behind the probabilities that users see."""
        return self

    def tensors(self) -> dict[str, Tensor]:
        return {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}

    def logits(self, inputs: Inputs, images: Tensor, check_cancelled: CancelCheck) -> Iterator[tuple[Tensor, Tensor]]:
        for part in images.split(self.chunk):
            check_cancelled()
            yield self(inputs[part])

    def samples(self, inputs: Inputs, images: Tensor, mix_c: Tensor | float, check_cancelled: CancelCheck) -> Tensor:
        if not len(images):
            return self.labelled_mix_c.new_empty(0, 1, len(self.labelled_mix_c))
        return torch.cat(
            [softmax(logits_nkc + mix_c) for logits_nkc, _ in self.logits(inputs, images, check_cancelled)]
        )


class PoolScores(NamedTuple):
    scores: Scores
    features_nd: Tensor


def score_pool(
    model: Model, inputs: Inputs, images: Tensor, mix_c: Tensor | float, check_cancelled: CancelCheck
) -> PoolScores:
    """The scores and features of many images, without ever holding all their samples."""
    parts = [
        (*Scores.of(softmax(logits_nkc + mix_c)), features_nd)
        for logits_nkc, features_nd in model.logits(inputs, images, check_cancelled)
    ]
    *scores, features_nd = map(torch.cat, zip(*parts, strict=True))
    return PoolScores(Scores(*scores), features_nd)
