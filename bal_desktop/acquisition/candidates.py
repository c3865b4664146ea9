"""What every strategy chooses from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor

from bal_desktop.acquisition.scores import bald, mean_std


class Scores(NamedTuple):
    """All that is kept of each image's samples, so that a large pool's are never held at once."""

    mean_nc: Tensor
    bald_n: Tensor
    mean_std_n: Tensor

    @classmethod
    def of(cls, probs_nkc: Tensor) -> Self:
        return cls(probs_nkc.mean(1), bald(probs_nkc), mean_std(probs_nkc))

    def take(self, images: Tensor) -> "Scores":
        return Scores(*(values[images] for values in self))


@dataclass(frozen=True)
class Candidates:
    scores: Scores
    samples: Callable[[Tensor], Tensor]
    """The [n, K, C] probabilities of some of them."""
    features_nd: Tensor
    group_n: Tensor
    labelled_ld: Tensor
    """The features of the labelled images."""
    counts_c: Tensor
    """Labels so far, by class."""

    def __len__(self) -> int:
        return len(self.group_n)

    @classmethod
    def of(
        cls,
        probs_nkc: Tensor,
        features_nd: Tensor,
        labelled_ld: Tensor,
        counts_c: Tensor,
        group_n: Tensor | None = None,
    ) -> Self:
        """From samples that are all at hand."""
        group_n = torch.arange(len(probs_nkc), device=probs_nkc.device) if group_n is None else group_n
        return cls(Scores.of(probs_nkc), probs_nkc.__getitem__, features_nd, group_n, labelled_ld, counts_c)

    def best(self, score_n: Tensor, count: int, generator: torch.Generator) -> Tensor:
        """The highest scores, one a group. Ties fall at random, not in the order of the files."""
        order = torch.randperm(len(self), generator=generator).to(score_n.device)
        order = order[score_n[order].argsort(descending=True, stable=True)]
        groups, group_n = self.group_n[order].unique(return_inverse=True)
        places = torch.arange(len(order), device=order.device)
        first = places.new_full((len(groups),), len(order)).scatter_reduce_(0, group_n, places, "amin")
        return order[first.sort().values[:count]]
