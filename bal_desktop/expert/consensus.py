"""The true class of each image, from what each expert perceives in it, in the manner of Dawid and Skene.

    P(true y | answers) is proportional to prior[y] * product over experts of sum_z P(z | y) * P(their answers | z)

P(z | y) is that expert's `Skill`. All their answers on an image therefore enter once, through the one class z that they
perceive: one person's repeats are not independent votes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints, normalised, softmax
from bal_desktop.expert.annotator import ExpertFit

STEPS_WITHOUT_SHARED_IMAGES = 3
MAX_STEPS = 150
TOLERANCE = 1e-4
PRIOR_FLOOR = 0.02
"""The share of the prior that is spread evenly over the classes."""


class Consensus(NamedTuple):
    """The chance that each class is the true one."""

    by_answers_ic: Floats
    """By the answers alone."""
    truth_ic: Floats
    """With the prior too: the model's prediction, or else the class mix."""


def combine(fits: Sequence[ExpertFit], images: Ints) -> Consensus:
    """Fit the experts' full skill matrices together by expectation maximisation, and infer the true classes.

    `images` are the numbers of all the images that the `fits` cover, in order.
    """
    experts = [_Expert(fit, images) for fit in fits]
    classes = fits[0].first_answers.classes
    shared_i = np.bincount(np.concatenate([expert.rows for expert in experts])) > 1

    prior_ic = np.zeros((len(images), classes))
    predicted_i = np.zeros(len(images), dtype=bool)
    reference_i = np.empty(len(images), dtype=np.int64)
    for expert in experts:
        first = expert.fit.first_answers
        prior_ic[expert.rows] += expert.skill.truth_prior(expert.fit.predicted_jc)
        predicted_i[expert.rows] |= first.has_prediction & first.independent
        reference_i[expert.rows] = first.reference
    prior_ic = (1 - PRIOR_FLOOR) * normalised(prior_ic) + PRIOR_FLOOR / classes
    is_reference_i = reference_i >= 0
    # Several experts can tell the class mix from their own biases; one cannot.
    learns_mix_i = shared_i & ~predicted_i

    truth_ic = np.zeros_like(prior_ic)
    steps = MAX_STEPS if shared_i.any() else STEPS_WITHOUT_SHARED_IMAGES
    for _ in range(steps):
        # E step: the true classes.
        previous_ic = truth_ic
        truth_ic = normalised(prior_ic * _likelihood(experts, prior_ic.shape))
        truth_ic[is_reference_i] = np.eye(classes)[reference_i[is_reference_i]]
        if shared_i.any() and np.abs(truth_ic - previous_ic).max() < TOLERANCE:
            break

        # M step: the class mix and the skills.
        prior_ic[learns_mix_i] = normalised(truth_ic[learns_mix_i].sum(0) + 1)
        for expert in experts:
            expert.update_skill(truth_ic, shared_i)

    by_answers_ic = _likelihood(experts, prior_ic.shape)
    return Consensus(by_answers_ic, normalised(prior_ic * by_answers_ic))


class _Expert:
    """One expert's fit, the rows of their images among all images, and the current estimate of their skill."""

    def __init__(self, fit: ExpertFit, images: Ints) -> None:
        self.fit = fit
        self.rows = np.searchsorted(images, fit.first_answers.image)
        self.skill = fit.skill
        self._model_probs_jc = fit.first_answers.model_probs

    def truth_likelihood(self) -> Floats:
        return self.skill.truth_likelihood(self.fit.likelihood_jc, self._model_probs_jc)

    def update_skill(self, truth_ic: Floats, shared_i: Bools) -> None:
        first = self.fit.first_answers
        # An image that only this expert saw says nothing of their skill, unless it is a reference.
        informative_j = first.is_reference_control | (shared_i[self.rows] & ~first.has_reference)
        self.skill = self.fit.skill.em_step(
            truth_jc=truth_ic[self.rows[informative_j]],
            likelihood_jc=self.fit.likelihood_jc[informative_j],
            model_probs_jc=self._model_probs_jc[informative_j],
            current=self.skill,
        )


def _likelihood(experts: Sequence[_Expert], shape: tuple[int, ...]) -> Floats:
    """Return how well each true class explains everyone's answers, as [I, C] with rows that sum to 1."""
    log_likelihood_ic = np.zeros(shape)
    for expert in experts:
        log_likelihood_ic[expert.rows] += np.log(expert.truth_likelihood())
    return softmax(log_likelihood_ic)
