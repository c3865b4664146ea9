"""Keeping a fine-tuned backbone up to date beside the head, without holding up a round."""

import hashlib
import logging
import threading
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from bal_desktop.arrays import Ints
from bal_desktop.atomic import write_whole
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.learners.device import Device
from bal_desktop.learners.finetuning import refine
from bal_desktop.learners.learner import NetworkLearner, fine_tuning
from bal_desktop.learners.predictor import FineTuned
from bal_desktop.learners.pretrained import Pretrained
from bal_desktop.learners.training import restore_networks
from bal_desktop.progress import Progress, Stage
from bal_desktop.registry import PosteriorKind, Refining
from bal_desktop.store.access import make_folder
from bal_desktop.training.fitting import Fit
from bal_desktop.training.pool_features import sources_of

MIN_LABELS = 100
STALE_SHARE = 0.05
"""Once this share of the labels is new or changed, the backbone is fine-tuned again."""
USELESS_SHARE = 0.25
LABELS = "labels"

log = logging.getLogger(__name__)


class FineTuner:
    """The result lies in the study's cache, so that other programs find it: the labels, and any network."""

    def __init__(self, device: Device) -> None:
        self._device = replace(device)  # Running out of memory here must not move the quick rounds.
        self._thread: threading.Thread | None = None
        self._stopping = threading.Event()
        self._failed = False
        self._predicts_on = device
        self._loaded: tuple[object, FineTuned | None] | None = None

    def start_if_stale(self, snapshot: Snapshot, fit: Fit) -> None:
        if self._applies(snapshot, fit) and not (self._failed or (self._thread and self._thread.is_alive())):
            self._stopping.clear()
            self._thread = threading.Thread(target=self._in_background, args=(snapshot, fit), name="refiner")
            self._thread.start()

    def stop(self, *, wait: bool = True) -> None:
        self._stopping.set()
        if self._thread and wait:
            self._thread.join()

    def current(self, snapshot: Snapshot, fit: Fit, progress: Progress, *, waits: bool) -> FineTuned | None:
        """Unless it `waits` for a fresh one, what was saved serves while most of its labels still hold."""
        if waits and self._applies(snapshot, fit):
            self._bring_up_to_date(snapshot, fit, progress)
        file = _file(snapshot)
        if not self._applies(snapshot, fit) or _changed_share(file, _labels(snapshot, fit)) > USELESS_SHARE:
            return None
        if self._loaded is None or self._loaded[0] != (file, file.stat().st_mtime_ns):
            saved, tensors = (file, file.stat().st_mtime_ns), safetensors.torch.load(file.read_bytes())
            del tensors[LABELS]
            learner = self._learner(snapshot, progress, self._predicts_on)
            self._loaded = (
                saved,
                FineTuned(learner, restore_networks(learner.design, tensors, learner.device)) if tensors else None,
            )
        return self._loaded[1]

    def release(self) -> None:
        self._loaded = None

    def _applies(self, snapshot: Snapshot, fit: Fit) -> bool:
        refining = snapshot.settings.learner_kind.refining
        allowed = refining == Refining.ALWAYS or (refining == Refining.ON_A_GPU and self._device.is_gpu)
        return allowed and len(fit.images) >= MIN_LABELS

    def _in_background(self, snapshot: Snapshot, fit: Fit) -> None:
        def report(stage: Stage, done: int, total: int) -> None:
            if self._stopping.is_set():
                raise CancelledError

        try:
            self._bring_up_to_date(snapshot, fit, report)
        except CancelledError:
            pass
        except Exception:
            self._failed = True
            log.exception("Fine-tuning failed; the head goes on alone")
        self._device.free_memory()

    @torch.inference_mode()
    def _bring_up_to_date(self, snapshot: Snapshot, fit: Fit, progress: Progress) -> None:
        file, labels_n = _file(snapshot), _labels(snapshot, fit)
        if _changed_share(file, labels_n) > STALE_SHARE:
            learner = self._learner(snapshot, progress, self._device)
            tensors = self._device.attempt(partial(self._train, learner, snapshot, fit, progress))
            make_folder(file.parent)
            write_whole(file, safetensors.torch.save(tensors | {LABELS: torch.from_numpy(labels_n)}))

    def _learner(self, snapshot: Snapshot, progress: Progress, device: Device) -> NetworkLearner:
        design = fine_tuning(Pretrained(snapshot.settings.backbone, progress), turns=snapshot.settings.turn_repeats)
        return NetworkLearner(design, PosteriorKind.DETERMINISTIC, snapshot.cache_folder, device)

    def _train(self, learner: NetworkLearner, snapshot: Snapshot, fit: Fit, progress: Progress) -> dict[str, Tensor]:
        if not self._applies(snapshot, fit):
            return {}
        learner.features.extract_missing(sources_of(snapshot, fit.images), progress, Stage.REFINING)
        training = fit.training.take(
            torch.tensor([snapshot.pool.hashes[i] in learner.features.cached for i in fit.images])
        )
        check_cancelled = partial(progress, Stage.REFINING, 0, 0)
        pixels = learner.inputs(snapshot.pool.hashes, check_cancelled)
        group_n = torch.from_numpy(snapshot.pool.group)[training.images_n]
        networks = refine(learner, training, pixels, group_n, fit.seed, check_cancelled)
        return networks.tensors() if networks else {}


def _file(snapshot: Snapshot) -> Path:
    made_for = repr((snapshot.settings.backbone, snapshot.settings.classes)).encode()
    return snapshot.folder / "cache" / f"refined-{hashlib.sha256(made_for).hexdigest()[:12]}.safetensors"


def _labels(snapshot: Snapshot, fit: Fit) -> Ints:
    labels_n = np.full(len(snapshot.pool), -1)
    labels_n[fit.images] = snapshot.labels.label[fit.images]
    return labels_n


def _changed_share(file: Path, labels_n: Ints) -> float:
    try:
        with safetensors.safe_open(file, "np") as saved:
            then_n = saved.get_tensor(LABELS)[: len(labels_n)]
    except (OSError, safetensors.SafetensorError):
        return 1
    changed = labels_n != np.pad(then_n, (0, len(labels_n) - len(then_n)), constant_values=-1)
    return float(changed.sum() / (labels_n >= 0).sum())
