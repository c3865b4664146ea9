"""Labels from the fitted experts, and the rules for when a label is settled or disputed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints, entropy, normalised, tally
from bal_desktop.expert.annotator import ExpertFit, Traits, fit_expert
from bal_desktop.expert.consensus import combine
from bal_desktop.expert.evidence import Evidence

MAX_ASKS = 3
"""A label that is not settled after this many answers from one expert is disputed."""
LAPSE_COST = 8.7
"""How many new labels it is worth giving up to remove one lapse from the labels.

A repeat costs the one label that a new image would bring, and gains LAPSE_COST times the chance that it overturns the
label. So it pays when that chance is above 1 / 8.7, or 11.5%. The figure itself is a chosen setting: it is not derived
from the model, nor from a measured cost of wrong labels.
"""
CLEAR_LEAD = 0.65
"""Where one expert's answers differ, the share of the likelihood that the label needs to be settled."""
CONSENSUS_NEEDED = 0.9
"""Where several experts answered, the chance by their skills that the label needs to be settled."""
UNSETTLED_OVERTURN = 0.5
"""The chance of being overturned that is assumed for a label on which several experts have not settled."""


@dataclass(frozen=True)
class Assessment:
    """What the answers add up to. An array has a row for each of `images`, or for each answer if it ends in `_t`."""

    images: Ints
    """The images that have an answer, in order."""
    label: Ints
    """Always a class that an expert gave."""
    settled: Bools
    disputed: Bools
    overturn_probability: Floats
    """The chance that another answer would overturn the label."""
    entropy: Floats
    """The label entropy in nats: that of what a rested expert would answer, averaged over the image's experts."""
    rested_ic: Floats
    """The chance of each class that was given. What a row lacks of 1 lies on the other classes."""
    truth_ic: Floats
    """The chance that each class is the true one. NaN if no control says what the answers are worth."""
    lapse_t: Floats
    """The chance that the answer is a lapse."""
    tired_t: Floats
    """The chance that the expert was not fresh, with hindsight."""
    overruled_t: Bools
    """Whether the same expert's other answers on the image have settled on another class."""
    fits: Mapping[int, ExpertFit] = field(default_factory=dict)
    """The fitted model of each expert, by their number."""


def assess(evidence: Evidence, known: Mapping[int, Traits] | None = None) -> Assessment:
    """Fit a model of each expert, and derive a label for every image that has an answer.

    `known` holds traits from a recent assessment, by expert, which saves learning them again.
    """
    known = known or {}
    images, row_t = np.unique(evidence.image, return_inverse=True)
    labels = _Labels(images, evidence.classes)
    fits = {}
    lapse_t = np.zeros(len(row_t))
    tired_t = np.zeros(len(row_t))
    overruled_t = np.zeros(len(row_t), dtype=bool)
    for expert in np.unique(evidence.expert).tolist():
        own_t = evidence.expert == expert
        fit = fit_expert(evidence.take(own_t), known.get(expert))
        fits[expert] = fit
        lapse_t[own_t] = fit.lapse_t
        tired_t[own_t] = fit.attention.tired_smoothed
        own = labels.add_expert(fit, evidence.answer[own_t])
        overruled_t[own_t] = own.settled[fit.row_t] & (own.label[fit.row_t] != evidence.answer[own_t])

    truth_ic = np.full((len(images), evidence.classes), np.nan)
    if fits:
        consensus = combine(list(fits.values()), images)
        labels.decide_between_experts(consensus.by_answers_ic)
        if any(fit.first_answers.is_reference_control.any() for fit in fits.values()):
            truth_ic = consensus.truth_ic

    return Assessment(
        images=images,
        label=labels.label,
        settled=labels.settled,
        disputed=labels.disputed(),
        overturn_probability=labels.overturn_probability,
        entropy=labels.entropy_sum / labels.experts,
        rested_ic=labels.rested_ic,
        truth_ic=truth_ic,
        lapse_t=lapse_t,
        tired_t=tired_t,
        overruled_t=overruled_t,
        fits=fits,
    )


class _Labels:
    """The labels of all images, built up one expert at a time."""

    def __init__(self, images: Ints, classes: int) -> None:
        count = len(images)
        self.label = np.zeros(count, dtype=np.int64)
        self.settled = np.zeros(count, dtype=bool)
        self.overturn_probability = np.zeros(count)
        self.rested_ic = np.zeros((count, classes))
        self.entropy_sum = np.zeros(count)
        self.experts = np.zeros(count, dtype=np.int64)
        self._images = images
        self._most_asks = np.zeros(count)
        self._votes_ic = np.zeros((count, classes))
        self._settled_by_someone_ic = np.zeros((count, classes), dtype=bool)

    def add_expert(self, fit: ExpertFit, answer_t: Ints) -> "_OwnLabels":
        """Record and return one expert's own labels, which are final for the images that nobody else answers."""
        rows = np.searchsorted(self._images, fit.first_answers.image)
        votes_jc = tally(fit.row_t, answer_t, (len(rows), fit.first_answers.classes))
        own = _label_for_one_expert(fit, votes_jc)
        self.label[rows] = own.label
        self.settled[rows] = own.settled
        self.overturn_probability[rows] = own.overturn_probability
        self.rested_ic[rows] = np.where(votes_jc > 0, fit.posterior_jc, 0)

        self.entropy_sum[rows] += entropy(fit.posterior_jc)
        self.experts[rows] += 1
        self._most_asks[rows] = np.maximum(self._most_asks[rows], votes_jc.sum(1))
        self._votes_ic[rows] += votes_jc
        self._settled_by_someone_ic[rows, own.label] |= own.settled
        return own

    def decide_between_experts(self, by_answers_ic: Floats) -> None:
        """Label the images that several experts answered, by the experts' skills. The model's prior has no say.

        The candidates are the classes on which some expert has settled, or else all the classes that were given.
        """
        shared = self.experts > 1
        votes = self._votes_ic[shared]
        settled_by_someone = self._settled_by_someone_ic[shared]
        candidates = np.where(settled_by_someone.any(1, keepdims=True), settled_by_someone, votes > 0)
        # The tiny addition keeps a row from being all zeros where every candidate has underflowed.
        probs = normalised(np.where(candidates, by_answers_ic[shared] + 1e-300, 0))

        label = probs.argmax(1)
        given_twice = votes[np.arange(len(votes)), label] > 1
        settled = given_twice & (probs.max(1) >= CONSENSUS_NEEDED)
        self.label[shared] = label
        self.settled[shared] = settled
        self.overturn_probability[shared] = np.where(settled, 1 - probs.max(1), UNSETTLED_OVERTURN)
        self.rested_ic[shared] = probs

    def disputed(self) -> Bools:
        """Mark the unsettled images that were asked often enough, or on which experts settled on different classes."""
        contradicted = self._settled_by_someone_ic.sum(1) > 1
        return np.asarray(~self.settled & ((self._most_asks >= MAX_ASKS) | contradicted))


class _OwnLabels(NamedTuple):
    """One expert's label for each of their images."""

    label: Ints
    overturn_probability: Floats
    settled: Bools


def _label_for_one_expert(fit: ExpertFit, votes_jc: Floats) -> _OwnLabels:
    """Label an expert's images from their answers. The model's prior only says whether to ask again."""
    rows = np.arange(len(votes_jc))
    given_jc = votes_jc > 0
    by_answers_jc = normalised(np.where(given_jc, fit.likelihood_jc, 0))

    # A class given twice stands: the most votes win, and the likelihood, worth less than a vote, only breaks ties.
    # Otherwise the most trusted answer leads.
    by_votes = (votes_jc + by_answers_jc / 2).argmax(1)
    label = np.where(votes_jc.max(1) > 1, by_votes, by_answers_jc.argmax(1))

    answered_once = votes_jc.sum(1) == 1
    lapse_j = np.bincount(fit.row_t, fit.lapse_t)
    overturn_probability = np.where(answered_once, lapse_j, 1 - fit.posterior_jc[rows, label])

    unanimous = given_jc.sum(1) == 1
    clear = unanimous | (by_answers_jc[rows, label] >= CLEAR_LEAD)
    given_twice = votes_jc[rows, label] > 1
    worth_a_repeat = overturn_probability * LAPSE_COST > 1
    settled = clear & (given_twice | ~worth_a_repeat)

    # An unclear label stays worth a repeat, however much the model favours it.
    overturn_probability = np.where(clear, overturn_probability, np.maximum(overturn_probability, 1 - CLEAR_LEAD))
    return _OwnLabels(label, overturn_probability, settled)
