"""What the model can say of the pool, and of one image.

Axes: N images, K posterior samples, C classes, D features.
"""

import numpy as np
import torch
from torch import Tensor

from bal_desktop.arrays import Bools, Floats, Ints
from bal_desktop.core.decision_rule import DecisionRule
from bal_desktop.core.labels import Source
from bal_desktop.core.pool import NONE
from bal_desktop.learners.features import Square, central_square
from bal_desktop.registry import Family
from bal_desktop.reports.inspection.embedding import embed_pool
from bal_desktop.reports.inspection.overview import ModelView
from bal_desktop.training.classifier import classify, log_mix
from bal_desktop.training.pool_features import files_of
from bal_desktop.training.results import Trained

HEAT_GRID = 7
HEAT_BATCH = 7
PATCH_RADIUS = 0.95 / HEAT_GRID
"""As a share of the square's side."""


def view_pool(trained: Trained, earlier: ModelView | None) -> ModelView:
    """Score and map every image that has features. The map of `earlier` is kept if the features are the same."""
    pool = trained.snapshot.pool
    readable, inputs, rows = trained.inputs_of(trained.fit.training.pool_m.numpy())
    images = torch.from_numpy(readable)
    scores, label_m, _, features_nd = classify(
        trained.predictor, trained.decision, inputs, rows, trained.check_cancelled
    )
    predicted_n = np.full(len(pool), NONE)
    predicted_n[readable] = label_m

    def over_pool(values: Tensor, fill: float = np.nan) -> Tensor:
        whole = torch.full((len(pool), *values.shape[1:]), fill)
        return whole.index_copy_(0, images, values.cpu())

    unit_nd = over_pool(torch.nn.functional.normalize(features_nd, dim=1), fill=0.0)
    embedding = embed_pool(
        unit_nd,
        images,
        pool.group,
        earlier=earlier.embedding if earlier else None,
        check_cancelled=trained.check_cancelled,
    )
    return ModelView(
        decision=trained.decision,
        probs_nc=over_pool(scores.mean_nc).double().numpy(),
        predicted_n=predicted_n,
        unfamiliar_n=_unfamiliar(trained, readable),
        bald_n=over_pool(scores.bald_n).double().numpy(),
        mean_std_n=over_pool(scores.mean_std_n).double().numpy(),
        label_error_n=_chance_of_another_class(trained),
        unit_nd=unit_nd.numpy(),
        embedding=embedding,
    )


def samples_of(trained: Trained, decision: DecisionRule, image: int) -> Floats:
    """Return one image's probabilities under each of the model's samples, as [K, C]."""
    model = trained.predictor.model
    _, inputs, rows = trained.inputs_of(np.array([image]))
    mix_c = log_mix(decision, model.labelled_mix_c)
    probs_kc = model.samples(inputs, rows, mix_c, trained.check_cancelled)[0]
    return probs_kc.cpu().double().numpy()


def heat_map(trained: Trained, image: int, predicted: int) -> Floats:
    """Return how far the log odds of the class `predicted` fall when each place is painted over with skin.

    The places are a grid over the central square. This asks nothing of the model but predictions, so it holds for
    every learner.
    """
    (file,) = files_of(trained.snapshot, np.array([image]))
    square = central_square(file, trained.predictor.side)
    squares = [square, *_painted_over(square)]
    log_odds = []
    for start in range(0, len(squares), HEAT_BATCH):
        log_odds += _log_odds(trained, squares[start : start + HEAT_BATCH], predicted)
    falls = log_odds[0] - np.array(log_odds[1:])
    return np.asarray(falls).reshape(HEAT_GRID, HEAT_GRID)


def _unfamiliar(trained: Trained, images: Ints) -> Bools:
    """Mark, over the whole pool, those of `images` that are unlike the rest."""
    pool = trained.snapshot.pool
    classifier = trained.classifier
    if classifier.familiarity is None:
        return pool.mask([])
    readable = classifier.extract_features(files_of(trained.snapshot, images), lambda *_: trained.check_cancelled())
    images = images[readable]
    hashes = [pool.hashes[image] for image in images]
    return pool.mask(images[classifier.familiarity.unfamiliar(hashes, trained.check_cancelled)])


def _chance_of_another_class(trained: Trained) -> Floats:
    """Judge each training image's own label by a head without its group. Other images, and networks, give NaN."""
    snapshot = trained.snapshot
    chance_n = np.full(len(snapshot.pool), np.nan)
    if snapshot.settings.learner_kind.family == Family.HEAD:
        images = trained.fit.images
        images = images[snapshot.labels.source[images] != Source.SAME_LESION]
        probs_nc = trained.by_group_folds.probs_as_labelled(images)
        chance_n[images] = 1 - probs_nc[np.arange(len(images)), snapshot.labels.label[images]]
    return chance_n


def _painted_over(square: Square) -> list[Square]:
    """Return a copy for each place of the grid, row by row, with that place in the colour of the square's border."""
    border = np.concatenate([square[0], square[-1], square[:, 0], square[:, -1]])
    skin = np.median(border, axis=0)
    pixel_centres = (np.arange(len(square)) + 0.5) / len(square)
    patch_centres = (np.arange(HEAT_GRID) + 0.5) / HEAT_GRID
    copies = []
    for y in patch_centres:
        for x in patch_centres:
            distance = np.hypot(pixel_centres[:, None] - y, pixel_centres - x)
            # A soft edge, as a hard one would itself look like a structure.
            opacity = np.exp(-((distance / PATCH_RADIUS) ** 4))
            painted = square + opacity[..., None] * (skin - square)
            copies.append(painted.round().astype(np.uint8))
    return copies


def _log_odds(trained: Trained, squares: list[Square], index: int) -> list[float]:
    predictor = trained.predictor
    inputs = predictor.inputs_from(squares, trained.check_cancelled)
    logits_nc = predictor.model.mean_logits(inputs, torch.arange(len(squares)), trained.check_cancelled).cpu()
    others_c = torch.arange(logits_nc.shape[1]) != index
    return (logits_nc[:, index] - logits_nc[:, others_c].logsumexp(1)).tolist()
