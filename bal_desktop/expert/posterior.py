"""Labels by Bayes' rule, for an expert who perceives a class and then either gives it or lapses."""

from dataclasses import dataclass

import numpy as np

from bal_desktop.expert.evidence import Bools, Evidence, Floats, Ints

PRIOR_LAPSE, PRIOR_LAPSE_ANSWERS = 0.02, 100
PRIOR_SKILL, PRIOR_SKILL_ANSWERS = 0.7, 5
SETTLED = 0.8


@dataclass(frozen=True)
class Assessment:
    images: Ints
    label: Ints
    settled: Bools
    entropy: Floats
    confidence: Floats
    lapse_probability: Floats
    """For each answer; the rest are for each of `images`."""


def assess(evidence: Evidence) -> Assessment:
    classes = evidence.classes
    images, item = np.unique(evidence.image, return_inverse=True)
    votes = np.zeros((len(images), classes))
    np.add.at(votes, (item, evidence.answer), 1)
    asks = votes.sum(1)
    slips, chances = (asks - votes.max(1, initial=0)).sum(), asks[asks > 1].sum()
    lapse = (slips + PRIOR_LAPSE * PRIOR_LAPSE_ANSWERS) / (chances + PRIOR_LAPSE_ANSWERS)
    odds = (1 + (1 - lapse) * classes / lapse) ** votes
    rested = odds / odds.sum(1, keepdims=True)
    label = rested.argmax(1)
    confidence = (rested * _truth_given_perceived(evidence, rested)[label]).sum(1)
    return Assessment(
        images,
        label,
        rested.max(1, initial=0) >= SETTLED,
        -(rested * np.log(rested)).sum(1),
        confidence if (evidence.reference >= 0).any() else np.full(len(images), np.nan),
        1 - rested[item, evidence.answer],
    )


def _truth_given_perceived(evidence: Evidence, rested: Floats) -> Floats:
    classes = evidence.classes
    eye = np.eye(classes)
    confusion = PRIOR_SKILL_ANSWERS * (PRIOR_SKILL * eye + (1 - PRIOR_SKILL) * (1 - eye) / (classes - 1))
    controls = evidence.reference >= 0
    np.add.at(confusion, (evidence.reference[controls], evidence.answer[controls]), 1)
    joint: Floats = (rested.sum(0) + 1)[:, None] * confusion / confusion.sum(1, keepdims=True)
    return np.asarray(joint / joint.sum(0, keepdims=True))
