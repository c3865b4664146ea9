"""The pool's features, which fill in while the expert is already labelling."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from bal_desktop.expert.evidence import Bools, Ints
from bal_desktop.learners.features import Features, Source
from bal_desktop.learners.projection import Projection
from bal_desktop.progress import Progress, Stage
from bal_desktop.study.scanning import folder_missing
from bal_desktop.study.snapshot import Snapshot

REFIT_GROWTH = 2.0
SLICE_IMAGES = 4096


class PoolFeatures:
    def __init__(self, cache_folder: Path) -> None:
        self.features = Features(cache_folder)
        self.projection: Projection | None = None
        self._failed: set[tuple[str, str]] = set()
        self._fitted_on = 0
        self._projected_nd = torch.empty(0, 0)
        self._is_projected = np.zeros(0, dtype=bool)

    def ready(self, snapshot: Snapshot) -> Bools:
        return np.fromiter(map(self.features.cached.__contains__, snapshot.pool.hashes), bool, len(snapshot.pool))

    def unread(self, snapshot: Snapshot) -> Ints:
        """Images with a label or a question come first, so that a round can use them; then a fair sample."""
        pool = snapshot.pool
        needed = pool.reference >= 0
        needed[snapshot.history.image] = True
        order = pool.shuffled[np.argsort(~pool.same_lesion(needed)[pool.shuffled], kind="stable")]
        order = order[(pool.present & ~self.ready(snapshot))[order]]
        if not self._failed:
            return order
        return order[[(pool.hashes[image], pool.paths[image]) not in self._failed for image in order]]

    def read(self, snapshot: Snapshot, progress: Progress, seconds: float | None = None) -> None:
        """Read what is missing: all of it, or for about that long."""
        pool, unread = snapshot.pool, self.unread(snapshot)
        total = int(pool.present.sum())
        images = unread if seconds is None else unread[:SLICE_IMAGES]
        sources = [Source(snapshot.image_folder / pool.paths[image], pool.hashes[image]) for image in images]
        done, deadline = 0, None
        reading = self.features.read(sources, progress)
        try:
            for done in reading:
                progress(Stage.READING, total - len(unread) + done, total)
                deadline = deadline or time.monotonic() + (np.inf if seconds is None else seconds)
                if time.monotonic() > deadline:
                    break
        finally:
            reading.close()
        failed = [image for image in images[:done] if pool.hashes[image] not in self.features.cached]
        if failed and not snapshot.image_folder.is_dir():
            raise folder_missing(snapshot.image_folder)
        self._failed |= {(pool.hashes[image], pool.paths[image]) for image in failed}

    def projected(self, snapshot: Snapshot, checkpoint: Callable[[], None]) -> Tensor:
        """[N, D] over the pool, with zeros for images not yet read."""
        hashes, ready = snapshot.pool.hashes, self.ready(snapshot)
        count, complete = int(ready.sum()), len(self.unread(snapshot)) == 0
        if (
            self.projection is None
            or count >= REFIT_GROWTH * self._fitted_on
            or (complete and count != self._fitted_on)
        ):
            read = [hashes[image] for image in np.flatnonzero(ready)]
            self.projection, self._fitted_on = self.features.projection(read, checkpoint, keep=complete), count
            self._projected_nd = self.projection.matrix[:0]
            self._is_projected = np.zeros(0, dtype=bool)
        if added := len(hashes) - len(self._is_projected):
            self._projected_nd = torch.nn.functional.pad(self._projected_nd, (0, 0, 0, added))
            self._is_projected = np.pad(self._is_projected, (0, added))
        fresh = np.flatnonzero(ready & ~self._is_projected)
        self._projected_nd[fresh] = self.features.projected(self.projection, [hashes[i] for i in fresh], checkpoint)
        self._is_projected[fresh] = True
        return self._projected_nd
