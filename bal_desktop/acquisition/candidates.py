"""What every strategy chooses from.

Axes: N candidates, L labelled images, K posterior samples, C classes, D features.
"""

from collections.abc import Callable, Sequence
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
        """Summarise the samples of each image."""
        return cls(probs_nkc.mean(1), bald(probs_nkc), mean_std(probs_nkc))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """Join the scores of several chunks of images."""
        return cls(
            mean_nc=torch.cat([part.mean_nc for part in parts]),
            bald_n=torch.cat([part.bald_n for part in parts]),
            mean_std_n=torch.cat([part.mean_std_n for part in parts]),
        )

    def take(self, images: Tensor) -> "Scores":
        """Return the scores of some of the images."""
        return Scores(self.mean_nc[images], self.bald_n[images], self.mean_std_n[images])


@dataclass(frozen=True)
class Candidates:
    """The images that may be asked, as the model sees them."""

    scores: Scores
    samples: Callable[[Tensor], Tensor]
    """Given the indices of n candidates, it returns their [n, K, C] probabilities."""
    features_nd: Tensor
    group_n: Tensor
    labelled_ld: Tensor
    """The features of the labelled images."""
    counts_c: Tensor
    """The labels so far, by class."""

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
        """Build candidates from samples that are all at hand. Without `group_n`, each image is its own group."""
        if group_n is None:
            group_n = torch.arange(len(probs_nkc), device=probs_nkc.device)
        return cls(
            scores=Scores.of(probs_nkc),
            samples=lambda images: probs_nkc[images],
            features_nd=features_nd,
            group_n=group_n,
            labelled_ld=labelled_ld,
            counts_c=counts_c,
        )

    def best(self, score_n: Tensor, count: int, generator: torch.Generator) -> Tensor:
        """Return the indices of the `count` highest scores, at most one of each group.

        Ties fall at random, not in the order of the files.
        """
        shuffled = torch.randperm(len(self), generator=generator).to(score_n.device)
        order = shuffled[score_n[shuffled].argsort(descending=True, stable=True)]
        groups, group_by_rank = self.group_n[order].unique(return_inverse=True)
        ranks = torch.arange(len(order), device=order.device)
        best_rank_of_group = ranks.new_full((len(groups),), len(order))
        best_rank_of_group.scatter_reduce_(0, group_by_rank, ranks, "amin")
        return order[best_rank_of_group.sort().values[:count]]
