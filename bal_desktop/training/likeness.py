"""What the features tell of images that no table does: likely views of one lesion, and references from elsewhere.

Axes: N images, O other images, M images of the pool, D features, P pairs.
"""

import math

import numpy as np
import torch
from torch import Tensor

from bal_desktop.arrays import Bools, Ints
from bal_desktop.core.pool import Pool
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.evaluation import MIN_CASES
from bal_desktop.learners.features import Features
from bal_desktop.learners.model import CancelCheck, TrainingSet
from bal_desktop.registry import DEFAULT_BACKBONE

NEIGHBOUR_IMAGES = 5000
ORDINARY_NEIGHBOURS = slice(5, 11)
"""Among an image's nearest, itself first, these are too far down to be its other views."""
VIEW_MARGIN = 0.1
"""A likely view is more similar than the ordinary neighbours by this much."""
CHUNK = 256

SOURCE_IMAGES = 500
"""This many of the pool's images say what is usual in it."""
FEWEST_SOURCE_IMAGES = 50
SOURCE_REFERENCES = 16
"""A class's source is judged on at most this many of its references."""
RIDGE = 0.3
EARLY_LIKENESS = 0.06
EARLY_LEAD = 0.12
"""Divided by the root of the count of references, as few are often alike by chance."""


def likely_views(pool: Pool, training: TrainingSet, images: Ints, check_cancelled: CancelCheck) -> Ints:
    """Return as [P, 2] the pairs of one of `images` and a training image that probably show the same lesion.

    Where both have an id, the ids have already settled that. The inputs must be the head's, which have unit length.
    """
    trains = training.images_n.numpy()
    if pool.has_id[trains].all():
        images = images[~pool.has_id[images]]
    neighbours = training.pool_m[:NEIGHBOUR_IMAGES]
    if len(images) == 0 or len(neighbours) < ORDINARY_NEIGHBOURS.stop:
        return np.empty((0, 2), dtype=np.int64)
    neighbours_md = training.inputs[neighbours]
    others_od = training.inputs[training.images_n]
    pairs = []
    for part in torch.from_numpy(images).split(CHUNK):
        check_cancelled()
        rows, columns = _stand_out(training.inputs[part], others_od, neighbours_md).nonzero().cpu().numpy().T
        pairs.append(np.column_stack([part.numpy()[rows], trains[columns]]))
    pairs_p2 = np.concatenate(pairs)
    return np.asarray(pairs_p2[~pool.has_id[pairs_p2].all(1)])


def _stand_out(features_nd: Tensor, others_od: Tensor, neighbours_md: Tensor) -> Tensor:
    """Mark the others that are much more like an image than its ordinary neighbours are, as [N, O]."""
    nearest = (features_nd @ neighbours_md.T).topk(ORDINARY_NEIGHBOURS.stop).values
    ordinary_n1 = nearest[:, ORDINARY_NEIGHBOURS].mean(1, keepdim=True)
    return features_nd @ others_od.T > ordinary_n1 + VIEW_MARGIN


class ForeignClasses:
    """Finds the classes whose references come from another source than the pool, and keeps the answer while it holds.

    A model that trains on such references learns their source, and cross-validation would reward it for that.
    """

    def __init__(self, features: Features) -> None:
        self._features = features
        self._judged: object = None
        self._found: frozenset[int] = frozenset()

    def current(self, snapshot: Snapshot, ready: Bools) -> frozenset[int]:
        """Return those classes, judging by the images that are `ready`. Only the default backbone can tell."""
        if not snapshot.cross_validates or snapshot.settings.backbone != DEFAULT_BACKBONE:
            return frozenset()
        pool = snapshot.pool
        usual = [pool.hashes[image] for image in pool.check_order[ready[pool.check_order]][:SOURCE_IMAGES]]
        references = {}
        for index in np.unique(pool.reference[pool.reference >= 0]).tolist():
            own = pool.one_a_group_of(ready & (pool.reference == index))
            if len(own) >= MIN_CASES:
                references[index] = [pool.hashes[image] for image in own[np.argsort(pool.draw[own])]]
        if not references or len(usual) < FEWEST_SOURCE_IMAGES:
            return frozenset()

        if (usual, references) != self._judged:
            load = self._features.load
            test = SourceTest(load(usual))
            self._found = frozenset(
                index for index, hashes in references.items() if test.is_other_source(load(hashes[:SOURCE_REFERENCES]))
            )
            self._judged = (usual, references)
        return self._found


class SourceTest:
    """Tells whether some images share a camera or an archive that the pool lacks, from the default backbone's features.

    Images of one source share what is unusual in the backbone's early blocks, which see colour, focus and compression.
    Images of one rare class share something unusual too, but most of all in its last block.
    """

    def __init__(self, pool_md: Tensor) -> None:
        block = pool_md.shape[1] // 6
        self._early = _UnusualLikeness(pool_md, slice(block, 3 * block))
        self._late = _UnusualLikeness(pool_md, slice(-block, None))

    def is_other_source(self, features_nd: Tensor) -> bool:
        """Judge two or more images, each of a lesion of its own."""
        early = self._early(features_nd)
        lead = early - self._late(features_nd)
        return early > EARLY_LIKENESS and lead > EARLY_LEAD / math.sqrt(len(features_nd))


class _UnusualLikeness:
    """The mean cosine between images in some of their features, once the pool's usual variation is whitened away."""

    def __init__(self, pool_md: Tensor, columns: slice) -> None:
        self._columns = columns
        self._spread_d, self._mean_d = torch.std_mean(pool_md[:, columns].float(), dim=0)
        self._pool_md = self._standardised(pool_md)
        count = len(pool_md)
        self._inverse_mm = torch.linalg.inv(self._pool_md @ self._pool_md.T + RIDGE * count * torch.eye(count))

    def __call__(self, features_nd: Tensor) -> float:
        standard_nd = self._standardised(features_nd)
        with_pool_nm = standard_nd @ self._pool_md.T
        # Woodbury's identity gives the whitened products without a matrix of D by D.
        products_nn = standard_nd @ standard_nd.T - with_pool_nm @ self._inverse_mm @ with_pool_nm.T
        length_n = products_nn.diag().sqrt()
        cosine_nn = products_nn / length_n / length_n[:, None]
        return float(cosine_nn[~torch.eye(len(cosine_nn), dtype=torch.bool)].mean())

    def _standardised(self, features_nd: Tensor) -> Tensor:
        return (features_nd[:, self._columns].float() - self._mean_d) / self._spread_d.clamp_min(1e-3)
