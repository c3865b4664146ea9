"""The true class of each image, from what each expert perceives in it, in the manner of Dawid and Skene.

    P(true y | answers) is proportional to prior[y] * product over experts of sum_z P(z | y) * P(their answers | z)

P(z | y) is that expert's `Skill`. All their answers on an image therefore enter once, through the one class z that they
perceive: one person's repeats are not independent votes.

Nor are several experts wholly independent, as an image that misleads one tends to mislead the next. The product above
still ranks the classes well, and so decides between experts. But it is far too sure, so the chance that a class is true
rests on skills that only references have taught, and counts each further expert for less.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints, normalised, softmax
from bal_desktop.expert.annotator import ExpertFit

STEPS_ON_REFERENCES = 3
MAX_STEPS = 150
TOLERANCE = 1e-4
PRIOR_FLOOR = 0.02
"""The share of the prior that is spread evenly over the classes."""
CORRELATION = 0.5
"""That between experts' views of one image: m experts count as m / (1 + CORRELATION * (m - 1)) independent ones.

It was chosen on dermatologists' votes. Experts who err independently are then trusted less than they deserve.
"""


class Consensus(NamedTuple):
    """The chance that each class is the true one."""

    by_answers_ic: Floats
    """By the answers alone, as if the experts were independent."""
    truth_ic: Floats
    """With their correlation, and with the prior: the model's prediction, or else the class mix."""


def combine(fits: Sequence[ExpertFit], images: Ints) -> Consensus:
    """Fit the experts' full skill matrices, and infer the true classes.

    `images` are the numbers of all the images that the `fits` cover, in order.
    """
    experts = [_Expert(fit, images) for fit in fits]
    classes = fits[0].first_answers.classes
    experts_i = np.bincount(np.concatenate([expert.rows for expert in experts]))

    prior_ic = np.zeros((len(images), classes))
    predicted_i = np.zeros(len(images), dtype=bool)
    reference_i = np.empty(len(images), dtype=np.int64)
    for expert in experts:
        first = expert.fit.first_answers
        prior_ic[expert.rows] += expert.skill.truth_prior(expert.fit.predicted_jc)
        predicted_i[expert.rows] |= first.has_prediction & first.independent
        reference_i[expert.rows] = first.reference
    prior_ic = (1 - PRIOR_FLOOR) * normalised(prior_ic) + PRIOR_FLOOR / classes

    known_ic = _with_references(prior_ic, reference_i)
    for _ in range(STEPS_ON_REFERENCES):
        for expert in experts:
            expert.update_skill(known_ic, shared_i=np.zeros(len(images), dtype=bool))
    by_answers_ic = _likelihood(experts, prior_ic.shape)
    weight_i = 1 / (1 + CORRELATION * (experts_i - 1))
    truth_ic = normalised(prior_ic * by_answers_ic ** weight_i[:, None])

    shared_i = experts_i > 1
    if shared_i.any():
        afresh = [_Expert(fit, images) for fit in fits]
        # Several experts can tell the class mix from their own biases; one cannot.
        by_answers_ic = _fit_together(afresh, prior_ic, reference_i, shared_i, learns_mix_i=shared_i & ~predicted_i)
    return Consensus(by_answers_ic, truth_ic)


def _fit_together(
    experts: Sequence["_Expert"], prior_ic: Floats, reference_i: Ints, shared_i: Bools, learns_mix_i: Bools
) -> Floats:
    """Learn the skills from the shared images too, by expectation maximisation, and return the answers' likelihood."""
    prior_ic = prior_ic.copy()
    truth_ic = np.zeros_like(prior_ic)
    for _ in range(MAX_STEPS):
        # E step: the true classes.
        previous_ic = truth_ic
        truth_ic = _with_references(normalised(prior_ic * _likelihood(experts, prior_ic.shape)), reference_i)
        if np.abs(truth_ic - previous_ic).max() < TOLERANCE:
            break

        # M step: the class mix and the skills.
        prior_ic[learns_mix_i] = normalised(truth_ic[learns_mix_i].sum(0) + 1)
        for expert in experts:
            expert.update_skill(truth_ic, shared_i)
    return _likelihood(experts, prior_ic.shape)


def _with_references(probs_ic: Floats, reference_i: Ints) -> Floats:
    """Make the class of each reference certain."""
    return np.where(reference_i[:, None] >= 0, np.eye(probs_ic.shape[1])[reference_i], probs_ic)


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
