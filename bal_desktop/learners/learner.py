"""Every learner behind one interface: from files to inputs, and from labelled inputs to a model."""

import hashlib
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from bal_desktop.arrays import Bools
from bal_desktop.learners.backbone import Backbone
from bal_desktop.learners.device import Device
from bal_desktop.learners.features import Features, Square, StoredRows
from bal_desktop.learners.head import Head, fit_head
from bal_desktop.learners.model import CancelCheck, Inputs, Model, TrainingSet
from bal_desktop.learners.networks import CNN_SIDE, Network, Networks, small_cnn
from bal_desktop.learners.pixels import Pixels
from bal_desktop.learners.pretrained import Pretrained, output_width
from bal_desktop.learners.projection import Projection, fit_projection
from bal_desktop.learners.training import NetworkSpec, Schedule, fit_networks, restore_networks
from bal_desktop.progress import Progress, silent
from bal_desktop.registry import Family, PosteriorKind

PROJECTION_IMAGES = 4096
REFIT_GROWTH = 2.0
"""While features are still being extracted, the projection is fitted again when their count grows by this factor."""
CHUNK = 2048
CNN_SCHEDULE = Schedule(
    epochs=15, steps=(100, 5000), trunk_rate=3e-3, top_rate=3e-3, weight_decay=0.1, pretrained=False
)
FINETUNE_SCHEDULE = Schedule(
    epochs=30, steps=(30, 500), trunk_rate=3e-5, top_rate=1e-3, weight_decay=0.05, pretrained=True
)


@dataclass(frozen=True)
class LearnerOptions:
    """What a learner of any family is built from."""

    posterior: PosteriorKind
    backbone: str
    """A timm model's name, or the absolute path of its folder. The CNN has none."""
    cache_folder: Path
    device: Device
    turns: bool = False
    """Whether an image means the same when turned or mirrored."""


class Learner(ABC):
    """A way to prepare images and to fit a model to them."""

    features: Features

    @abstractmethod
    def inputs(self, hashes: Sequence[str], check_cancelled: CancelCheck) -> Inputs:
        """Return the model's inputs for images whose features have been extracted."""

    def pool_inputs(
        self, hashes: Sequence[str], ready: Bools, check_cancelled: CancelCheck, *, complete: bool
    ) -> Inputs:
        """Return the model's inputs for a whole pool, reusing what earlier calls worked out.

        Args:
            hashes: The hash of each image's file. Between calls the pool can grow, and a hash can change.
            ready: Which images have features. Only their inputs may be used.
            check_cancelled: Called between steps.
            complete: Whether no more features are to come.
        """
        return self.inputs(hashes, check_cancelled)

    @abstractmethod
    def inputs_from(self, squares: Sequence[Square]) -> Tensor:
        """Return the model's inputs for pixels that are in no file."""

    @abstractmethod
    def fit(self, training: TrainingSet, seed: int, check_cancelled: CancelCheck) -> Model:
        """Fit a new model."""

    @abstractmethod
    def tensors(self, model: Model) -> dict[str, Tensor]:
        """Return all that `restore` needs to rebuild a model."""

    @abstractmethod
    def restore(self, tensors: dict[str, Tensor]) -> Model:
        """Rebuild a model from what `tensors` returned."""


class HeadLearner(Learner):
    """Fits a linear head to a frozen backbone's features, projected on the pool's principal components."""

    def __init__(self, pretrained: Pretrained, options: LearnerOptions) -> None:
        self.backbone = Backbone(pretrained, options.device)
        self.features = Features(options.cache_folder, self.backbone)
        self.projection = Projection(torch.empty(0), torch.empty(0, 0))
        self._posterior = options.posterior
        self._device = options.device
        self._fitted_on = 0
        self._hashes_changed = False
        # The pool of the last call to `pool_inputs`, and those of its rows that have been projected.
        self._hashes: Sequence[str] = ()
        self._projected_nd = torch.empty(0, 0)
        self._is_projected = np.zeros(0, dtype=bool)

    def inputs(self, hashes: Sequence[str], check_cancelled: CancelCheck) -> Tensor:
        """Load the features of these images, and project them."""
        features_nd = self.projection.matrix.new_empty(len(hashes), self.projection.matrix.shape[1])
        for start in range(0, len(hashes), CHUNK):
            check_cancelled()
            rows = slice(start, start + CHUNK)
            features_nd[rows] = self.projection(self.features.load(hashes[rows]))
        return features_nd

    def pool_inputs(
        self, hashes: Sequence[str], ready: Bools, check_cancelled: CancelCheck, *, complete: bool
    ) -> Tensor:
        """Fit the projection again if the pool has outgrown it, and project the rows that are new."""
        if hashes is not self._hashes:
            self._follow_pool(hashes)
        count = int(ready.sum())
        # A complete pool gets the projection that it would get if the study were opened afresh.
        outdated = count != self._fitted_on or self._hashes_changed
        if count >= REFIT_GROWTH * self._fitted_on or (complete and outdated):
            self.projection = self._find_projection(_selected(hashes, ready), check_cancelled, keep=complete)
            self._fitted_on = count
            self._hashes_changed = False
            self._projected_nd = self.projection.matrix.new_zeros(len(hashes), self.projection.matrix.shape[1])
            self._is_projected = np.zeros(len(hashes), dtype=bool)
        new = ready & ~self._is_projected
        self._projected_nd[np.flatnonzero(new)] = self.inputs(_selected(hashes, new), check_cancelled)
        self._is_projected |= new
        return self._projected_nd

    def inputs_from(self, squares: Sequence[Square]) -> Tensor:
        """Pass the pixels through the backbone, rounding as the cache does, and project the features."""
        self.backbone.start(silent)
        rows = self.backbone.encode(squares)
        return self.projection(self.backbone.decode(rows))

    def fit(self, training: TrainingSet, seed: int, check_cancelled: CancelCheck) -> Model:
        """Fit a new head."""
        return fit_head(training, self._posterior, seed, check_cancelled)

    def tensors(self, model: Model) -> dict[str, Tensor]:
        """Return the head's weights and the projection."""
        projection = {name: tensor.cpu().contiguous() for name, tensor in self.projection._asdict().items()}
        return model.tensors() | projection

    def restore(self, tensors: dict[str, Tensor]) -> Model:
        """Rebuild a head, and adopt the projection that it was fitted under."""
        placed = {name: tensor.to(self._device.place) for name, tensor in tensors.items()}
        self.projection = Projection(placed["mean"], placed["matrix"])
        return Head(placed["weights_dkc"], placed["labelled_mix_c"])

    def _follow_pool(self, hashes: Sequence[str]) -> None:
        """Resize the projected rows to another state of the pool, and forget those whose file has changed."""
        unchanged = np.fromiter(map(operator.eq, hashes, self._hashes), dtype=bool)
        shared = len(unchanged)
        is_projected = np.zeros(len(hashes), dtype=bool)
        is_projected[:shared] = self._is_projected[:shared] & unchanged
        projected_nd = self._projected_nd.new_zeros(len(hashes), self._projected_nd.shape[1])
        projected_nd[:shared] = self._projected_nd[:shared]
        self._hashes = hashes
        self._hashes_changed |= not unchanged.all()
        self._is_projected = is_projected
        self._projected_nd = projected_nd

    def _find_projection(self, hashes: Sequence[str], check_cancelled: CancelCheck, *, keep: bool) -> Projection:
        """Take the projection of these images from the cache, or fit it and, with `keep`, add it to the cache."""
        # Hashes are as good as random, so the lowest are a fair sample that does not depend on any order.
        sample = sorted(hashes)[:PROJECTION_IMAGES]
        key = hashlib.sha256("".join(sample).encode()).hexdigest()
        try:
            tensors = safetensors.torch.load(self.features.cache.projection(key) or b"")
        except safetensors.SafetensorError:  # It is absent or damaged.
            tensors = fit_projection(self.features.load(sample), check_cancelled)._asdict()
            if keep:
                self.features.cache.add_projection(key, safetensors.torch.save(tensors))
        place = self._device.place
        return Projection(tensors["mean"].to(place), tensors["matrix"].to(place))


class NetworkLearner(Learner):
    """Trains networks on pixels, afresh for each fit."""

    def __init__(self, spec: NetworkSpec, options: LearnerOptions) -> None:
        self.features = Features(options.cache_folder, Pixels(spec.side))
        self._spec = spec
        self._posterior = options.posterior
        self._device = options.device

    def inputs(self, hashes: Sequence[str], check_cancelled: CancelCheck) -> Inputs:
        """Return the pixels of these images, which stay in the cache until they are needed."""
        return StoredRows(self.features, hashes)

    def inputs_from(self, squares: Sequence[Square]) -> Tensor:
        """Stack the pixels as [N, 3, H, W]."""
        return torch.from_numpy(np.stack(squares)).permute(0, 3, 1, 2)

    def fit(self, training: TrainingSet, seed: int, check_cancelled: CancelCheck) -> Networks:
        """Train new networks."""
        return fit_networks(
            self._spec,
            training,
            posterior=self._posterior,
            seed=seed,
            device=self._device,
            check_cancelled=check_cancelled,
        )

    def tensors(self, model: Model) -> dict[str, Tensor]:
        """Return the networks' weights and dropout masks."""
        return model.tensors()

    def restore(self, tensors: dict[str, Tensor]) -> Networks:
        """Rebuild networks from their weights and dropout masks."""
        return restore_networks(self._spec, tensors, self._device)


def make_learner(family: Family, options: LearnerOptions, progress: Progress) -> Learner:
    """Build a learner of any family. `progress` hears of a download of weights."""
    return _MAKERS[family](options, progress)


def make_head_learner(options: LearnerOptions, progress: Progress) -> HeadLearner:
    """Build a learner that fits a head to the frozen backbone."""
    return HeadLearner(Pretrained(options.backbone, progress), options)


def make_cnn_learner(options: LearnerOptions, progress: Progress) -> NetworkLearner:
    """Build a learner that trains the small CNN from scratch."""
    return NetworkLearner(NetworkSpec(small_cnn, CNN_SIDE, CNN_SCHEDULE), options)


def make_fine_tuning_learner(options: LearnerOptions, progress: Progress) -> NetworkLearner:
    """Build a learner that fine-tunes the backbone."""
    pretrained = Pretrained(options.backbone, progress)
    pretrained.weights_file(progress)  # Fetched now, while a download can report its progress.

    def build(classes: int) -> Network:
        trunk = pretrained.create(silent)
        config = trunk.pretrained_cfg
        width = output_width(trunk, pretrained.side)
        return Network(trunk, width, classes, mean=config["mean"], std=config["std"])

    return NetworkLearner(NetworkSpec(build, pretrained.side, FINETUNE_SCHEDULE, options.turns), options)


def frozen_features(family: Family, learner: Learner, options: LearnerOptions, progress: Progress) -> Features | None:
    """Return the features of a learner's backbone as it was pretrained. The CNN has no backbone."""
    if family == Family.FINETUNE:
        return make_head_learner(options, progress).features
    return learner.features if family == Family.HEAD else None


_MAKERS: dict[Family, Callable[[LearnerOptions, Progress], Learner]] = {
    Family.HEAD: make_head_learner,
    Family.CNN: make_cnn_learner,
    Family.FINETUNE: make_fine_tuning_learner,
}


def _selected(hashes: Sequence[str], mask: Bools) -> list[str]:
    return [hashes[image] for image in np.flatnonzero(mask).tolist()]
