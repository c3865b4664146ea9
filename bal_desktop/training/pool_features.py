"""Extracting the pool's features for a learner, which goes on while the expert is already labelling."""

import math
import time
from contextlib import closing

import numpy as np

from bal_desktop.arrays import Bools, Ints
from bal_desktop.core.pool import Pool
from bal_desktop.core.scanning import folder_missing, has_files
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.learners.features import Features, ImageFile
from bal_desktop.progress import Progress, Stage

SLICE_IMAGES = 4096
"""An extraction with a time limit takes on at most this many images."""


class PoolFeatures:
    """Tracks which images of a pool have features, and extracts the rest."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self._unreadable: set[tuple[str, str]] = set()
        self._ready = np.zeros(0, dtype=bool)
        self._ready_pool: Pool | None = None
        self._ready_rows = 0

    def ready(self, snapshot: Snapshot) -> Bools:
        """Return which images of the pool have features."""
        pool = snapshot.pool
        cached = self._features.cached
        # A pool never changes and the cache only grows, so these two tell whether the last answer still holds.
        if pool is not self._ready_pool or len(cached) != self._ready_rows:
            self._ready = np.fromiter(map(cached.__contains__, pool.hashes), dtype=bool, count=len(pool))
            # An old row whose file is gone cannot be checked, and is better than none.
            for image in np.flatnonzero(~pool.present & ~self._ready):
                self._ready[image] = pool.hashes[image] in self._features.unchecked
            self._ready_pool = pool
            self._ready_rows = len(cached)
        return self._ready

    def pending(self, snapshot: Snapshot) -> Ints:
        """Return the images whose features are still to be extracted.

        Those with a label or a question come first, so that a round can use them. The rest are in random order.
        """
        pool = snapshot.pool
        missing = pool.present & ~self.ready(snapshot)
        images = pool.shuffled[missing[pool.shuffled]]
        needed = pool.given.copy()
        needed[snapshot.history.image] = True
        can_wait = ~pool.same_lesion(needed)
        images = images[np.argsort(can_wait[images], kind="stable")]
        if not self._unreadable:
            return images
        worth_trying = [_file_key(pool, image) not in self._unreadable for image in images]
        return images[worth_trying]

    def extract(self, snapshot: Snapshot, progress: Progress, seconds: float | None = None) -> None:
        """Extract the pending features: all of them, or for about `seconds`.

        Raises:
            ImagesMissingError: The image folder has vanished.
        """
        pool = snapshot.pool
        pending = self.pending(snapshot)
        total = int(pool.present.sum())
        images = pending if seconds is None else pending[:SLICE_IMAGES]
        time_limit = math.inf if seconds is None else seconds
        deadline = None
        done = 0
        with closing(self._features.extract(files_of(snapshot, images), progress)) as extraction:
            for done in extraction:
                progress(Stage.READING, total - len(pending) + done, total)
                if deadline is None:  # The time that the backbone took to load does not count.
                    deadline = time.monotonic() + time_limit
                if time.monotonic() > deadline:
                    break
        failed = [image for image in images[:done] if pool.hashes[image] not in self._features.cached]
        if failed and not has_files(snapshot.image_folder):
            raise folder_missing(snapshot.image_folder)
        self._unreadable.update(_file_key(pool, image) for image in failed)


def files_of(snapshot: Snapshot, images: Ints) -> list[ImageFile]:
    """Return the files of some of the pool's images."""
    pool = snapshot.pool
    return [ImageFile(snapshot.image_folder / pool.paths[image], pool.hashes[image]) for image in images]


def _file_key(pool: Pool, image: int) -> tuple[str, str]:
    """Identify an unreadable file by its hash and its path, so that it is tried again when either changes."""
    return pool.hashes[image], pool.paths[image]
