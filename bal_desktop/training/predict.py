"""A model's predictions for a folder of images, as arrays and as a table.

Axes: N images, K posterior samples, C classes.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from bal_desktop.acquisition import entropy
from bal_desktop.arrays import Floats
from bal_desktop.core.decision_rule import DecisionRule
from bal_desktop.core.scanning import Folder, Skipped
from bal_desktop.errors import InputError
from bal_desktop.learners.features import ImageFile
from bal_desktop.learners.model import Inputs, softmax
from bal_desktop.learners.predictor import Predictor
from bal_desktop.progress import Progress, Stage
from bal_desktop.tables import write_csv
from bal_desktop.training.fitting import cancel_check
from bal_desktop.training.results import log_mix


class Predictions(NamedTuple):
    """What the model says of each image of a folder, in the order of their paths."""

    paths: list[str]
    probs_nc: Floats
    entropy_n: Floats
    bald_n: Floats
    decision: DecisionRule
    skipped: list[Skipped]


class Predicted(NamedTuple):
    """What the user should know about a table of predictions that has been written."""

    images: int
    skipped: list[Skipped]
    note: str
    """What the probabilities assume."""


class _FolderInputs(NamedTuple):
    paths: list[str]
    inputs: Inputs
    skipped: list[Skipped]


def predict(predictor: Predictor, decision: DecisionRule, folder: Folder, progress: Progress) -> Predictions:
    """Predict every image of a folder.

    Raises:
        InputError: None of the images can be read.
    """
    paths, inputs, skipped = _folder_inputs(predictor, folder, progress)
    model = predictor.model
    mix_c = log_mix(decision, model.labelled_mix_c)
    scores, _ = model.score_pool(inputs, torch.arange(len(paths)), mix_c, cancel_check(progress, Stage.PREDICTING))
    return Predictions(
        paths=paths,
        probs_nc=scores.mean_nc.cpu().double().numpy(),
        entropy_n=entropy(scores.mean_nc).cpu().double().numpy(),
        bald_n=scores.bald_n.cpu().double().numpy(),
        decision=decision,
        skipped=skipped,
    )


def samples_in_chunks(
    predictor: Predictor, decision: DecisionRule, folder: Folder, progress: Progress
) -> tuple[list[str], Iterator[Floats]]:
    """Return the paths of a folder's images, and an iterator over chunks of their [N, K, C] probabilities."""
    paths, inputs, _ = _folder_inputs(predictor, folder, progress)
    model = predictor.model
    mix_c = log_mix(decision, model.labelled_mix_c)
    chunks = model.logits(inputs, torch.arange(len(paths)), cancel_check(progress, Stage.PREDICTING))
    return paths, (softmax(logits_nkc + mix_c).cpu().numpy() for logits_nkc, _ in chunks)


def columns_for(classes: Sequence[str]) -> list[str]:
    """Return the header of a table of predictions."""
    return ["image", "label", *(f"p_{name}" for name in classes), "entropy", "bald"]


def write_predictions(predictions: Predictions, out: Path, overwrite: bool) -> Predicted:
    """Write predictions as CSV, with a row for each image."""
    decision = predictions.decision
    labels = [decision.classes[index] for index in decision.labels(predictions.probs_nc)]
    numbers = np.column_stack([predictions.probs_nc, predictions.entropy_n, predictions.bald_n]).tolist()
    rows = ([path, label, *row] for path, label, row in zip(predictions.paths, labels, numbers, strict=True))
    write_csv(out, columns_for(decision.classes), rows, overwrite=overwrite)
    return Predicted(len(predictions.paths), predictions.skipped, decision.note())


def _folder_inputs(predictor: Predictor, folder: Folder, progress: Progress) -> _FolderInputs:
    all_paths = sorted(folder.hashes)
    files = [ImageFile(folder.root / path, folder.hashes[path]) for path in all_paths]
    extracted = predictor.extract_features(files, progress)
    paths = []
    skipped = list(folder.skipped)
    for path, has_features in zip(all_paths, extracted, strict=True):
        if has_features:
            paths.append(path)
        else:
            skipped.append(Skipped(path, "changed while it was being read; try again"))
    if not paths:
        raise InputError(f"None of the images in {folder.root} can be read.")
    hashes = [folder.hashes[path] for path in paths]
    inputs = predictor.inputs(hashes, cancel_check(progress, Stage.PREDICTING))
    return _FolderInputs(paths, inputs, sorted(skipped))
