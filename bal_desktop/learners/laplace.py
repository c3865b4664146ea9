"""Softmax regression under a Gaussian prior: its mode, and draws from the Laplace posterior around the mode.

With features x, targets t, shares s and the prior's precision λ, the loss of weights W and its Hessian are

    L(W) = -Σ_n s_n t_n · log p_n + λ/2 |W|²,    p_n = softmax(Wᵀ x_n + offset_n)
    H    =  Σ_n s_n (x_n x_nᵀ) ⊗ (diag(p_n) - p_n p_nᵀ) + λ I

The mode and the draws need only products with H, so time and memory are linear in images, features and classes.
Weights sum to zero over the classes, as adding the same to every logit changes nothing.

Axes: N images, D features, C classes, F fits or draws that are solved side by side.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from bal_desktop.learners.model import CancelCheck, softmax

NEWTON_STEPS = 40
NEWTON_TOLERANCE = 1e-5
"""Newton's method stops when a step promises to lower the loss by less than this share."""
HALVINGS = 12
CONJUGATE_STEPS = 200
STEP_TOLERANCE = 0.1
DRAW_TOLERANCE = 0.02
"""The share of the residual that conjugate gradients may leave, for a Newton step and for a draw."""


def logits(features_nd: Tensor, weights_dfc: Tensor) -> Tensor:
    """Return the [N, F, C] logits of each image under each set of weights."""
    # Here and in `_pull_back`, this layout is several times quicker when the weights are narrow.
    by_column = weights_dfc.flatten(1).T.contiguous().T
    return (features_nd @ by_column).view(len(features_nd), *weights_dfc.shape[1:])


def find_modes(
    features_nd: Tensor,
    targets_nc: Tensor,
    share_nf: Tensor,
    *,
    offset: Tensor,
    precision: float,
    check_cancelled: CancelCheck,
) -> Tensor:
    """Find the most probable weights of F fits by Newton's method.

    Args:
        features_nd: The training images' features.
        targets_nc: Their classes, as probabilities.
        share_nf: How many times each image counts in each fit.
        offset: What is added to the logits, as [F, C] or [N, F, C].
        precision: The precision of the prior.
        check_cancelled: Called between steps.

    Returns:
        The weights, as [D, F, C].
    """

    def loss_of(weights_dfc: Tensor) -> Tensor:
        log_probs_nfc = (logits(features_nd, weights_dfc) + offset).log_softmax(-1)
        misfit_f = -((targets_nc[:, None] * log_probs_nfc).sum(-1) * share_nf).sum(0)
        return misfit_f + precision / 2 * _dot(weights_dfc, weights_dfc)[:, 0]

    weights_dfc = features_nd.new_zeros(features_nd.shape[1], *offset.shape[-2:])
    for _ in range(NEWTON_STEPS):
        check_cancelled()
        probs_nfc = softmax(logits(features_nd, weights_dfc) + offset)
        error_nfc = (probs_nfc - targets_nc[:, None]) * share_nf[..., None]
        gradient_dfc = _pull_back(features_nd, error_nfc) + precision * weights_dfc
        hessian = Hessian(features_nd, probs_nfc, share_nf, precision)
        step_dfc = hessian.solve(-gradient_dfc, STEP_TOLERANCE, check_cancelled)
        loss_f = loss_of(weights_dfc)
        promised_f = -_dot(gradient_dfc, step_dfc)[:, 0]
        if (promised_f <= NEWTON_TOLERANCE * (1 + loss_f)).all():
            return weights_dfc + step_dfc
        for _ in range(HALVINGS):
            worse_f = loss_of(weights_dfc + step_dfc) > loss_f * (1 + 1e-6)
            if not worse_f.any():
                break
            step_dfc = torch.where(worse_f[:, None], step_dfc / 2, step_dfc)
        weights_dfc = weights_dfc + step_dfc
    return weights_dfc


def draw_deviations(
    features_nd: Tensor,
    probs_nc: Tensor,
    share_n: Tensor,
    *,
    precision: float,
    count: int,
    generator: torch.Generator,
    check_cancelled: CancelCheck,
) -> Tensor:
    """Draw `count` deviations from N(0, H⁻¹), as [D, F, C], where `probs_nc` are the probabilities at the mode.

    Each is found by solving H w = z for noise z whose covariance is H.
    """
    images, classes = probs_nc.shape
    probs_n1c = probs_nc[:, None]
    prior_dfc = torch.randn(features_nd.shape[1], count, classes, generator=generator).to(features_nd)
    scaled_nfc = torch.randn(images, count, classes, generator=generator).to(features_nd) * probs_n1c.sqrt()
    # For each image, this has the covariance s (diag(p) - p pᵀ).
    data_nfc = (scaled_nfc - probs_n1c * scaled_nfc.sum(-1, keepdim=True)) * share_n.sqrt()[:, None, None]
    noise_dfc = _centred(prior_dfc) * precision**0.5 + _pull_back(features_nd, data_nfc)
    hessian = Hessian(features_nd, probs_n1c, share_n[:, None], precision)
    return hessian.solve(noise_dfc, DRAW_TOLERANCE, check_cancelled)


@dataclass(frozen=True)
class Hessian:
    """The loss's Hessian for each of F fits, held as its factors and never as a matrix."""

    features_nd: Tensor
    probs_nfc: Tensor
    share_nf: Tensor
    precision: float

    def solve(self, right_dfc: Tensor, tolerance: float, check_cancelled: CancelCheck) -> Tensor:
        """Return H⁻¹ times `right_dfc`, by conjugate gradients.

        Principal components are uncorrelated, so the diagonal of H preconditions well.
        """
        weighted_nfc = self.probs_nfc * self.share_nf[..., None]
        diagonal = _pull_back(self.features_nd.square(), weighted_nfc * (1 - self.probs_nfc)) + self.precision
        solution = torch.zeros_like(right_dfc)
        residual = right_dfc.clone()
        direction = _centred(residual / diagonal)
        size = _dot(residual, direction)
        small_enough = size * tolerance**2
        for _ in range(CONJUGATE_STEPS):
            if (size <= small_enough).all():
                break
            check_cancelled()
            product = self._times(direction, weighted_nfc)
            length = size / _dot(direction, product).clamp_min(1e-30)
            solution.addcmul_(length, direction)
            residual.addcmul_(length, product, value=-1)
            preconditioned = _centred(residual / diagonal)
            previous_size = size
            size = _dot(residual, preconditioned)
            direction = preconditioned.addcmul_(size / previous_size.clamp_min(1e-30), direction)
        return solution

    def _times(self, direction_dfc: Tensor, weighted_nfc: Tensor) -> Tensor:
        change_nfc = logits(self.features_nd, direction_dfc)
        change_nfc.sub_((self.probs_nfc * change_nfc).sum(-1, keepdim=True))
        change_nfc.mul_(weighted_nfc)
        return _pull_back(self.features_nd, change_nfc).add_(direction_dfc, alpha=self.precision)


def _pull_back(features_nd: Tensor, values_nfc: Tensor) -> Tensor:
    """Return Σ_n x_n ⊗ v_n as [D, F, C]: the transpose of `logits`."""
    product = (values_nfc.flatten(1).T @ features_nd).T.contiguous()
    return product.view(features_nd.shape[1], *values_nfc.shape[1:])


def _dot(left_dfc: Tensor, right_dfc: Tensor) -> Tensor:
    """Return each fit's inner product, as [F, 1]."""
    return (left_dfc * right_dfc).sum(0).sum(-1, keepdim=True)


def _centred(weights_dfc: Tensor) -> Tensor:
    return weights_dfc - weights_dfc.mean(-1, keepdim=True)
