"""Every learner, behind one shape: files to inputs, and labelled inputs to a model."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor

from bal_desktop.learners.backbone import Backbone
from bal_desktop.learners.device import Device
from bal_desktop.learners.features import Features, StoredRows
from bal_desktop.learners.head import Head, fit_head
from bal_desktop.learners.model import CancelCheck, Inputs, Model, Training
from bal_desktop.learners.networks import CNN_SIDE, Network, Networks, small_cnn
from bal_desktop.learners.pixels import Pixels
from bal_desktop.learners.pretrained import Pretrained, output_width
from bal_desktop.learners.projection import Projection, fit_projection
from bal_desktop.learners.training import NetworkSpec, Schedule, fit_networks, restore_networks
from bal_desktop.progress import Progress, silent
from bal_desktop.registry import Family, PosteriorKind

PROJECTION_IMAGES = 4096
REFIT_GROWTH = 2.0
CHUNK = 2048
CNN_SCHEDULE = Schedule(
    epochs=15, steps=(100, 5000), trunk_rate=3e-3, top_rate=3e-3, weight_decay=0.1, pretrained=False
)
FINETUNE_SCHEDULE = Schedule(30, steps=(30, 500), trunk_rate=3e-5, top_rate=1e-3, weight_decay=0.05, pretrained=True)


class Learner(ABC):
    features: Features

    @abstractmethod
    def inputs(self, hashes: Sequence[str], check_cancelled: CancelCheck) -> Inputs:
        """For images that have been read."""

    def pool_inputs(
        self, hashes: Sequence[str], ready: NDArray[np.bool_], complete: bool, check: CancelCheck
    ) -> Inputs:
        """For a pool that only grows. Only the rows that are `ready` may be used."""
        return self.inputs(hashes, check)

    @abstractmethod
    def fit(self, training: Training, seed: int, check_cancelled: CancelCheck) -> Model: ...

    @abstractmethod
    def inputs_from(self, squares: Sequence[NDArray[np.uint8]]) -> Tensor:
        """For pixels that are in no file."""

    @abstractmethod
    def tensors(self, model: Model) -> dict[str, Tensor]:
        """All that `restore` needs."""

    @abstractmethod
    def restore(self, tensors: dict[str, Tensor]) -> Model: ...


class HeadLearner(Learner):
    def __init__(self, pretrained: Pretrained, doubt: PosteriorKind, cache_folder: Path, device: Device) -> None:
        self.backbone = Backbone(pretrained, device)
        self.features = Features(cache_folder, self.backbone)
        self.projection = Projection(torch.empty(0), torch.empty(0, 0))
        self._doubt, self._device = doubt, device
        self._fitted_on = 0
        self._projected_nd = torch.empty(0, 0)
        self._is_projected = np.zeros(0, dtype=bool)

    def inputs(self, hashes: Sequence[str], check_cancelled: CancelCheck) -> Tensor:
        features_nd = self.projection.matrix.new_empty(len(hashes), self.projection.matrix.shape[1])
        for start in range(0, len(hashes), CHUNK):
            check_cancelled()
            features_nd[start : start + CHUNK] = self.projection(self.features.load(hashes[start : start + CHUNK]))
        return features_nd

    def pool_inputs(
        self, hashes: Sequence[str], ready: NDArray[np.bool_], complete: bool, check: CancelCheck
    ) -> Tensor:
        count = int(ready.sum())
        if count >= REFIT_GROWTH * self._fitted_on or (complete and count != self._fitted_on):
            self.projection = self._projection(
                [hashes[image] for image in np.flatnonzero(ready).tolist()], check, keep=complete
            )
            self._fitted_on, self._projected_nd = count, self.projection.matrix[:0]
            self._is_projected = np.zeros(0, dtype=bool)
        if added := len(hashes) - len(self._is_projected):
            self._projected_nd = torch.nn.functional.pad(self._projected_nd, (0, 0, 0, added))
            self._is_projected = np.pad(self._is_projected, (0, added))
        fresh = np.flatnonzero(ready & ~self._is_projected)
        self._projected_nd[fresh] = self.inputs([hashes[image] for image in fresh.tolist()], check)
        self._is_projected[fresh] = True
        return self._projected_nd

    def fit(self, training: Training, seed: int, check_cancelled: CancelCheck) -> Model:
        return fit_head(training, self._doubt, seed, check_cancelled)

    def inputs_from(self, squares: Sequence[NDArray[np.uint8]]) -> Tensor:
        self.backbone.start(silent)
        return self.projection(self.backbone.decode(self.backbone.encode(squares)))

    def tensors(self, model: Model) -> dict[str, Tensor]:
        return model.tensors() | {name: tensor.cpu().contiguous() for name, tensor in self.projection._asdict().items()}

    def restore(self, tensors: dict[str, Tensor]) -> Model:
        placed = {name: tensor.to(self._device.place) for name, tensor in tensors.items()}
        self.projection = Projection(placed["mean"], placed["matrix"])
        return Head(placed["weights_dkc"], placed["labelled_mix_c"])

    def _projection(self, hashes: Sequence[str], check_cancelled: CancelCheck, *, keep: bool) -> Projection:
        # Hashes are as good as random, so the lowest are a fair sample that does not depend on any order.
        sample = sorted(hashes)[:PROJECTION_IMAGES]
        key = hashlib.sha256("".join(sample).encode()).hexdigest()
        try:
            tensors = safetensors.torch.load(self.features.cache.projection(key) or b"")
        except safetensors.SafetensorError:
            tensors = fit_projection(self.features.load(sample), check_cancelled)._asdict()
            if keep:
                self.features.cache.add_projection(key, safetensors.torch.save(tensors))
        return Projection(**{name: tensor.to(self._device.place) for name, tensor in tensors.items()})


class NetworkLearner(Learner):
    def __init__(self, design: NetworkSpec, doubt: PosteriorKind, cache_folder: Path, device: Device) -> None:
        self.design, self.device, self._doubt = design, device, doubt
        self.features = Features(cache_folder, Pixels(design.side))

    def inputs(self, hashes: Sequence[str], check_cancelled: CancelCheck) -> Inputs:
        return StoredRows(self.features, hashes)

    def fit(self, training: Training, seed: int, check_cancelled: CancelCheck) -> Networks:
        return fit_networks(self.design, training, self._doubt, seed, self.device, check_cancelled)

    def inputs_from(self, squares: Sequence[NDArray[np.uint8]]) -> Tensor:
        return torch.from_numpy(np.stack(squares)).permute(0, 3, 1, 2)

    def tensors(self, model: Model) -> dict[str, Tensor]:
        return model.tensors()

    def restore(self, tensors: dict[str, Tensor]) -> Model:
        return restore_networks(self.design, tensors, self.device)


def make_learner(
    family: Family,
    doubt: PosteriorKind,
    backbone: str,
    cache_folder: Path,
    device: Device,
    progress: Progress,
    *,
    turns: bool,
) -> Learner:
    if family == Family.CNN:
        return NetworkLearner(NetworkSpec(small_cnn, CNN_SIDE, CNN_SCHEDULE), doubt, cache_folder, device)
    pretrained = Pretrained(backbone, progress)
    if family == Family.HEAD:
        return HeadLearner(pretrained, doubt, cache_folder, device)
    pretrained.files(progress)
    return NetworkLearner(fine_tuning(pretrained, turns=turns), doubt, cache_folder, device)


def fine_tuning(pretrained: Pretrained, *, turns: bool) -> NetworkSpec:
    def build(classes: int) -> Network:
        trunk = pretrained.create(silent)
        config = trunk.pretrained_cfg
        return Network(trunk, output_width(trunk, pretrained.side), classes, config["mean"], config["std"])

    return NetworkSpec(build, pretrained.side, FINETUNE_SCHEDULE, turns)
