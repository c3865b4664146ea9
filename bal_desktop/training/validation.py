"""Which images measure the model: never chosen by it, and predicted by a fit without their group."""

from typing import NamedTuple

import numpy as np
import torch

from bal_desktop.arrays import Bools, Floats, Ints
from bal_desktop.core.pool import Pool
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.evaluation import Accuracy, balanced_accuracy
from bal_desktop.learners.head import predict_held_out
from bal_desktop.learners.model import CancelCheck
from bal_desktop.training.fitting import Fit

FOLDS = 5


class HeldOut(NamedTuple):
    images: Ints
    as_labelled_nc: Floats
    probs_nc: Floats
    """Under an equal class mix."""


def measured_images(snapshot: Snapshot, ready: Bools) -> Ints:
    pool, history = snapshot.pool, snapshot.history
    if pool.measured_on_references:
        return np.flatnonzero((pool.reference >= 0) & ready)
    swayed = history.images(history.answered & ~history.blind, len(pool))
    return np.flatnonzero(snapshot.checks & (snapshot.labels.label >= 0) & ~swayed & ready)


def cross_validated(snapshot: Snapshot, fit: Fit, fold_n: Ints, wanted: Bools, check_cancelled: CancelCheck) -> HeldOut:
    """The `wanted` among the training images, by the modes of heads without their fold, which is quick."""
    rows = wanted[fit.images]
    if not (rows.any() and snapshot.settings.learner_kind.quick):
        return HeldOut(np.empty(0, dtype=np.int64), *np.empty((2, 0, len(snapshot.settings.classes))))
    folds = torch.from_numpy(fold_n[fit.images]).to(fit.training.share_n.device)
    probs_nc, logits_nc = predict_held_out(fit.training, folds, FOLDS, check_cancelled)
    return HeldOut(fit.images[rows], probs_nc.cpu().numpy()[rows], logits_nc.softmax(1).cpu().numpy()[rows])


def round_accuracy(
    snapshot: Snapshot, fit: Fit, references: HeldOut, ready: Bools, check_cancelled: CancelCheck
) -> Accuracy:
    images, _, probs_nc = references
    if not snapshot.cross_validates:
        images = measured_images(snapshot, ready)
        probs_nc = (
            fit.model.samples(fit.training.inputs, torch.from_numpy(images), 0, check_cancelled).mean(1).cpu().numpy()
        )
    truth, group = snapshot.labels.label[images], snapshot.pool.group[images]
    return balanced_accuracy(truth, probs_nc.argmax(1), group, len(snapshot.settings.classes))


def reference_folds(pool: Pool) -> Ints:
    """Each image's fold, -1 outside the references' groups. Groups are dealt out class by class."""
    references = np.flatnonzero(pool.reference >= 0)
    references = references[np.lexsort((pool.draw[references], pool.reference[references]))]
    groups = list(dict.fromkeys(pool.group[references].tolist()))
    fold_of_group = np.full(len(pool), -1)
    fold_of_group[groups] = np.arange(len(groups)) % FOLDS
    return fold_of_group[pool.group]


def group_folds(pool: Pool) -> Ints:
    """Each image's fold, at random by group."""
    fold_of_group = np.zeros(len(pool), dtype=np.int64)
    fold_of_group[pool.group] = pool.draw % np.uint64(FOLDS)
    return fold_of_group[pool.group]
