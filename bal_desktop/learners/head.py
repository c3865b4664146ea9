"""The head on frozen features: K linear networks.

Axes: N images, M images of the pool, D features and a last one for the bias, C classes, K posterior samples,
F fits that are solved side by side.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from bal_desktop.learners import laplace
from bal_desktop.learners.model import ENSEMBLE_MEMBERS, CancelCheck, Model, TrainingSet, softmax
from bal_desktop.registry import PosteriorKind

SAMPLES = 64
PRIOR_PRECISION = 0.2
DROPOUT = 0.05
SPREAD = 0.5
"""The posterior is too wide for softmax: at full width, held-out images get worse probabilities."""
SHARPNESS = 1.4
"""The prior that gives the best classes makes the mean logits too timid: held-out images are right more often."""
BIAS_FEATURE = 0.3
POOL_SHARE = 0.6
"""How far the class mix that a fit assumes has moved from the labels' to the pool's.

Images are chosen by their appearance alone, so with endless labels the fit would give the pool's own probabilities.
"""
MIX_IMAGES = 10_000
CHUNK_VALUES = 2**21


class Head(Model):
    """Linear networks, one for each sample of the posterior."""

    weights_dkc: Tensor

    def __init__(self, weights_dkc: Tensor, labelled_mix_c: Tensor) -> None:
        super().__init__()
        self.register_buffer("weights_dkc", weights_dkc.contiguous())
        self.register_buffer("labelled_mix_c", labelled_mix_c)

    @property
    def chunk(self) -> int:
        """The number of inputs to take at once."""
        return max(1, CHUNK_VALUES // self.weights_dkc[0].numel())

    def reported(self) -> "Head":
        """Return this head with its mean logits multiplied by `SHARPNESS`."""
        mean_d1c = self.weights_dkc.mean(1, keepdim=True)
        return Head(self.weights_dkc + (SHARPNESS - 1) * mean_d1c, self.labelled_mix_c)

    def forward(self, features_nd: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits, and the features as they came."""
        return laplace.logits(_with_bias(features_nd), self.weights_dkc), features_nd


class Modes(NamedTuple):
    """The most probable weights of F fits, for an equal class mix."""

    weights_dfc: Tensor
    labelled_mix_fc: Tensor
    """Added to the logits, it gives the probabilities that were fitted to the labels."""

    def only(self, fit: int) -> "Modes":
        """Return one of the fits."""
        return Modes(self.weights_dfc[:, fit, None], self.labelled_mix_fc[fit, None])

    def logits(self, features_nd: Tensor) -> Tensor:
        """Return the [N, F, C] logits of each image under every fit."""
        return laplace.logits(_with_bias(features_nd), self.weights_dfc)

    def probs_as_labelled(self, features_nd: Tensor, fit_n: Tensor) -> Tensor:
        """Predict each image by the fit that `fit_n` names, under the class mix of that fit's labels."""
        return softmax(self._logits(features_nd, fit_n) + self.labelled_mix_fc[fit_n])

    def reported_logits(self, features_nd: Tensor, fit_n: Tensor) -> Tensor:
        """Return the mean logits that a reported head would have, for each image by the fit that `fit_n` names."""
        return SHARPNESS * self._logits(features_nd, fit_n)

    def _logits(self, features_nd: Tensor, fit_n: Tensor) -> Tensor:
        return self.logits(features_nd)[torch.arange(len(fit_n), device=fit_n.device), fit_n]


def fit_head(training: TrainingSet, posterior: PosteriorKind, seed: int, check_cancelled: CancelCheck) -> Head:
    """Fit the head, with samples of the given kind."""
    mode = _fit_modes(training, training.share_n[:, None], check_cancelled)
    return sample_head(training, mode, posterior=posterior, seed=seed, check_cancelled=check_cancelled)


def sample_head(
    training: TrainingSet, mode: Modes, *, posterior: PosteriorKind, seed: int, check_cancelled: CancelCheck
) -> Head:
    """Build a head from samples around `mode`, which holds the one fit of `training`."""
    generator = torch.Generator().manual_seed(seed)
    features_nd = _with_bias(training.inputs[training.images_n])
    if posterior == PosteriorKind.DETERMINISTIC:
        weights_dkc = mode.weights_dfc
    elif posterior == PosteriorKind.ENSEMBLE:
        weights_dkc = mode.weights_dfc + _ensemble_deviations(training, features_nd, generator, check_cancelled)
    else:
        # Dropout alone only scales fitted weights, so it adds no uncertainty where there is no label. The draws do.
        probs_nc = softmax(laplace.logits(features_nd, mode.weights_dfc) + mode.labelled_mix_fc)[:, 0]
        deviations_dkc = SPREAD * laplace.draw_deviations(
            features_nd,
            probs_nc,
            training.share_n,
            precision=PRIOR_PRECISION,
            count=SAMPLES // 2,
            generator=generator,
            check_cancelled=check_cancelled,
        )
        # Mirrored pairs halve the work, and keep the mean of the draws exactly on the mode.
        draws_dkc = mode.weights_dfc + torch.cat([deviations_dkc, -deviations_dkc], dim=1)
        weights_dkc = _with_dropout(draws_dkc, generator)
    return Head(weights_dkc, mode.labelled_mix_fc[0])


def fit_folds(training: TrainingSet, fold_n: Tensor, folds: int, check_cancelled: CancelCheck) -> Modes:
    """Fit the head's mode `folds` times side by side, fit f without the images of fold f. Fold -1 always trains."""
    return fit_subsets(training, fold_n[:, None] != torch.arange(folds, device=fold_n.device), check_cancelled)


def fit_subsets(training: TrainingSet, trains_nf: Tensor, check_cancelled: CancelCheck) -> Modes:
    """Fit the head's mode F times side by side, each fit on the images that its column of `trains_nf` marks."""
    share_n1 = training.share_n[:, None]
    return _fit_modes(training, share_n1 * trains_nf.to(share_n1.device), check_cancelled)


def _fit_modes(training: TrainingSet, share_nf: Tensor, check_cancelled: CancelCheck) -> Modes:
    features_nd = _with_bias(training.inputs[training.images_n])
    # With the log class counts in the logits, the weights need not learn which classes are common.
    counts_fc = share_nf.T @ training.targets_nc + 1
    weights_dfc = laplace.find_modes(
        features_nd,
        training.targets_nc,
        share_nf,
        offset=counts_fc.log(),
        precision=PRIOR_PRECISION,
        check_cancelled=check_cancelled,
    )
    pool_md = _with_bias(training.inputs[training.pool_m[:MIX_IMAGES]])
    pool_counts_fc = softmax(laplace.logits(pool_md, weights_dfc) + counts_fc.log()).sum(0) + 1
    shift_fc = POOL_SHARE * (counts_fc / pool_counts_fc).log()
    shift_fc -= shift_fc.mean(1, keepdim=True)
    weights_dfc[-1] += shift_fc / BIAS_FEATURE
    return Modes(weights_dfc, counts_fc.log() - shift_fc)


def _ensemble_deviations(
    training: TrainingSet, features_nd: Tensor, generator: torch.Generator, check_cancelled: CancelCheck
) -> Tensor:
    """Return how members differ from their mean. The fit is convex, so each is tied to its own draw of the prior."""
    shape = (features_nd.shape[1], ENSEMBLE_MEMBERS, training.targets_nc.shape[1])
    anchors_dfc: Tensor = torch.randn(shape, generator=generator) * SPREAD / PRIOR_PRECISION**0.5
    anchors_dfc = anchors_dfc.to(features_nd)
    members_dfc = anchors_dfc + laplace.find_modes(
        features_nd,
        training.targets_nc,
        training.share_n[:, None].expand(-1, ENSEMBLE_MEMBERS),
        offset=laplace.logits(features_nd, anchors_dfc) + (training.counts_c + 1).log(),
        precision=PRIOR_PRECISION,
        check_cancelled=check_cancelled,
    )
    return members_dfc - members_dfc.mean(1, keepdim=True)


def _with_dropout(weights_dkc: Tensor, generator: torch.Generator) -> Tensor:
    """Fold a dropout mask into each sample's weights, so that sample k is the same network for every image."""
    kept_dk = torch.rand(weights_dkc.shape[:2], generator=generator) >= DROPOUT
    mask_dk = kept_dk / (1 - DROPOUT)
    mask_dk[-1] = 1  # The bias is never dropped.
    return weights_dkc * mask_dk.to(weights_dkc)[..., None]


def _with_bias(features_nd: Tensor) -> Tensor:
    return torch.nn.functional.pad(features_nd, (0, 1), value=BIAS_FEATURE)
