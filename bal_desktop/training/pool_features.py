"""Reading the pool for a learner, which goes on while the expert is already labelling."""

import time

import numpy as np

from bal_desktop.arrays import Bools, Ints
from bal_desktop.core.scanning import folder_missing, has_files
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.learners.features import Features, Source
from bal_desktop.progress import Progress, Stage

SLICE_IMAGES = 4096


class PoolFeatures:
    def __init__(self, features: Features) -> None:
        self._features = features
        self._failed: set[tuple[str, str]] = set()
        self._ready: tuple[object, Bools] | None = None

    def ready(self, snapshot: Snapshot) -> Bools:
        # Both only grow, so their sizes tell whether anything has changed.
        cached, hashes = self._features.cached, snapshot.pool.hashes
        if self._ready is None or self._ready[0] != (len(cached), len(hashes)):
            self._ready = (len(cached), len(hashes)), np.fromiter(map(cached.__contains__, hashes), bool, len(hashes))
        return self._ready[1]

    def unread(self, snapshot: Snapshot) -> Ints:
        """Images with a label or a question come first, so that a round can use them; then a fair sample."""
        pool = snapshot.pool
        order = pool.shuffled[(pool.present & ~self.ready(snapshot))[pool.shuffled]]
        needed = pool.given.copy()
        needed[snapshot.history.image] = True
        order = order[np.argsort(~pool.same_lesion(needed)[order], kind="stable")]
        if not self._failed:
            return order
        return order[[(pool.hashes[image], pool.paths[image]) not in self._failed for image in order]]

    def read(self, snapshot: Snapshot, progress: Progress, seconds: float | None = None) -> None:
        """Read what is missing: all of it, or for about that long."""
        pool, unread = snapshot.pool, self.unread(snapshot)
        total = int(pool.present.sum())
        images = unread if seconds is None else unread[:SLICE_IMAGES]
        done, deadline = 0, None
        reading = self._features.read(sources_of(snapshot, images), progress)
        try:
            for done in reading:
                progress(Stage.READING, total - len(unread) + done, total)
                deadline = deadline or time.monotonic() + (np.inf if seconds is None else seconds)
                if time.monotonic() > deadline:
                    break
        finally:
            reading.close()
        failed = [image for image in images[:done] if pool.hashes[image] not in self._features.cached]
        if failed and not has_files(snapshot.image_folder):
            raise folder_missing(snapshot.image_folder)
        self._failed |= {(pool.hashes[image], pool.paths[image]) for image in failed}


def sources_of(snapshot: Snapshot, images: Ints) -> list[Source]:
    return [Source(snapshot.image_folder / snapshot.pool.paths[image], snapshot.pool.hashes[image]) for image in images]
