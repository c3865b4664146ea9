"""Keeping a study's test for unfamiliar images up to date with its pool and its labels."""

import numpy as np

from bal_desktop.arrays import Ints
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.evaluation import MIN_CASES
from bal_desktop.learners.familiarity import MAX_IMAGES, MIN_IMAGES, Familiarity
from bal_desktop.learners.features import Features
from bal_desktop.progress import Progress, Stage
from bal_desktop.training.pool_features import files_of

CLASS_IMAGES = 25
"""This many labelled images stand for a class."""


class FamiliarityFitter:
    """Fits on a backbone's features, and keeps the last fit while the pool stays the same."""

    def __init__(self, features: Features | None) -> None:
        self._features = features
        self._fitted: Familiarity | None = None
        self._fitted_on: list[str] = []

    def current(self, snapshot: Snapshot, progress: Progress) -> Familiarity | None:
        """Return the test, or None if the learner has no backbone or the pool is too small for one."""
        if self._features is None:
            return None
        pool = snapshot.pool
        unrelated = pool.shuffled[pool.mask(pool.one_a_group)[pool.shuffled]]
        hashes = _extracted(self._features, snapshot, unrelated[:MAX_IMAGES], progress)
        if len(hashes) < MIN_IMAGES:
            return None
        if self._fitted is None or hashes != self._fitted_on:
            self._fitted = Familiarity.fit(self._features, hashes)
            self._fitted_on = hashes

        familiarity = self._fitted
        label_n = snapshot.labels.label[unrelated]
        for index in np.unique(label_n[label_n >= 0]):
            examples = _extracted(self._features, snapshot, unrelated[label_n == index][:CLASS_IMAGES], progress)
            if len(examples) >= MIN_CASES:
                familiarity = familiarity.admitting(examples, lambda: progress(Stage.TRAINING, 0, 0))
        return familiarity


def _extracted(features: Features, snapshot: Snapshot, images: Ints, progress: Progress) -> list[str]:
    """Extract what these images lack, and return the hashes of those that then have features."""
    files = files_of(snapshot, images)
    features.extract_missing(files, progress, Stage.PREDICTING)
    return [file.sha256 for file in files if file.sha256 in features.cached]
