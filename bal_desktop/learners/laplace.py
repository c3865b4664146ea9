"""Softmax regression under a Gaussian prior: its mode, and draws from the Laplace posterior around the mode.

Both need only products with the Hessian, so time and memory are linear in images, features and classes.
Weights are [D, F, C] and sum to zero over the classes, as adding the same to every logit changes nothing.
"""

from collections.abc import Callable

import torch
from torch import Tensor

NEWTON_STEPS = 40
CONJUGATE_STEPS = 200


def logits(features_nd: Tensor, weights_dfc: Tensor) -> Tensor:
    # Here and in `_pull_back`, this way round is several times quicker when the weights are narrow.
    return (features_nd @ weights_dfc.flatten(1).T.contiguous().T).view(len(features_nd), *weights_dfc.shape[1:])


def softmax(logits_nfc: Tensor) -> Tensor:
    # The floor keeps far-off classes out of the denormal range, which is very slow on a CPU.
    odds = (logits_nfc - logits_nfc.amax(-1, keepdim=True)).clamp_min_(-40).exp_()
    return odds.div_(odds.sum(-1, keepdim=True))


def find_modes(
    features_nd: Tensor,
    targets_nc: Tensor,
    share_nf: Tensor,
    offset: Tensor,
    precision: float,
    check_cancelled: Callable[[], None],
) -> Tensor:
    """The most probable weights of F fits by Newton's method. Image n counts `share_nf` times in fit f.

    `offset`, [F, C] or [N, F, C], is added to the logits.
    """

    def loss(weights_dfc: Tensor) -> Tensor:
        log_probs = (logits(features_nd, weights_dfc) + offset).log_softmax(-1)
        misfit_f = -((targets_nc[:, None] * log_probs).sum(-1) * share_nf).sum(0)
        return misfit_f + precision / 2 * _dot(weights_dfc, weights_dfc)[:, 0]

    weights = features_nd.new_zeros(features_nd.shape[1], *offset.shape[-2:])
    for _ in range(NEWTON_STEPS):
        check_cancelled()
        probs = softmax(logits(features_nd, weights) + offset)
        gradient = _pull_back(features_nd, (probs - targets_nc[:, None]) * share_nf[..., None]) + precision * weights
        step = _solve(features_nd, probs, share_nf, precision, -gradient, 0.1, check_cancelled)
        before = loss(weights)
        if (-_dot(gradient, step)[:, 0] <= 1e-5 * (1 + before)).all():
            return weights + step
        for _ in range(12):
            worse = loss(weights + step) > before * (1 + 1e-6)
            if not worse.any():
                break
            step = torch.where(worse[:, None], step / 2, step)
        weights = weights + step
    return weights


def draw_deviations(
    features_nd: Tensor,
    probs_nc: Tensor,
    share_n: Tensor,
    precision: float,
    count: int,
    generator: torch.Generator,
    check_cancelled: Callable[[], None],
) -> Tensor:
    """[D, count, C] draws from N(0, H⁻¹), found by solving H w = z for noise z whose covariance is H."""
    images, classes = probs_nc.shape
    prior = torch.randn(features_nd.shape[1], count, classes, generator=generator).to(features_nd)
    probs = probs_nc[:, None]
    scaled = torch.randn(images, count, classes, generator=generator).to(features_nd) * probs.sqrt()
    data = (scaled - probs * scaled.sum(-1, keepdim=True)) * share_n.sqrt()[:, None, None]
    noise = _centred(prior) * precision**0.5 + _pull_back(features_nd, data)
    return _solve(features_nd, probs, share_n[:, None], precision, noise, 0.02, check_cancelled)


def _solve(
    features_nd: Tensor,
    probs_nfc: Tensor,
    share_nf: Tensor,
    precision: float,
    right_dfc: Tensor,
    tolerance: float,
    check_cancelled: Callable[[], None],
) -> Tensor:
    """H⁻¹ right by conjugate gradients. Principal components are uncorrelated, so the diagonal preconditions well."""
    shared_probs = probs_nfc * share_nf[..., None]
    diagonal = _pull_back(features_nd.square(), shared_probs * (1 - probs_nfc)) + precision
    solution, residual = torch.zeros_like(right_dfc), right_dfc.clone()
    direction = _centred(residual / diagonal)
    size = _dot(residual, direction)
    enough = size * tolerance**2
    for _ in range(CONJUGATE_STEPS):
        if (size <= enough).all():
            break
        check_cancelled()
        moved = logits(features_nd, direction)
        curved = moved.sub_((probs_nfc * moved).sum(-1, keepdim=True)).mul_(shared_probs)
        pushed = _pull_back(features_nd, curved).add_(direction, alpha=precision)
        length = size / _dot(direction, pushed).clamp_min(1e-30)
        solution.addcmul_(length, direction)
        residual.addcmul_(length, pushed, value=-1)
        preconditioned = _centred(residual / diagonal)
        previous, size = size, _dot(residual, preconditioned)
        direction = preconditioned.addcmul_(size / previous.clamp_min(1e-30), direction)
    return solution


def _pull_back(features_nd: Tensor, values_nfc: Tensor) -> Tensor:
    return (values_nfc.flatten(1).T @ features_nd).T.contiguous().view(features_nd.shape[1], *values_nfc.shape[1:])


def _dot(left_dfc: Tensor, right_dfc: Tensor) -> Tensor:
    return (left_dfc * right_dfc).sum(0).sum(-1, keepdim=True)


def _centred(weights_dfc: Tensor) -> Tensor:
    return weights_dfc - weights_dfc.mean(-1, keepdim=True)
