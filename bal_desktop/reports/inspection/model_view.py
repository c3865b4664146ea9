"""What the model can say of the pool, and of one image."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bal_desktop.arrays import Floats
from bal_desktop.core.decision_rule import DecisionRule
from bal_desktop.core.labels import Source
from bal_desktop.learners.features import central_square
from bal_desktop.learners.model import Inputs, score_pool
from bal_desktop.reports.inspection.embedding import embed_pool
from bal_desktop.reports.inspection.overview import ModelView
from bal_desktop.training.pool_features import sources_of
from bal_desktop.training.results import log_mix
from bal_desktop.training.trainer import Trained
from bal_desktop.training.validation import cross_validated, group_folds

HEAT_GRID, HEAT_BATCH = 7, 7
PATCH_RADIUS = 0.95 / HEAT_GRID


class Readable(NamedTuple):
    images: Tensor
    inputs: Inputs
    rows: Tensor
    """Where those images are among the inputs."""


def view_pool(trained: Trained, earlier: ModelView | None) -> ModelView:
    snapshot, fit, model, check_cancelled = (
        trained.snapshot,
        trained.fit,
        trained.predictor.model,
        trained.check_cancelled,
    )
    images, inputs, rows = _readable(trained, fit.training.pool_m)
    scores, features_nd = score_pool(
        model, inputs, rows, log_mix(trained.decision, model.labelled_mix_c), check_cancelled
    )

    def over_pool(values: Tensor, fill: float = np.nan) -> Tensor:
        return torch.full((len(snapshot.pool), *values.shape[1:]), fill).index_copy_(0, images, values.cpu())

    own = snapshot.trains & (snapshot.labels.source != Source.SAME_LESION)
    judged, as_labelled_nc, _ = cross_validated(snapshot, fit, group_folds(snapshot.pool), own, check_cancelled)
    doubt_n = np.full(len(snapshot.pool), np.nan)
    doubt_n[judged] = 1 - as_labelled_nc[np.arange(len(judged)), snapshot.labels.label[judged]]
    unit_nd = over_pool(torch.nn.functional.normalize(features_nd, dim=1), 0.0)
    embedding = embed_pool(
        unit_nd, images, snapshot.pool.group, earlier.embedding if earlier else None, check_cancelled
    )
    probs_nc, bald_n, mean_std_n = (over_pool(values).double().numpy() for values in scores)
    return ModelView(trained.decision, probs_nc, bald_n, mean_std_n, doubt_n, unit_nd.numpy(), embedding)


def samples_of(trained: Trained, decision: DecisionRule, image: int) -> Floats:
    """[K, C]."""
    model, (_, inputs, rows) = trained.predictor.model, _readable(trained, torch.tensor([image]))
    return (
        model.samples(inputs, rows, log_mix(decision, model.labelled_mix_c), trained.check_cancelled)[0]
        .cpu()
        .double()
        .numpy()
    )


def heat_map(trained: Trained, image: int, predicted: int) -> Floats:
    """Over the central square: how far the log odds of a class fall when each place is painted over with skin.

    It asks nothing of the model but predictions, so it holds for every learner.
    """
    predictor, (source,) = trained.predictor, sources_of(trained.snapshot, np.array([image]))
    square = central_square(source, side := predictor.learner.features.encoder.side)
    skin = np.median(np.concatenate([square[0], square[-1], square[:, 0], square[:, -1]]), axis=0)
    across, centres = (np.arange(side) + 0.5) / side, (np.arange(HEAT_GRID) + 0.5) / HEAT_GRID
    # A soft edge, as a hard one would itself look like a structure.
    covers = (
        np.exp(-((np.hypot(across[:, None] - y, across - x) / PATCH_RADIUS) ** 4))[..., None]
        for y in centres
        for x in centres
    )
    squares, odds = [square, *((square + cover * (skin - square)).round().astype(np.uint8) for cover in covers)], []
    for start in range(0, len(squares), HEAT_BATCH):
        inputs = predictor.inputs_from(squares[start : start + HEAT_BATCH], trained.check_cancelled)
        for logits_nkc, _ in predictor.model.logits(inputs, torch.arange(len(inputs)), trained.check_cancelled):
            logits_nc = logits_nkc.mean(1).cpu()
            odds += (
                logits_nc[:, predicted] - logits_nc[:, torch.arange(logits_nc.shape[1]) != predicted].logsumexp(1)
            ).tolist()
    return np.asarray(odds[0] - np.array(odds[1:])).reshape(HEAT_GRID, HEAT_GRID)


def _readable(trained: Trained, images: Tensor) -> Readable:
    predictor = trained.predictor
    if predictor.refinement is None:
        return Readable(images, trained.fit.training.inputs, images)
    sources = sources_of(trained.snapshot, images.numpy())
    read = predictor.read(sources, lambda *_: trained.check_cancelled())
    hashes = [source.sha256 for source, was_read in zip(sources, read, strict=True) if was_read]
    return Readable(images[read], predictor.inputs(hashes, trained.check_cancelled), torch.arange(len(hashes)))
