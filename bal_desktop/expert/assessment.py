"""Labels by Bayes' rule, and when they are settled."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints, entropy, normalised, tally
from bal_desktop.expert.annotator import ExpertFit, Traits, fit_expert
from bal_desktop.expert.consensus import combine
from bal_desktop.expert.evidence import Evidence

MAX_ASKS = 3
LAPSE_COST = 8.7
"""A lapse left among the labels is as bad as this many new labels are good."""
CLEAR_LEAD = 0.65
READERS_DECIDE = 0.9


@dataclass(frozen=True)
class Assessment:
    images: Ints
    label: Ints
    """Always a class that an expert gave."""
    settled: Bools
    disputed: Bools
    doubt: Floats
    """The chance that another answer would overturn the label."""
    entropy: Floats
    rested_ic: Floats
    """The chance of each class that was given. What a row lacks of 1 lies on the other classes."""
    truth_ic: Floats
    """The chance that each class is the true one. NaN where no control says what the answers are worth."""
    lapse_t: Floats
    tired_t: Floats
    fits: Mapping[int, ExpertFit] = field(default_factory=dict)


def assess(evidence: Evidence, known: Mapping[int, Traits] | None = None) -> Assessment:
    """`known` are the traits from a recent assessment, by expert, which saves learning them again."""
    images, item_t = np.unique(evidence.image, return_inverse=True)
    shape = len(images), evidence.classes
    lapse_t, tired_t = np.zeros((2, len(item_t)))
    fits: dict[int, ExpertFit] = {}
    sure_ic, rested_ic = np.zeros((2, *shape))
    readers, doubt, entropies, most_asks = np.zeros((4, len(images)))
    label = np.zeros(len(images), dtype=np.int64)
    for expert in np.unique(evidence.expert).tolist():
        own = evidence.expert == expert
        reading = fits[expert] = fit_expert(evidence.take(own), (known or {}).get(expert))
        lapse_t[own], tired_t[own] = reading.lapse_t, reading.attention.tired
        item = np.searchsorted(images, reading.views.image)
        votes_vc = tally(reading.view_t, evidence.answer[own], (len(item), evidence.classes))
        label[item], doubt[item], sure_v = _verdicts(reading, votes_vc)
        sure_ic[item, label[item]] += sure_v
        rested_ic[item] = reading.rested_vc * (votes_vc > 0)
        entropies[item] += entropy(reading.rested_vc)
        most_asks[item] = np.maximum(most_asks[item], votes_vc.sum(1))
        readers[item] += 1

    settled, contradicted = sure_ic.sum(1) > 0, (sure_ic > 0).sum(1) > 1
    truth_ic = np.full(shape, np.nan)
    if fits:
        consensus = combine(list(fits.values()), images)
        if any(reading.is_control_v.any() for reading in fits.values()):
            truth_ic = consensus.truth_ic
        several = readers > 1
        votes_ic = tally(item_t, evidence.answer, shape)[several]
        rested_ic[several], settled[several] = _between_readers(
            consensus.by_readers_ic[several], sure_ic[several], votes_ic
        )
        label[several] = rested_ic[several].argmax(1)
        doubt[several] = np.where(settled[several], 1 - rested_ic[several].max(1), 0.5)
    disputed = ~settled & ((most_asks >= MAX_ASKS) | contradicted)
    return Assessment(
        images,
        label,
        settled,
        disputed,
        doubt,
        entropies / readers,
        rested_ic,
        truth_ic,
        lapse_t,
        tired_t,
        fits,
    )


def _between_readers(by_readers_ic: Floats, sure_ic: Floats, votes_ic: Floats) -> tuple[Floats, Bools]:
    """The classes that some reader is sure of compete by the readers' skills. The model has no say."""
    standing_ic = np.where(sure_ic.sum(1, keepdims=True) > 0, sure_ic, votes_ic) > 0
    joint_ic = normalised((by_readers_ic + 1e-300) * standing_ic)
    seconded = votes_ic[np.arange(len(votes_ic)), joint_ic.argmax(1)] > 1
    return joint_ic, seconded & (joint_ic.max(1) >= READERS_DECIDE)


def _verdicts(reading: ExpertFit, votes_vc: Floats) -> tuple[Ints, Floats, Bools]:
    """One expert's label for each image, the doubt in it, and whether it is settled."""
    rows = np.arange(len(votes_vc))
    by_answers = normalised(reading.likelihood_vc * (votes_vc > 0))
    # A class given twice stands. Otherwise the fresher answer leads; the model only says whether to ask again.
    label = np.where(votes_vc.max(1) > 1, (votes_vc + by_answers / 2).argmax(1), by_answers.argmax(1))
    once, split = votes_vc.sum(1) == 1, (votes_vc > 0).sum(1) > 1
    doubt = np.where(once, np.bincount(reading.view_t, reading.lapse_t), 1 - reading.rested_vc[rows, label])
    confirmed = votes_vc[rows, label] > 1
    worth_asking = doubt * LAPSE_COST > 1
    clear = ~split | (by_answers[rows, label] >= CLEAR_LEAD)
    settled = clear & (confirmed | ~worth_asking)
    return label, np.where(clear, doubt, np.maximum(doubt, 1 - CLEAR_LEAD)), settled
