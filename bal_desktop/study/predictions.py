"""The model's view of the pool or of another folder, as CSV."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from bal_desktop.acquisition import entropy
from bal_desktop.errors import InputError
from bal_desktop.images import scan
from bal_desktop.learners.features import Source
from bal_desktop.progress import Progress, Stage
from bal_desktop.study.creation import list_images
from bal_desktop.study.snapshot import Snapshot
from bal_desktop.study.summary import Skipped
from bal_desktop.study.trainer import Trainer, score
from bal_desktop.tables import write_csv
from bal_desktop.tables.writing import check_target


class Predicted(NamedTuple):
    images: int
    skipped: list[Skipped]


def predict_folder(
    trainer: Trainer, snapshot: Snapshot, folder: Path, out: Path, progress: Progress, overwrite: bool
) -> Predicted:
    _check_possible(snapshot, out, overwrite)
    paths = list_images(folder, progress)
    hashes: dict[str, str] = {}
    skipped: list[Skipped] = []
    for step in scan(folder, paths, {}):
        progress(Stage.IDENTIFYING, step.done, step.total)
        hashes |= {file.path: file.sha256 for file in step.found if file.sha256}
        skipped += [Skipped(file.path, file.reason) for file in step.found if file.reason]
    features = trainer.pool_features.features
    unread = {sha256: Source(folder / path, sha256) for path, sha256 in hashes.items() if sha256 not in features.cached}
    for done in features.read(list(unread.values()), progress):
        progress(Stage.PREDICTING, done, len(unread))
    predicted = _write(trainer, snapshot, hashes, out, progress, overwrite)
    return predicted._replace(skipped=sorted(skipped + predicted.skipped))


def score_pool(
    trainer: Trainer, snapshot: Snapshot, hashes: dict[str, str], out: Path, progress: Progress, overwrite: bool
) -> Predicted:
    _check_possible(snapshot, out, overwrite)
    return _write(trainer, snapshot, hashes, out, progress, overwrite)


def _columns(classes: Sequence[str]) -> list[str]:
    return ["image", "label", *(f"p_{name}" for name in classes), "entropy", "bald"]


def _check_possible(snapshot: Snapshot, out: Path, overwrite: bool) -> None:
    if len(np.unique(snapshot.labels.label[snapshot.trains])) < 2:
        raise InputError("The model cannot predict yet: it has labels of fewer than two classes. Label more images.")
    check_target(out, _columns(snapshot.settings.classes), overwrite)


@torch.inference_mode()
def _write(
    trainer: Trainer, snapshot: Snapshot, hashes: dict[str, str], out: Path, progress: Progress, overwrite: bool
) -> Predicted:
    """The head is fitted afresh, which is quick, so predictions always reflect every answer."""
    pool_features, classes = trainer.pool_features, snapshot.settings.classes
    pool_features.read(snapshot, progress)
    checkpoint = partial(progress, Stage.TRAINING, 0, 0)
    head, _ = trainer.fit(snapshot, checkpoint)
    assert pool_features.projection is not None
    paths = sorted(path for path, sha256 in hashes.items() if sha256 in pool_features.features.cached)
    features_nd = pool_features.features.projected(pool_features.projection, [hashes[p] for p in paths], checkpoint)
    probs_nc, bald_n = score(head, features_nd, checkpoint)
    columns = probs_nc.argmax(1).tolist(), probs_nc.tolist(), entropy(probs_nc).tolist(), bald_n.tolist()
    rows = ([path, classes[best], *probs, *scores] for path, best, probs, *scores in zip(paths, *columns, strict=True))
    write_csv(out, _columns(classes), rows, overwrite=overwrite)
    changed = hashes.keys() - set(paths)
    return Predicted(len(paths), [Skipped(path, "changed while it was being read; try again") for path in changed])
