"""Predictions for the images that measure the model: never chosen by it, and by a fit without their group."""

from typing import NamedTuple

import numpy as np
import torch

from bal_desktop.evaluation import Accuracy, balanced_accuracy
from bal_desktop.expert.evidence import Bools, Floats, Ints
from bal_desktop.learners.head import predict_held_out
from bal_desktop.learners.model import Checkpoint
from bal_desktop.study.fitting import Fit
from bal_desktop.study.snapshot import Snapshot

FOLDS = 5


class HeldOut(NamedTuple):
    images: Ints
    as_labelled_nc: Floats
    probs_nc: Floats
    """Under an equal class mix."""


def cross_validated(snapshot: Snapshot, fit: Fit, fold_n: Ints, wanted: Bools, checkpoint: Checkpoint) -> HeldOut:
    """The `wanted` among the training images, by heads that left out their fold. Both arrays run over the pool."""
    rows = wanted[fit.images]
    if not (rows.any() and snapshot.settings.learner_kind.quick):
        return _nothing(snapshot)
    folds = torch.from_numpy(fold_n[fit.images]).to(fit.training.share_n.device)
    probs_nc, logits_nc = predict_held_out(fit.training, folds, FOLDS, checkpoint)
    return HeldOut(fit.images[rows], probs_nc.cpu().numpy()[rows], logits_nc.softmax(1).cpu().numpy()[rows])


def held_out_references(snapshot: Snapshot, fit: Fit, checkpoint: Checkpoint) -> HeldOut:
    return cross_validated(snapshot, fit, _reference_folds(snapshot), snapshot.pool.reference >= 0, checkpoint)


def measured_cases(snapshot: Snapshot, fit: Fit, references: HeldOut, ready: Bools, checkpoint: Checkpoint) -> HeldOut:
    pool = snapshot.pool
    if pool.measured_on_references and snapshot.settings.learner_kind.quick:
        return references
    cases = pool.reference >= 0 if pool.measured_on_references else snapshot.checks & (snapshot.labels.label >= 0)
    images = np.flatnonzero(cases & ready)
    if not len(images):
        return _nothing(snapshot)
    logits = fit.model.logits(fit.training.inputs, torch.from_numpy(images), checkpoint)
    logits_nkc = torch.cat([logits_nkc for logits_nkc, _ in logits])
    mixes = fit.model.labelled_mix_c, 0
    return HeldOut(images, *((logits_nkc + mix).softmax(2).mean(1).cpu().numpy() for mix in mixes))


def accuracy_of(snapshot: Snapshot, cases: HeldOut) -> Accuracy:
    truth, group = snapshot.labels.label[cases.images], snapshot.pool.group[cases.images]
    return balanced_accuracy(truth, cases.probs_nc.argmax(1), group, len(snapshot.settings.classes))


def _nothing(snapshot: Snapshot) -> HeldOut:
    return HeldOut(np.empty(0, dtype=np.int64), *np.empty((2, 0, len(snapshot.settings.classes))))


def _reference_folds(snapshot: Snapshot) -> Ints:
    """Each image's fold, -1 outside the references' groups. Groups are dealt out class by class."""
    pool = snapshot.pool
    references = np.flatnonzero(pool.reference >= 0)
    references = references[np.lexsort((pool.draw[references], pool.reference[references]))]
    groups = list(dict.fromkeys(pool.group[references].tolist()))
    fold_of_group = np.full(len(pool), -1)
    fold_of_group[groups] = np.arange(len(groups)) % FOLDS
    return fold_of_group[pool.group]
