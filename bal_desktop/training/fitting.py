"""From a snapshot to a fitted model."""

import hashlib
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from bal_desktop.arrays import Ints, normalised
from bal_desktop.core.labels import Source
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.errors import InputError
from bal_desktop.learners.device import Device
from bal_desktop.learners.learner import make_learner
from bal_desktop.learners.model import Inputs, Model, Training
from bal_desktop.progress import Progress, Stage
from bal_desktop.training.pool_features import PoolFeatures


class Fit(NamedTuple):
    model: Model
    training: Training
    """Its inputs and indices run over the pool."""
    seed: int

    @property
    def images(self) -> Ints:
        return self.training.images_n.numpy()


class Fitter:
    """A study's learner on one device, with the last model that it fitted."""

    def __init__(self, snapshot: Snapshot, device: Device, progress: Progress) -> None:
        settings, kind = snapshot.settings, snapshot.settings.learner_kind
        self.device = device
        self.learner = make_learner(
            kind.family,
            kind.doubt,
            settings.backbone,
            snapshot.cache_folder,
            device,
            progress,
            turns=settings.turn_repeats,
        )
        self.pool_features = PoolFeatures(self.learner.features)
        self._last: tuple[bytes, Fit] | None = None

    def fit(self, snapshot: Snapshot, progress: Progress) -> Fit:
        """On the images that have been read."""
        ready, complete = self.pool_features.ready(snapshot), len(self.pool_features.unread(snapshot)) == 0
        if not ready.any():
            raise InputError(f"None of the study's images can be read. Check the folder {snapshot.image_folder}.")
        check_cancelled = partial(progress, Stage.TRAINING, 0, 0)
        inputs = self.learner.pool_inputs(snapshot.pool.hashes, ready, complete, check_cancelled)
        read = snapshot.pool.shuffled[ready[snapshot.pool.shuffled]]
        training = training_on(snapshot, inputs, np.flatnonzero(snapshot.trains & ready), read, self.device.place)
        # An answer that changes no label, such as a control's, must not shake the figures.
        labelled = int((snapshot.labels.source[training.images_n.numpy()] == Source.EXPERT).sum())
        seed = int(np.random.SeedSequence([snapshot.settings.seed, labelled]).generate_state(1)[0])
        parts = (
            training.images_n,
            training.targets_nc,
            training.share_n,
            training.pool_m,
            torch.tensor([seed, complete]),
        )
        key = hashlib.sha256(b"".join(part.cpu().numpy().tobytes() for part in parts)).digest()
        if self._last is None or self._last[0] != key:
            self._last = None  # A large model makes room for the next.
            self._last = key, Fit(self.learner.fit(training, seed, check_cancelled), training, seed)
        return self._last[1]


def training_on(snapshot: Snapshot, inputs: Inputs, images: Ints, pool: Ints, place: torch.device) -> Training:
    lesion = snapshot.pool.lesion[images]
    target_nc = snapshot.labels.target[images] + 1e-9
    targets_nc, share_n = (
        torch.from_numpy(values.astype(np.float32)).to(place)
        for values in (normalised(target_nc), target_nc.sum(1) / np.bincount(lesion)[lesion])
    )
    return Training(inputs, torch.from_numpy(images), targets_nc, share_n, torch.from_numpy(pool))
