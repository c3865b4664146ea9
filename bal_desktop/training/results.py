"""The model as it is reported: its decision rule, and how it does on the cases that measure it."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bal_desktop.arrays import Floats, Ints, normalised
from bal_desktop.core.decision_rule import DecisionRule, OperatingPoint
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.errors import InputError
from bal_desktop.evaluation import MIN_CASES
from bal_desktop.evaluation.diagnostics import Cases, threshold_for
from bal_desktop.learners.learner import Learner
from bal_desktop.learners.model import CancelCheck
from bal_desktop.training.fitting import Fit
from bal_desktop.training.validation import group_folds, measured_images, reference_folds

MIX_IMAGES = 5000


class Results(NamedTuple):
    images: Ints
    cases: Cases
    decision: DecisionRule
    on_references: bool
    cross_validated: bool


def log_mix(decision: DecisionRule, like: Tensor) -> Tensor:
    return torch.tensor(decision.mix).log().to(like)


def decide(snapshot: Snapshot, learner: Learner, fit: Fit, check_cancelled: CancelCheck) -> DecisionRule:
    settings = snapshot.settings
    if settings.mix == "pool":
        shares = _pool_mix(snapshot, fit, check_cancelled)
    else:
        shares = np.array([1 if isinstance(settings.mix, str) else settings.mix[name] for name in settings.classes])
    decision = DecisionRule(
        settings.classes, settings.mix if isinstance(settings.mix, str) else "own", normalised(shares).tolist()
    )
    if not settings.operating_point:
        return decision
    name, sensitivity = settings.operating_point
    if not settings.learner_kind.quick:
        raise InputError(
            "An operating point needs the head, which can be cross-validated. Remove it, or change the learner."
        )
    # The cases that will measure the operating point have no say in it.
    index, pool = settings.classes.index(name), snapshot.pool
    measures = pool.same_group(pool.reference >= 0) & pool.measured_on_references
    positives = fit.images[(snapshot.labels.label[fit.images] == index) & ~measures[fit.images]]
    if (groups := len(np.unique(pool.group[positives]))) < MIN_CASES:
        raise InputError(
            f"The operating point needs {MIN_CASES} labels of {name}, and has {groups}. Label more, or remove it."
        )
    probs_nc = _held_out(learner, fit, group_folds(pool), positives, decision, check_cancelled)
    return decision._replace(
        operating_point=OperatingPoint(name, sensitivity, threshold_for(sensitivity, probs_nc[:, index]))
    )


def measure(
    snapshot: Snapshot, learner: Learner, fit: Fit, decision: DecisionRule, check_cancelled: CancelCheck
) -> Results:
    ready = np.zeros(len(snapshot.pool), dtype=bool)
    ready[fit.training.pool_m.numpy()] = True
    images = measured_images(snapshot, ready)
    fold_n = reference_folds(snapshot.pool) if snapshot.cross_validates else np.full(len(ready), -1)
    probs_nc = _held_out(learner, fit, fold_n, images, decision, check_cancelled)
    cases = Cases(snapshot.labels.label[images], decision.labels(probs_nc), probs_nc, snapshot.pool.group[images])
    return Results(images, cases, decision, snapshot.pool.measured_on_references, snapshot.cross_validates)


def _held_out(
    learner: Learner, fit: Fit, fold_n: Ints, images: Ints, decision: DecisionRule, check_cancelled: CancelCheck
) -> Floats:
    """By whole models without each image's fold. Fold -1 is for images that the study's own model has not seen."""
    probs_nc = np.zeros((len(images), len(decision.classes)))
    for fold in np.unique(fold_n[images]):
        rows, others = fold_n[images] == fold, torch.from_numpy(fold_n[fit.images] != fold)
        model = fit.model if fold < 0 else learner.fit(fit.training.take(others), fit.seed, check_cancelled)
        model = model.reported()
        mix_c = log_mix(decision, model.labelled_mix_c)
        probs_nc[rows] = (
            model.samples(fit.training.inputs, torch.from_numpy(images[rows]), mix_c, check_cancelled)
            .mean(1)
            .cpu()
            .numpy()
        )
    return probs_nc


def _pool_mix(snapshot: Snapshot, fit: Fit, check_cancelled: CancelCheck) -> Floats:
    """Labels where there are some, and elsewhere the most probable class of the model as it was fitted."""
    sample, model = fit.training.pool_m[:MIX_IMAGES], fit.model
    logits = model.logits(fit.training.inputs, sample, check_cancelled)
    guesses = (
        torch.cat([(logits_nkc.mean(1) + model.labelled_mix_c).argmax(1) for logits_nkc, _ in logits]).cpu().numpy()
    )
    labels = snapshot.labels.label[sample.numpy()]
    counts = np.bincount(np.where(labels >= 0, labels, guesses), minlength=len(snapshot.settings.classes))
    return counts.astype(np.float64) + 0.5
