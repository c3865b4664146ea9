"""From a snapshot to a fitted model."""

import hashlib
from typing import NamedTuple

import numpy as np
import torch

from bal_desktop.arrays import Bools, Ints, normalised
from bal_desktop.core.labels import Source
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.errors import InputError
from bal_desktop.learners.device import Device
from bal_desktop.learners.learner import Learner, LearnerOptions, frozen_features, make_learner
from bal_desktop.learners.model import CancelCheck, Inputs, Model, TrainingSet
from bal_desktop.progress import Progress, Stage
from bal_desktop.training.familiarity_fitter import FamiliarityFitter
from bal_desktop.training.likeness import ForeignClasses
from bal_desktop.training.pool_features import PoolFeatures


class Fit(NamedTuple):
    """A model, and what it was fitted from."""

    learner: Learner
    model: Model
    training: TrainingSet
    """Its inputs and indices run over the pool."""
    seed: int
    foreign_classes: frozenset[int] = frozenset()
    """The classes whose references seem to come from another source than the pool."""

    @property
    def images(self) -> Ints:
        """The images that the model trained on."""
        return self.training.images_n.numpy()

    @property
    def ready(self) -> Bools:
        """Which images of the pool have inputs."""
        ready = np.zeros(len(self.training.inputs), dtype=bool)
        ready[self.training.pool_m.numpy()] = True
        return ready


class Fitter:
    """A study's learner on one device, with the last model that it fitted."""

    def __init__(self, snapshot: Snapshot, device: Device, progress: Progress) -> None:
        self.device = device
        family = snapshot.settings.learner_kind.family
        options = learner_options(snapshot, device)
        self.learner = make_learner(family, options, progress)
        self.pool_features = PoolFeatures(self.learner.features)
        self.familiarity = FamiliarityFitter(frozen_features(family, self.learner, options, progress))
        self._foreign_classes = ForeignClasses(self.learner.features)
        self._last_fit: Fit | None = None
        self._last_key: object = None

    def fit(self, snapshot: Snapshot, progress: Progress) -> Fit:
        """Fit a model to the labelled images that have features, or return the last one if nothing has changed.

        Raises:
            InputError: No image has features.
        """
        ready = self.pool_features.ready(snapshot)
        if not ready.any():
            raise InputError(f"None of the study's images can be read. Check the folder {snapshot.image_folder}.")
        complete = len(self.pool_features.pending(snapshot)) == 0
        check_cancelled = cancel_check(progress, Stage.TRAINING)
        inputs = self.learner.pool_inputs(snapshot.pool.hashes, ready, check_cancelled, complete=complete)
        training = _training_set(snapshot, inputs, ready, self.device.place)
        seed = _seed(snapshot, training)
        key = (snapshot.pool.hashes, _digest(training), seed, complete)
        if self._last_fit is None or key != self._last_key:
            self._last_fit = None  # A large model makes room for the next.
            model = self.learner.fit(training, seed, check_cancelled)
            self._last_fit = Fit(self.learner, model, training, seed)
            self._last_key = key
        return self._last_fit._replace(foreign_classes=self._foreign_classes.current(snapshot, ready))


def learner_options(snapshot: Snapshot, device: Device) -> LearnerOptions:
    """Gather what a study's settings say about its learner."""
    settings = snapshot.settings
    return LearnerOptions(
        posterior=settings.learner_kind.posterior,
        backbone=settings.backbone,
        cache_folder=snapshot.cache_folder,
        device=device,
        turns=settings.turn_repeats,
    )


def cancel_check(progress: Progress, stage: Stage) -> CancelCheck:
    """Return a check that reports a stage of unknown length, which gives the listener its chance to stop the work."""
    return lambda: progress(stage, 0, 0)


def _training_set(snapshot: Snapshot, inputs: Inputs, ready: Bools, place: torch.device) -> TrainingSet:
    pool = snapshot.pool
    images = np.flatnonzero(snapshot.trains & ready)
    target_nc = snapshot.labels.target[images] + 1e-9
    lesion_n = pool.lesion[images]
    views_n = np.bincount(lesion_n)[lesion_n]
    return TrainingSet(
        inputs=inputs,
        images_n=torch.from_numpy(images),
        targets_nc=torch.from_numpy(normalised(target_nc)).float().to(place),
        share_n=torch.from_numpy(target_nc.sum(1) / views_n).float().to(place),
        pool_m=torch.from_numpy(pool.shuffled[ready[pool.shuffled]]),
    )


def _seed(snapshot: Snapshot, training: TrainingSet) -> int:
    """Derive the fit's seed from the count of labels, so that an answer that adds none does not shake the figures."""
    labelled = int((snapshot.labels.source[training.images_n.numpy()] == Source.EXPERT).sum())
    sequence = np.random.SeedSequence([snapshot.settings.seed, labelled])
    return int(sequence.generate_state(1)[0])


def _digest(training: TrainingSet) -> bytes:
    digest = hashlib.sha256()
    for part in (training.images_n, training.targets_nc, training.share_n, training.pool_m):
        digest.update(part.cpu().numpy().tobytes())
    return digest.digest()
