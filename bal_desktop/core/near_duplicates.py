"""Searching the catalogue for near-duplicates, once a scan has found new images."""

from typing import NamedTuple, Self

import numpy as np

from bal_desktop.images.near_duplicates import near_duplicates
from bal_desktop.progress import Progress
from bal_desktop.store.catalogue import Catalogue


class DuplicateSearch(NamedTuple):
    """A search that touches no open study, so it can run on any thread."""

    fingerprints: list[tuple[int, bytes]]
    first_new: int
    total: int

    @classmethod
    def of(cls, catalogue: Catalogue) -> Self | None:
        """Prepare a search among the images that have not been searched yet, if there are any."""
        total = len(catalogue.keys)
        if catalogue.compared_below >= total:
            return None
        return cls(catalogue.fingerprints(), first_new=catalogue.compared_below, total=total)

    def run(self, progress: Progress) -> list[tuple[int, int]]:
        """Return the pairs of images that show one picture, each with its later image first."""
        if len(self.fingerprints) < 2:
            return []
        images = np.array([image for image, _ in self.fingerprints], dtype=np.int64)
        contents = b"".join(content for _, content in self.fingerprints)
        pairs = images[near_duplicates(contents, images >= self.first_new)]
        return sorted({(max(pair), min(pair)) for pair in pairs.tolist()})
