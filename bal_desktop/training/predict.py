"""A model's view of a folder."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from bal_desktop.acquisition import entropy
from bal_desktop.arrays import Floats
from bal_desktop.core.decision_rule import DecisionRule
from bal_desktop.core.scanning import Folder, Skipped
from bal_desktop.errors import InputError
from bal_desktop.learners.features import Source
from bal_desktop.learners.laplace import softmax
from bal_desktop.learners.model import Inputs, score_pool
from bal_desktop.learners.predictor import Predictor
from bal_desktop.progress import Progress, Stage
from bal_desktop.tables import write_csv
from bal_desktop.training.results import log_mix


class Predictions(NamedTuple):
    paths: list[str]
    probs_nc: Floats
    entropy_n: Floats
    bald_n: Floats
    decision: DecisionRule
    skipped: list[Skipped]


class Predicted(NamedTuple):
    images: int
    skipped: list[Skipped]
    note: str
    """What the probabilities assume."""


def predict(predictor: Predictor, decision: DecisionRule, folder: Folder, progress: Progress) -> Predictions:
    paths, inputs, skipped = _read(predictor, folder, progress)
    mix_c, check_cancelled = (
        log_mix(decision, predictor.model.labelled_mix_c),
        partial(progress, Stage.PREDICTING, 0, 0),
    )
    scores = score_pool(predictor.model, inputs, torch.arange(len(paths)), mix_c, check_cancelled).scores
    probs_nc, entropy_n, bald_n = (
        part.cpu().double().numpy() for part in (scores.mean_nc, entropy(scores.mean_nc), scores.bald_n)
    )
    return Predictions(paths, probs_nc, entropy_n, bald_n, decision, skipped)


def samples_in_chunks(
    predictor: Predictor, decision: DecisionRule, folder: Folder, progress: Progress
) -> tuple[list[str], Iterator[Floats]]:
    paths, inputs, _ = _read(predictor, folder, progress)
    mix_c, check_cancelled = (
        log_mix(decision, predictor.model.labelled_mix_c),
        partial(progress, Stage.PREDICTING, 0, 0),
    )
    logits = predictor.model.logits(inputs, torch.arange(len(paths)), check_cancelled)
    return paths, (softmax(logits_nkc + mix_c).cpu().numpy() for logits_nkc, _ in logits)


def columns_for(classes: Sequence[str]) -> list[str]:
    return ["image", "label", *(f"p_{name}" for name in classes), "entropy", "bald"]


def write_predictions(found: Predictions, out: Path, overwrite: bool) -> Predicted:
    classes, values = found.decision.classes, np.column_stack([found.probs_nc, found.entropy_n, found.bald_n]).tolist()
    labels = [classes[best] for best in found.decision.labels(found.probs_nc)]
    rows = ([path, label, *row] for path, label, row in zip(found.paths, labels, values, strict=True))
    write_csv(out, columns_for(classes), rows, overwrite=overwrite)
    return Predicted(len(found.paths), found.skipped, found.decision.note())


def _read(predictor: Predictor, folder: Folder, progress: Progress) -> tuple[list[str], Inputs, list[Skipped]]:
    hashes = dict(sorted(folder.hashes.items()))
    read = predictor.read([Source(folder.root / path, sha256) for path, sha256 in hashes.items()], progress)
    paths = [path for path, was_read in zip(hashes, read, strict=True) if was_read]
    changed = [Skipped(path, "changed while it was being read; try again") for path in hashes.keys() - set(paths)]
    if not paths:
        raise InputError(f"None of the images in {folder.root} can be read.")
    inputs = predictor.inputs([hashes[path] for path in paths], partial(progress, Stage.PREDICTING, 0, 0))
    return paths, inputs, sorted(folder.skipped + changed)
