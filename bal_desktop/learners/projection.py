"""Backbone features to what the head reads: standardised, on the pool's principal components, of unit length."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

COMPONENTS = 512
POWER_STEPS = 2
WHITEN = 0.125
"""0 keeps the components' variances, 0.5 makes them equal. A little lets fine detail count."""


class Projection(NamedTuple):
    mean: Tensor
    matrix: Tensor

    def __call__(self, features: Tensor) -> Tensor:
        return torch.nn.functional.normalize((features.to(self.mean) - self.mean) @ self.matrix, dim=1)


def fit_projection(features: Tensor, check_cancelled: Callable[[], None] = lambda: None) -> Projection:
    """Subspace iteration on the CPU, in steps short enough to stop between. MPS lacks the decompositions."""
    standard = features.to("cpu", torch.float32, copy=True)
    mean, spread = standard.mean(0), standard.std(0, correction=0).clamp_min(1e-3)
    standard.sub_(mean).div_(spread)
    components = min(COMPONENTS, *standard.shape)
    basis = torch.randn(standard.shape[1], components, generator=torch.Generator().manual_seed(0))
    for _ in range(POWER_STEPS):
        check_cancelled()
        basis = torch.linalg.qr(standard.T @ (standard @ basis)).Q
    scores = standard @ basis
    variances, rotation = torch.linalg.eigh((scores.T @ scores).double())
    scale = variances.clamp_min(1e-3 * variances.mean() + 1e-12) ** -WHITEN
    return Projection(mean, basis @ (rotation * scale).float() / spread[:, None])
