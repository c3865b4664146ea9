"""Keeping the fine-tuned backbone of the learner `combined` up to date with a study's labels."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from bal_desktop.arrays import Ints
from bal_desktop.atomic import write_whole
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.learners.device import Device
from bal_desktop.learners.finetuning import fine_tune
from bal_desktop.learners.learner import NetworkLearner, make_fine_tuning_learner
from bal_desktop.learners.predictor import FineTuned
from bal_desktop.progress import Progress, Stage
from bal_desktop.registry import PosteriorKind
from bal_desktop.store.access import make_folder
from bal_desktop.training.fitting import Fit, cancel_check, learner_options
from bal_desktop.training.pool_features import files_of

MIN_LABELS = 100
STALE_SHARE = 0.05
"""Once this share of the labels is new or changed, the backbone is fine-tuned again."""
LABELS_KEY = "labels"
UNLABELLED = -1


class FineTuner:
    """Fine-tunes when a prediction needs it, and keeps the result in the study's cache for other programs to find.

    The file holds the labels that were trained on, and the network unless the head did better alone.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._loaded: FineTuned | None = None
        self._loaded_from: tuple[Path, int] | None = None

    def current(self, snapshot: Snapshot, fit: Fit, progress: Progress) -> FineTuned | None:
        """Return the backbone to average with the head, fine-tuning it first if the saved one is stale.

        It is None for other learners, with too few labels, and where the head does better alone.
        """
        if not snapshot.settings.learner_kind.adds_fine_tuned or len(fit.images) < MIN_LABELS:
            return None
        file = _cache_file(snapshot)
        label_n = np.full(len(snapshot.pool), UNLABELLED)
        label_n[fit.images] = snapshot.labels.label[fit.images]
        if _is_stale(file, snapshot, label_n):
            self._loaded = None  # A large model makes room for the next.
            self._loaded_from = None
            tensors = self._train(snapshot, fit, progress)
            tensors[LABELS_KEY] = torch.from_numpy(label_n)
            make_folder(file.parent)
            write_whole(file, safetensors.torch.save(tensors))
        version = (file, file.stat().st_mtime_ns)
        if version != self._loaded_from:
            self._loaded = self._load(file, snapshot, progress)
            self._loaded_from = version
        return self._loaded

    def _train(self, snapshot: Snapshot, fit: Fit, progress: Progress) -> dict[str, Tensor]:
        pool = snapshot.pool
        learner = self._learner(snapshot, progress)
        learner.features.extract_missing(files_of(snapshot, fit.images), progress, Stage.FINE_TUNING)
        has_pixels = torch.tensor([pool.hashes[image] in learner.features.cached for image in fit.images])
        training = fit.training.take(has_pixels)
        check_cancelled = cancel_check(progress, Stage.FINE_TUNING)
        networks = fine_tune(
            learner,
            training,
            pixels=learner.inputs(pool.hashes, check_cancelled),
            group_n=torch.from_numpy(pool.group)[training.images_n],
            seed=fit.seed,
            check_cancelled=check_cancelled,
        )
        return {} if networks is None else networks.tensors()

    def _load(self, file: Path, snapshot: Snapshot, progress: Progress) -> FineTuned | None:
        tensors = safetensors.torch.load(file.read_bytes())
        del tensors[LABELS_KEY]
        if not tensors:
            return None
        learner = self._learner(snapshot, progress)
        return FineTuned(learner, learner.restore(tensors))

    def _learner(self, snapshot: Snapshot, progress: Progress) -> NetworkLearner:
        options = replace(learner_options(snapshot, self._device), posterior=PosteriorKind.DETERMINISTIC)
        return make_fine_tuning_learner(options, progress)


def _cache_file(snapshot: Snapshot) -> Path:
    settings = snapshot.settings
    made_for = repr((settings.backbone, settings.classes, settings.turn_repeats))
    key = hashlib.sha256(made_for.encode()).hexdigest()[:12]
    return snapshot.folder / "cache" / f"fine-tuned-{key}.safetensors"


def _is_stale(file: Path, snapshot: Snapshot, label_n: Ints) -> bool:
    """Tell whether the saved backbone is missing, is behind the labels, or trained on an image that now measures it."""
    try:
        with safetensors.safe_open(file, "np") as saved:
            saved_n = saved.get_tensor(LABELS_KEY)[: len(label_n)]
    except (OSError, safetensors.SafetensorError):
        return True
    saved_n = np.pad(saved_n, (0, len(label_n) - len(saved_n)), constant_values=UNLABELLED)
    if (saved_n[snapshot.held_out] != UNLABELLED).any():
        return True
    changed = int((saved_n != label_n).sum())
    return changed > STALE_SHARE * int((label_n != UNLABELLED).sum())
