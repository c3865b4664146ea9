"""From what each reader perceives to the true class, in the manner of Dawid and Skene."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats, Ints, normalised, softmax
from bal_desktop.expert.annotator import ExpertFit

ALONE_STEPS, TOGETHER_STEPS = 3, 150
CONVERGED = 1e-4
PRIOR_FLOOR = 0.02


class Consensus(NamedTuple):
    by_readers_ic: Floats
    """The true class by the answers alone."""
    truth_ic: Floats
    """The same with the prior: the model's prediction, or the class mix."""


def combine(fits: Sequence[ExpertFit], images: Ints) -> Consensus:
    """A reader's many answers on an image enter once, as one perception: they are not independent votes."""
    classes = fits[0].views.classes
    items = [np.searchsorted(images, reading.views.image) for reading in fits]
    looks = [reading.look_vc for reading in fits]
    shared = np.bincount(np.concatenate(items)) > 1
    prior, reference = np.zeros((len(images), classes)), np.empty(len(images), dtype=np.int64)
    predicted = np.zeros(len(images), dtype=bool)
    for reading, item in zip(fits, items, strict=True):
        prior[item] += reading.skill.truth_behind(reading.foreseen_vc)
        predicted[item] |= ~np.isnan(reading.views.prediction[:, 0]) & reading.views.independent
        reference[item] = reading.views.reference
    prior = (1 - PRIOR_FLOOR) * normalised(prior) + PRIOR_FLOOR / classes
    skills = [reading.skill for reading in fits]

    def by_readers() -> Floats:
        score = np.zeros_like(prior)
        for skill, reading, item, look in zip(skills, fits, items, looks, strict=True):
            score[item] += np.log(skill.truth_likelihood(reading.likelihood_vc, look))
        return softmax(score)

    truth = np.zeros_like(prior)
    for _ in range(TOGETHER_STEPS if shared.any() else ALONE_STEPS):
        before, truth = truth, normalised(prior * by_readers())
        truth[reference >= 0] = np.eye(classes)[reference[reference >= 0]]
        if shared.any() and np.abs(truth - before).max() < CONVERGED:
            break
        # Several readers can tell the class mix from their own biases; one cannot.
        prior[shared & ~predicted] = normalised(truth[shared & ~predicted].sum(0) + 1)
        for index, (reading, item, look) in enumerate(zip(fits, items, looks, strict=True)):
            # An image that only this reader saw says nothing of their skill.
            tells = reading.is_control_v | (shared[item] & (reading.views.reference < 0))
            skills[index] = reading.skill.refined(
                truth[item[tells]], reading.likelihood_vc[tells], look[tells], skills[index]
            )
    by_readers_ic = by_readers()
    return Consensus(by_readers_ic, normalised(prior * by_readers_ic))
