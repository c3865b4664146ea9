"""The one cross-validation, and the folds that it runs on.

Axes: N images, K posterior samples, C classes, F folds.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from bal_desktop.arrays import Bools, Floats, Ints
from bal_desktop.caching import cached_property
from bal_desktop.core.pool import Pool, scrambled
from bal_desktop.learners.head import Head, Modes, fit_subsets, sample_head
from bal_desktop.learners.model import CancelCheck, TrainingSet
from bal_desktop.registry import PosteriorKind

FOLDS = 10
"""With five, each fit lacks so many of the references that accuracy comes out too low."""
NO_FOLD = -1


@dataclass(frozen=True)
class CrossValidation:
    """Predicts images by heads that were fitted without their fold, and without any likely views of its lesions.

    The folds' modes are fitted once, side by side, when first needed. That is quick enough for every round. Only
    `probs_as_reported` goes on to draw samples around them.
    """

    training: TrainingSet
    fold_n: Ints
    """The fold of each image of the pool. Images of `NO_FOLD` always train, and cannot be predicted."""
    posterior: PosteriorKind
    seed: int
    check_cancelled: CancelCheck
    find_views: Callable[[], Ints] = lambda: np.empty((0, 2), dtype=np.int64)
    """Returns pairs of an image that will be predicted and a likely view of its lesion."""
    _heads: dict[int, Head] = field(default_factory=dict)

    def best_classes(self, images: Ints) -> Ints:
        """Return each image's most probable class under an equal class mix, by the mode."""
        if len(images) == 0:
            return np.empty(0, dtype=np.int64)
        logits_nc = self._modes.reported_logits(self._features_of(images), self._folds_of(images))
        return logits_nc.argmax(1).cpu().numpy()

    def probs_as_labelled(self, images: Ints) -> Floats:
        """Return the mode's probabilities under the class mix of the labels, for judging a label or an answer."""
        if len(images) == 0:
            return np.empty((0, len(self.training.counts_c)))
        probs_nc = self._modes.probs_as_labelled(self._features_of(images), self._folds_of(images))
        return probs_nc.cpu().double().numpy()

    def probs_as_reported(self, images: Ints, mix_c: Tensor) -> Floats:
        """Return the probabilities that users would see, under the log class mix `mix_c`."""
        probs_nc = np.empty((len(images), len(mix_c)))
        for fold in np.unique(self.fold_n[images]).tolist():
            rows = self.fold_n[images] == fold
            if fold not in self._heads:
                self._heads[fold] = self._head_without(fold).reported()
            samples_nkc = self._heads[fold].samples(
                self.training.inputs, torch.from_numpy(images[rows]), mix_c, self.check_cancelled
            )
            probs_nc[rows] = samples_nkc.mean(1).cpu().numpy()
        return probs_nc

    @cached_property
    def _trains_nf(self) -> Bools:
        """Mark the training images that each fold's fit may use."""
        trains = self.training.images_n.numpy()
        left_out_nf = self.fold_n[:, None] == np.arange(FOLDS)
        # Joining likely views into groups instead would chain a family of similar lesions into one huge fold.
        image_p, view_p = self.find_views().T
        left_out_nf[view_p, self.fold_n[image_p]] = True
        return np.asarray(~left_out_nf[trains])

    @cached_property
    def _modes(self) -> Modes:
        return fit_subsets(self.training, torch.from_numpy(self._trains_nf), self.check_cancelled)

    def _head_without(self, fold: int) -> Head:
        return sample_head(
            self.training.take(torch.from_numpy(self._trains_nf[:, fold])),
            self._modes.only(fold),
            posterior=self.posterior,
            seed=self.seed,
            check_cancelled=self.check_cancelled,
        )

    def _features_of(self, images: Ints) -> Tensor:
        return self.training.inputs[torch.from_numpy(images)]

    def _folds_of(self, images: Ints) -> Tensor:
        return torch.from_numpy(self.fold_n[images]).to(self.training.share_n.device)


def measuring_folds(pool: Pool, checks: Ints) -> Ints:
    """Deal the references' groups into folds class by class, and the checks' at random. Others get `NO_FOLD`."""
    fold_of_group = np.full(len(pool), NO_FOLD)
    fold_of_group[pool.group[checks]] = _random_folds(pool)[checks]
    references = np.flatnonzero(pool.reference >= 0)
    by_class = references[np.lexsort((pool.draw[references], pool.reference[references]))]
    groups = list(dict.fromkeys(pool.group[by_class].tolist()))
    fold_of_group[groups] = np.arange(len(groups)) % FOLDS
    return fold_of_group[pool.group]


def group_folds(pool: Pool) -> Ints:
    """Put every group into a fold at random, and return each image's fold."""
    fold_of_group = np.zeros(len(pool), dtype=np.int64)
    fold_of_group[pool.group] = _random_folds(pool)
    return fold_of_group[pool.group]


def _random_folds(pool: Pool) -> Ints:
    return (scrambled(pool.draw) % np.uint64(FOLDS)).astype(np.int64)
