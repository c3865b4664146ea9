"""The model's view of the pool or of another folder."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from bal_desktop.acquisition import entropy
from bal_desktop.expert.evidence import Floats
from bal_desktop.learners.features import Source
from bal_desktop.learners.model import survey
from bal_desktop.learners.predictor import Predictor
from bal_desktop.progress import Progress, Stage
from bal_desktop.study.scanning import Folder, Skipped
from bal_desktop.tables import write_csv


class Predictions(NamedTuple):
    paths: list[str]
    probs_nc: Floats
    entropy_n: Floats
    bald_n: Floats
    skipped: list[Skipped]


class Predicted(NamedTuple):
    images: int
    skipped: list[Skipped]


def predict(predictor: Predictor, folder: Folder, progress: Progress) -> Predictions:
    hashes: Mapping[str, str] = dict(sorted(folder.hashes.items()))
    read = predictor.read([Source(folder.root / path, sha256) for path, sha256 in hashes.items()], progress)
    paths = [path for path, was_read in zip(hashes, read, strict=True) if was_read]
    changed = [Skipped(path, "changed while it was being read; try again") for path in hashes.keys() - set(paths)]
    skipped = sorted(folder.skipped + changed)
    if not paths:
        return Predictions([], np.empty((0, len(predictor.model.labelled_mix_c))), np.empty(0), np.empty(0), skipped)
    checkpoint = partial(progress, Stage.PREDICTING, 0, 0)
    inputs = predictor.inputs([hashes[path] for path in paths], checkpoint)
    scores = survey(predictor.model, inputs, torch.arange(len(paths)), 0, checkpoint).scores
    columns = (values.cpu().double().numpy() for values in (scores.mean_nc, entropy(scores.mean_nc), scores.bald_n))
    return Predictions(paths, next(columns), next(columns), next(columns), skipped)


def columns_for(classes: Sequence[str]) -> list[str]:
    return ["image", "label", *(f"p_{name}" for name in classes), "entropy", "bald"]


def write_predictions(found: Predictions, classes: Sequence[str], out: Path, overwrite: bool) -> Predicted:
    values = np.column_stack([found.probs_nc, found.entropy_n, found.bald_n]).tolist()
    labels = [classes[best] for best in found.probs_nc.argmax(1)]
    rows = ([path, label, *row] for path, label, row in zip(found.paths, labels, values, strict=True))
    write_csv(out, columns_for(classes), rows, overwrite=overwrite)
    return Predicted(len(found.paths), found.skipped)
