"""The Bayesian head: K linear networks, each a Laplace draw under its own dropout mask."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from bal_desktop.learners import laplace

SAMPLES = 64
PRIOR_PRECISION = 0.2
DROPOUT = 0.05
SPREAD = 0.5
"""The Laplace posterior is too wide for softmax: at full width, held-out images get worse probabilities."""
BIAS = 0.3


@dataclass(frozen=True)
class Training:
    features_nd: Tensor
    targets_nc: Tensor
    share_n: Tensor
    """How much each image counts: the views of one lesion are not independent cases."""


@dataclass(frozen=True)
class Head:
    weights_dkc: Tensor
    log_counts_c: Tensor

    def samples(self, features_nd: Tensor, *, as_labelled: bool = False) -> Tensor:
        """[N, K, C] probabilities under an equal class mix, or under the mix of the labels, which acquisition needs.

        The masks are part of the weights, so sample k is the same network for every image.
        """
        logits_nkc = laplace.logits(_with_bias(features_nd), self.weights_dkc)
        return laplace.softmax(logits_nkc + self.log_counts_c if as_labelled else logits_nkc)


def fit_head(training: Training, seed: int, checkpoint: Callable[[], None] = lambda: None) -> Head:
    features_nd = _with_bias(training.features_nd)
    mode_dfc, log_counts_fc = _modes(training, training.share_n[:, None], checkpoint)
    probs_nc = laplace.softmax(laplace.logits(features_nd, mode_dfc) + log_counts_fc)[:, 0]
    generator = torch.Generator().manual_seed(seed)
    # Dropout alone only scales fitted weights, so it adds no doubt where no label has been seen. The draws do.
    deviations = SPREAD * laplace.draw_deviations(
        features_nd, probs_nc, training.share_n, PRIOR_PRECISION, SAMPLES // 2, generator, checkpoint
    )
    # Mirrored pairs halve the work, and keep the mean of the draws exactly on the mode.
    draws_dkc = mode_dfc + torch.cat([deviations, -deviations], dim=1)
    mask_dk = (torch.rand(draws_dkc.shape[:2], generator=generator) >= DROPOUT) / (1 - DROPOUT)
    mask_dk[-1] = 1
    return Head(draws_dkc * mask_dk.to(draws_dkc)[..., None], log_counts_fc[0])


def predict_held_out(
    training: Training, fold_n: Tensor, folds: int, checkpoint: Callable[[], None] = lambda: None
) -> tuple[Tensor, Tensor]:
    """By a fit without each image's fold: its probabilities under the labels' mix, and its class under an equal mix.

    Images of fold -1 always train; ignore their results.
    """
    in_fit_nf = fold_n[:, None] != torch.arange(folds, device=fold_n.device)
    modes_dfc, log_counts_fc = _modes(training, training.share_n[:, None] * in_fit_nf, checkpoint)
    own = torch.arange(len(fold_n), device=fold_n.device), fold_n
    logits_nc = laplace.logits(_with_bias(training.features_nd), modes_dfc)[own]
    return laplace.softmax(logits_nc + log_counts_fc[fold_n]), logits_nc.argmax(1)


def _modes(training: Training, share_nf: Tensor, checkpoint: Callable[[], None]) -> tuple[Tensor, Tensor]:
    # Training with the log class counts in the logits leaves weights that assume an equal class mix.
    log_counts_fc = (share_nf.T @ training.targets_nc + 1).log()
    features_nd = _with_bias(training.features_nd)
    modes = laplace.find_modes(features_nd, training.targets_nc, share_nf, log_counts_fc, PRIOR_PRECISION, checkpoint)
    return modes, log_counts_fc


def _with_bias(features_nd: Tensor) -> Tensor:
    return torch.nn.functional.pad(features_nd, (0, 1), value=BIAS)
