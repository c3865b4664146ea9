"""A model's predictions for a folder of images, as arrays and as a table.

Axes: N images, K posterior samples, C classes.
"""

from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from bal_desktop.acquisition import entropy
from bal_desktop.arrays import INFORMATION_UNIT, Bools, Floats, Ints
from bal_desktop.core.decision_rule import DecisionRule
from bal_desktop.core.scanning import Folder, Skipped
from bal_desktop.errors import InputError
from bal_desktop.learners.features import ImageFile
from bal_desktop.learners.model import Inputs, softmax
from bal_desktop.progress import Progress, Stage
from bal_desktop.tables import write_csv
from bal_desktop.tables.writing import Cell
from bal_desktop.training.classifier import Classifier, classify, log_mix
from bal_desktop.training.fitting import cancel_check

NOT_JUDGED = "This model cannot tell which images are unfamiliar, so it labels all of them."


class Predictions(NamedTuple):
    """What the model says of each image of a folder, in the order of their paths."""

    paths: list[str]
    probs_nc: Floats
    equal_nc: Floats
    """The probabilities under an equal class mix, which a balanced label rests on."""
    label_n: Ints
    """The class that the decision rule gives, also to an unfamiliar image."""
    unfamiliar_n: Bools | None
    """Which images are unlike the pool's, or None if the model cannot tell."""
    entropy_n: Floats
    bald_n: Floats
    """These two are in nats."""
    decision: DecisionRule
    skipped: list[Skipped]


class Predicted(NamedTuple):
    """What the user should know about a table of predictions that has been written."""

    images: int
    skipped: list[Skipped]
    note: str
    """What the probabilities assume, how the label is chosen, and how many images are unfamiliar."""


class _FolderInputs(NamedTuple):
    paths: list[str]
    inputs: Inputs
    skipped: list[Skipped]


def predict(classifier: Classifier, folder: Folder, progress: Progress) -> Predictions:
    """Predict every image of a folder.

    Raises:
        InputError: None of the images can be read.
    """
    paths, inputs, skipped = _folder_inputs(classifier, folder, progress)
    check_cancelled = cancel_check(progress, Stage.PREDICTING)
    rows = torch.arange(len(paths))
    scores, label_n, equal_nc, _ = classify(classifier.predictor, classifier.decision, inputs, rows, check_cancelled)
    unfamiliar_n = None
    if classifier.familiarity:
        unfamiliar_n = classifier.familiarity.unfamiliar([folder.hashes[path] for path in paths], check_cancelled)
    return Predictions(
        paths=paths,
        probs_nc=scores.mean_nc.cpu().double().numpy(),
        equal_nc=equal_nc,
        label_n=label_n,
        unfamiliar_n=unfamiliar_n,
        entropy_n=entropy(scores.mean_nc).cpu().double().numpy(),
        bald_n=scores.bald_n.cpu().double().numpy(),
        decision=classifier.decision,
        skipped=skipped,
    )


def samples_in_chunks(classifier: Classifier, folder: Folder, progress: Progress) -> tuple[list[str], Iterator[Floats]]:
    """Return the paths of a folder's images, and an iterator over chunks of their [N, K, C] probabilities."""
    paths, inputs, _ = _folder_inputs(classifier, folder, progress)
    model = classifier.predictor.model
    mix_c = log_mix(classifier.decision, model.labelled_mix_c)
    chunks = model.logits(inputs, torch.arange(len(paths)), cancel_check(progress, Stage.PREDICTING))
    return paths, (softmax(logits_nkc + mix_c).cpu().numpy() for logits_nkc, _ in chunks)


def columns_for(classes: Sequence[str]) -> list[str]:
    """Return the header of a table of predictions."""
    probabilities = [f"p_{name}" for name in classes]
    uncertainty = ["entropy", "bald", "entropy_unit", "unfamiliar"]
    return ["image", "label", *probabilities, *uncertainty, "class_mix", "label_rule"]


def write_predictions(
    predictions: Predictions, out: Path, overwrite: bool, trained_on: Container[str] | None = None
) -> Predicted:
    """Write predictions as CSV, with a row for each image. The pool's scores also mark the paths in `trained_on`."""
    header = columns_for(predictions.decision.classes)
    rows = _rows(predictions)
    if trained_on is not None:
        header.append("trained_on")
        rows = ([*row, path in trained_on] for path, row in zip(predictions.paths, rows, strict=True))
    write_csv(out, header, rows, overwrite=overwrite)
    return Predicted(len(predictions.paths), predictions.skipped, _note(predictions))


def _rows(predictions: Predictions) -> Iterator[list[Cell]]:
    decision = predictions.decision
    label_rule = decision.label_rule()
    numbers = np.column_stack([predictions.probs_nc, predictions.entropy_n, predictions.bald_n]).tolist()
    for row, path in enumerate(predictions.paths):
        unfamiliar = None if predictions.unfamiliar_n is None else bool(predictions.unfamiliar_n[row])
        label = None if unfamiliar else decision.classes[predictions.label_n[row]]
        yield [path, label, *numbers[row], INFORMATION_UNIT, unfamiliar, decision.mix_kind, label_rule]


def _note(predictions: Predictions) -> str:
    note = predictions.decision.note()
    if predictions.unfamiliar_n is None:
        return f"{note} {NOT_JUDGED}"
    count = int(predictions.unfamiliar_n.sum())
    return f"{note} Unfamiliar images, which get no label: {count:,}." if count else note


def _folder_inputs(classifier: Classifier, folder: Folder, progress: Progress) -> _FolderInputs:
    all_paths = sorted(folder.hashes)
    files = [ImageFile(folder.root / path, folder.hashes[path]) for path in all_paths]
    extracted = classifier.extract_features(files, progress)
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
    inputs = classifier.predictor.inputs(hashes, cancel_check(progress, Stage.PREDICTING))
    return _FolderInputs(paths, inputs, sorted(skipped))
