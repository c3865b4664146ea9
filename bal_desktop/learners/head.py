"""The head on frozen features: K linear networks."""

import torch
from torch import Tensor

from bal_desktop.learners import laplace
from bal_desktop.learners.model import MEMBERS, CancelCheck, Model, Training
from bal_desktop.registry import PosteriorKind

SAMPLES = 64
PRIOR_PRECISION = 0.2
DROPOUT = 0.05
SPREAD = 0.5
"""The posterior is too wide for softmax: at full width, held-out images get worse probabilities."""
SHARPNESS = 1.4
"""The prior that gives the best classes makes the mean logits too timid: held-out images are right more often."""
BIAS = 0.3
POOL_SHARE = 0.6
"""How far the class mix that a fit assumes has moved from the labels' to the pool's.

Images are chosen by their look alone, so with endless labels the fit would give the pool's own probabilities.
"""
MIX_IMAGES = 10_000
CHUNK_VALUES = 2**21


class Head(Model):
    weights_dkc: Tensor

    def __init__(self, weights_dkc: Tensor, labelled_mix_c: Tensor) -> None:
        super().__init__()
        self.register_buffer("weights_dkc", weights_dkc.contiguous())
        self.register_buffer("labelled_mix_c", labelled_mix_c)

    @property
    def chunk(self) -> int:
        return max(1, CHUNK_VALUES // self.weights_dkc[0].numel())

    def reported(self) -> "Head":
        return Head(self.weights_dkc + (SHARPNESS - 1) * self.weights_dkc.mean(1, keepdim=True), self.labelled_mix_c)

    def forward(self, features_nd: Tensor) -> tuple[Tensor, Tensor]:
        return laplace.logits(_with_bias(features_nd), self.weights_dkc), features_nd


def fit_head(training: Training, doubt: PosteriorKind, seed: int, check_cancelled: CancelCheck) -> Head:
    generator = torch.Generator().manual_seed(seed)
    features_nd = _with_bias(training.inputs[training.images_n])
    mode_dfc, mix_fc = _modes(training, features_nd, training.share_n[:, None], check_cancelled)
    if doubt == PosteriorKind.DETERMINISTIC:
        return Head(mode_dfc, mix_fc[0])
    if doubt == PosteriorKind.ENSEMBLE:
        return Head(mode_dfc + _anchored(training, features_nd, generator, check_cancelled), mix_fc[0])
    # Dropout alone only scales fitted weights, so it adds no doubt where no label has been seen. The draws do.
    probs_nc = laplace.softmax(laplace.logits(features_nd, mode_dfc) + mix_fc)[:, 0]
    deviations = SPREAD * laplace.draw_deviations(
        features_nd, probs_nc, training.share_n, PRIOR_PRECISION, SAMPLES // 2, generator, check_cancelled
    )
    # Mirrored pairs halve the work, and keep the mean of the draws exactly on the mode.
    draws_dkc = mode_dfc + torch.cat([deviations, -deviations], dim=1)
    # The masks are part of the weights, so sample k is the same network for every image.
    mask_dk = (torch.rand(draws_dkc.shape[:2], generator=generator) >= DROPOUT) / (1 - DROPOUT)
    mask_dk[-1] = 1
    return Head(draws_dkc * mask_dk.to(draws_dkc)[..., None], mix_fc[0])


def predict_held_out(
    training: Training, fold_n: Tensor, folds: int, check_cancelled: CancelCheck
) -> tuple[Tensor, Tensor]:
    """By a fit without each image's fold: its probabilities as labelled, and its logits under an equal mix.

    Images of fold -1 always train; ignore their results.
    """
    features_nd = _with_bias(training.inputs[training.images_n])
    in_fit_nf = fold_n[:, None] != torch.arange(folds, device=fold_n.device)
    modes_dfc, mix_fc = _modes(training, features_nd, training.share_n[:, None] * in_fit_nf, check_cancelled)
    logits_nc = laplace.logits(features_nd, modes_dfc)[torch.arange(len(fold_n), device=fold_n.device), fold_n]
    return laplace.softmax(logits_nc + mix_fc[fold_n]), logits_nc


def _modes(
    training: Training, features_nd: Tensor, share_nf: Tensor, check_cancelled: CancelCheck
) -> tuple[Tensor, Tensor]:
    """Weights for an equal class mix, and what to add to their logits for the probabilities that were fitted."""
    # With the log class counts in the logits, the weights need not learn which classes are common.
    counts_fc = share_nf.T @ training.targets_nc + 1
    modes = laplace.find_modes(
        features_nd, training.targets_nc, share_nf, counts_fc.log(), PRIOR_PRECISION, check_cancelled
    )
    pool_md = _with_bias(training.inputs[training.pool_m[:MIX_IMAGES]])
    pool_fc = laplace.softmax(laplace.logits(pool_md, modes) + counts_fc.log()).sum(0) + 1
    shift_fc = POOL_SHARE * (counts_fc / pool_fc).log()
    shift_fc -= shift_fc.mean(1, keepdim=True)
    modes[-1] += shift_fc / BIAS
    return modes, counts_fc.log() - shift_fc


def _anchored(
    training: Training, features_nd: Tensor, generator: torch.Generator, check_cancelled: CancelCheck
) -> Tensor:
    """How ensemble members differ from their mean. The fit is convex, so each is tied to its own draw of the prior."""
    shape = features_nd.shape[1], MEMBERS, training.targets_nc.shape[1]
    anchors: Tensor = (torch.randn(shape, generator=generator) * SPREAD / PRIOR_PRECISION**0.5).to(features_nd)
    offset_nfc = laplace.logits(features_nd, anchors) + (training.counts_c + 1).log()
    share_nf = training.share_n[:, None].expand(-1, MEMBERS)
    members = anchors + laplace.find_modes(
        features_nd, training.targets_nc, share_nf, offset_nfc, PRIOR_PRECISION, check_cancelled
    )
    return members - members.mean(1, keepdim=True)


def _with_bias(features_nd: Tensor) -> Tensor:
    return torch.nn.functional.pad(features_nd, (0, 1), value=BIAS)
