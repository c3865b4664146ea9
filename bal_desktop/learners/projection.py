"""From a backbone's features to the head's: standardised, on the pool's principal components, and of unit length.

Axes: N images, B features of the backbone, D components.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from bal_desktop.learners.model import CancelCheck

COMPONENTS = 512
POWER_STEPS = 2
WHITENING = 0.125
"""0 keeps the components' variances, and 0.5 makes them equal. A little lets fine detail count."""


class Projection(NamedTuple):
    """A fitted projection. The names of its fields are keys in the cache and in an exported model."""

    mean: Tensor
    matrix: Tensor

    def __call__(self, features_nb: Tensor) -> Tensor:
        """Project features, and scale each image's to unit length."""
        centred_nb = features_nb.to(self.mean) - self.mean
        return torch.nn.functional.normalize(centred_nb @ self.matrix, dim=1)


def fit_projection(features_nb: Tensor, check_cancelled: CancelCheck) -> Projection:
    """Find the principal components by subspace iteration, in steps short enough to stop between.

    It runs on the CPU, as Apple's GPUs lack the decompositions.
    """
    standard_nb = features_nb.to("cpu", torch.float32, copy=True)
    mean_b = standard_nb.mean(0)
    spread_b = standard_nb.std(0, correction=0).clamp_min(1e-3)
    standard_nb.sub_(mean_b).div_(spread_b)

    components = min(COMPONENTS, *standard_nb.shape)
    basis_bd = torch.randn(len(mean_b), components, generator=torch.Generator().manual_seed(0))
    for _ in range(POWER_STEPS):
        check_cancelled()
        basis_bd = torch.linalg.qr(standard_nb.T @ (standard_nb @ basis_bd)).Q
    projected_nd = standard_nb @ basis_bd
    variance_d, rotation_dd = torch.linalg.eigh((projected_nd.T @ projected_nd).double())

    floor = 1e-3 * variance_d.mean() + 1e-12
    scale_d = variance_d.clamp_min(floor) ** -WHITENING
    return Projection(mean_b, basis_bd @ (rotation_dd * scale_d).float() / spread_b[:, None])
