"""Finding the outside images that are crops or other photographs of the pool's lesions, by the backbone's features.

Fingerprints miss these, and two archives seldom share ids. A wrong find takes a fair case out of a test set, so the
test is much stricter than the one for folds in `likeness`.

Axes: N outside images, M images of the pool, B features of the backbone, R nearest images.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from bal_desktop.core.scanning import Folder
from bal_desktop.learners.familiarity import CHUNK, Familiarity
from bal_desktop.learners.features import ImageFile
from bal_desktop.progress import Progress, Stage
from bal_desktop.registry import DEFAULT_BACKBONE
from bal_desktop.training.pool_features import files_of
from bal_desktop.training.results import Trained

MIN_COSINE = 0.7
SMALL_POOL = 500
SMALL_POOL_COSINE = 0.8
"""In a small pool a mere look-alike stands out too, as it has few rivals."""
ORDINARY_NEIGHBOURS = slice(4, 10)
"""Among an image's nearest in the pool, these are too far down to be views of its lesion."""
NEARER = 2.0
"""A view is this many times nearer than those, in cosine distance."""


def views_of_pool(trained: Trained, folder: Folder, progress: Progress) -> list[str] | None:
    """Return the paths that probably show a lesion of the pool, or None if the model's features cannot tell."""
    snapshot = trained.snapshot
    familiarity = trained.fit_familiarity()
    if familiarity is None or snapshot.settings.backbone != DEFAULT_BACKBONE:
        return None
    features = familiarity.features
    files = [ImageFile(folder.root / path, sha256) for path, sha256 in folder.hashes.items()]
    features.extract_missing(
        files + files_of(snapshot, np.flatnonzero(snapshot.pool.present)), progress, Stage.PREDICTING
    )
    pool = [sha256 for sha256 in snapshot.pool.hashes if sha256 in features.cached]
    paths = [path for path, sha256 in folder.hashes.items() if sha256 in features.cached]

    min_cosine = SMALL_POOL_COSINE if len(pool) < SMALL_POOL else MIN_COSINE
    found: list[str] = []
    for start in range(0, len(paths), CHUNK):
        part = paths[start : start + CHUNK]
        outside_nb = _directions(familiarity, [folder.hashes[path] for path in part])
        cosine_nr = _nearest(familiarity, outside_nb, pool, progress)
        ordinary_n = (1 - cosine_nr[:, ORDINARY_NEIGHBOURS]).mean(1)
        is_view_n = (cosine_nr[:, 0] > min_cosine) & (NEARER * (1 - cosine_nr[:, 0]) < ordinary_n)
        found += compress(part, is_view_n.tolist())
    return found


def _nearest(familiarity: Familiarity, outside_nb: Tensor, pool: Sequence[str], progress: Progress) -> Tensor:
    """Return each image's highest cosines with the pool, without ever holding the whole pool's features."""
    cosine_nr = torch.full((len(outside_nb), ORDINARY_NEIGHBOURS.stop), -1.0)
    for start in range(0, len(pool), CHUNK):
        progress(Stage.COMPARING, start, len(pool))
        cosine_nm = outside_nb @ _directions(familiarity, pool[start : start + CHUNK]).T
        cosine_nr = torch.cat([cosine_nr, cosine_nm], dim=1).topk(ORDINARY_NEIGHBOURS.stop).values
    return cosine_nr


def _directions(familiarity: Familiarity, hashes: Sequence[str]) -> Tensor:
    return torch.nn.functional.normalize(familiarity.standardised(hashes))
