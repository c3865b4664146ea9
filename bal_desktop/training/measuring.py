"""Which cases measure a model, and the two figures that its labels for them give."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Ints
from bal_desktop.core import splits
from bal_desktop.core.measures import Gap, Measures
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.evaluation import MIN_CASES, balanced_accuracy
from bal_desktop.evaluation.intervals import count_groups, share_of
from bal_desktop.training.fitting import Fit


class Yardstick(NamedTuple):
    """The cases that can measure one fit. The model had no say in choosing any of them."""

    references: Ints
    """Those that seem to come from another source than the pool are left out."""
    checks: splits.CheckAnswers
    gaps: tuple[Gap, ...]


class Labelled(NamedTuple):
    """Images, and the class that the model gave each without having seen its label."""

    images: Ints
    label_n: Ints


def find_yardstick(snapshot: Snapshot, fit: Fit) -> Yardstick:
    """Gather the references and the answered checks that have features."""
    pool = snapshot.pool
    references = np.flatnonzero((pool.reference >= 0) & fit.ready)
    checks = splits.check_answers(pool, snapshot.history, snapshot.settings)
    checks = checks.take(fit.ready[checks.images])

    gaps = []
    for index, name in enumerate(snapshot.settings.classes if len(references) else ()):
        own = references[pool.reference[references] == index]
        gap = Gap(name, len(own), count_groups(pool.group[own]), other_source=index in fit.foreign_classes)
        if gap.other_source or gap.groups < MIN_CASES:
            gaps.append(gap)
    usable = ~np.isin(pool.reference[references], list(fit.foreign_classes))
    # A slow learner trains on references that are too few for a test set, and cannot be cross-validated.
    usable &= snapshot.cross_validates | snapshot.held_out[references]
    return Yardstick(references[usable], checks, tuple(gaps))


def measure(snapshot: Snapshot, yardstick: Yardstick, *, references: Labelled, checks: Labelled) -> Measures:
    """Work out accuracy from the model's labels for the references, and agreement from those for the checks."""
    classes = snapshot.settings.classes
    answers = yardstick.checks.take(np.isin(yardstick.checks.images, checks.images))
    most_checks = max(len(answers.images), len(splits.check_sample(snapshot.pool, snapshot.settings)))
    measures = Measures(
        classes=len(classes) - len(yardstick.gaps) if len(references.images) else 0,
        gaps=yardstick.gaps,
        checks=len(answers.images) if most_checks >= splits.MIN_CHECKS else None,
    )
    if not snapshot.can_predict:
        return measures

    if len(answers.images) >= splits.MIN_CHECKS:
        agrees_n = checks.label_n == answers.answer
        measures = measures._replace(agreement=share_of(agrees_n, snapshot.pool.group[answers.images], answers.weight))

    truth_n = snapshot.pool.reference[references.images]
    group_n = snapshot.pool.group[references.images]
    accuracy = balanced_accuracy(truth_n, references.label_n, group_n, len(classes))
    measurable = [index for index in range(len(classes)) if index not in accuracy.unmeasurable]
    if len(measurable) == 1:
        own = truth_n == measurable[0]
        found = share_of(references.label_n[own] == measurable[0], group_n[own])
        return measures._replace(sensitivity=(classes[measurable[0]], found))
    return measures._replace(accuracy=accuracy.estimate)
