"""Telling pictures of another kind, such as forms and blank frames, from images like the pool's.

The pool's standardised features lie near a subspace of a few dimensions. A lesion from another camera moves mostly
within it, and a picture of something else leaves it. Nothing here holds the features of any one image.

Axes: N images, B features of the backbone, D dimensions of the subspace.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from bal_desktop.arrays import Bools, Floats
from bal_desktop.learners.features import Features
from bal_desktop.learners.model import CancelCheck

MIN_IMAGES = 20
MAX_IMAGES = 1200
DIMENSIONS = 32
IMAGES_A_DIMENSION = 4
STRAY_RATIO = 1.5
"""A pool can hold forms and blanks, so images this many times the median distance from its centre are not fitted."""
LIMIT_RATIO = 1.75
LIMIT_SPREADS = 5.0
"""The limit is this many times the median distance, or this many spreads above it if that is more."""
CLASS_RATIO = 1.3
"""It is also at least this many times the median distance of each class, however unlike the pool that is."""
CHUNK = 2048


@dataclass(frozen=True)
class Familiarity:
    """The subspace of a pool's features, and the distance from it beyond which an image is unfamiliar."""

    features: Features
    mean_b: Tensor
    spread_b: Tensor
    basis_bd: Tensor
    limit: float

    @classmethod
    def fit(cls, features: Features, hashes: Sequence[str]) -> Self:
        """Fit the subspace to half of some unrelated images of the pool, and set the limit on the other half."""
        features_nb = features.load(hashes).float()
        from_centre_n = ((features_nb - features_nb.median(0).values) / _spread(features_nb)).norm(dim=1)
        usual_nb = features_nb[from_centre_n <= STRAY_RATIO * from_centre_n.median()]
        mean_b = usual_nb.mean(0)
        spread_b = _spread(usual_nb)
        standard_nb = (usual_nb - mean_b) / spread_b
        fitted_nb = standard_nb[::2]
        dimensions = min(DIMENSIONS, len(fitted_nb) // IMAGES_A_DIMENSION, len(mean_b) // 2)
        basis_bd = torch.linalg.svd(fitted_nb.T, full_matrices=False).U[:, :dimensions].contiguous()

        # In a normal distribution, the second of these lies a standard deviation above the first.
        median, high = np.quantile(_off_subspace(standard_nb[1::2], basis_bd), [0.5, 0.84])
        limit = max(LIMIT_RATIO * median, median + LIMIT_SPREADS * (high - median))
        return cls(features, mean_b, spread_b, basis_bd, float(limit))

    @classmethod
    def restore(cls, features: Features, tensors: dict[str, Tensor]) -> Self:
        """Rebuild what `tensors` returned."""
        return cls(features, tensors["mean"], tensors["spread"], tensors["basis"], float(tensors["limit"]))

    def tensors(self) -> dict[str, Tensor]:
        """Return all that `restore` needs."""
        return {"mean": self.mean_b, "spread": self.spread_b, "basis": self.basis_bd, "limit": torch.tensor(self.limit)}

    def admitting(self, hashes: Sequence[str], check_cancelled: CancelCheck) -> Self:
        """Return a copy whose limit is wide enough for the class that these images show."""
        median = float(np.median(self._distances(hashes, check_cancelled)))
        return replace(self, limit=max(self.limit, CLASS_RATIO * median))

    def unfamiliar(self, hashes: Sequence[str], check_cancelled: CancelCheck) -> Bools:
        """Mark the images that lie beyond the limit. Their features must have been extracted."""
        return self._distances(hashes, check_cancelled) > self.limit

    def standardised(self, hashes: Sequence[str]) -> Tensor:
        """Return the features of these images as [N, B], in spreads from the pool's mean."""
        return (self.features.load(hashes) - self.mean_b) / self.spread_b

    def _distances(self, hashes: Sequence[str], check_cancelled: CancelCheck) -> Floats:
        distance_n = np.empty(len(hashes))
        for start in range(0, len(hashes), CHUNK):
            check_cancelled()
            rows = slice(start, start + CHUNK)
            distance_n[rows] = _off_subspace(self.standardised(hashes[rows]), self.basis_bd)
        return distance_n


def _spread(features_nb: Tensor) -> Tensor:
    return features_nb.std(0).clamp_min(1e-3)


def _off_subspace(standard_nb: Tensor, basis_bd: Tensor) -> Floats:
    residual_nb = standard_nb - standard_nb @ basis_bd @ basis_bd.T
    distance_n: Floats = residual_nb.norm(dim=1).double().numpy()
    return distance_n
