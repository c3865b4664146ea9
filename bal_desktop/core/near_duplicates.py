"""Joining near-duplicates into groups, once a scan has found new images."""

from typing import NamedTuple

import numpy as np

from bal_desktop.images.near_duplicates import near_duplicates
from bal_desktop.store.catalogue import Catalogue


class Twins(NamedTuple):
    pairs: list[tuple[int, int]]
    compared_below: int


class TwinJob(NamedTuple):
    """Touches no open study, so it can run on any thread."""

    sketches: list[tuple[int, bytes]]
    first_new: int
    total: int

    def run(self) -> Twins:
        images = np.array([image for image, _ in self.sketches], dtype=np.int64)
        if len(images) < 2:
            return Twins([], self.total)
        pairs = images[near_duplicates(b"".join(sketch for _, sketch in self.sketches), images >= self.first_new)]
        return Twins(sorted({(max(pair), min(pair)) for pair in pairs.tolist()}), self.total)


def twin_job(catalogue: Catalogue) -> TwinJob | None:
    count = len(catalogue.hashes)
    return TwinJob(catalogue.sketches(), catalogue.compared_below, count) if catalogue.compared_below < count else None
