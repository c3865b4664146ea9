"""The ways in which answers become labels: the default, and two baselines to measure it against."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Floats, entropy, softmax, tally
from bal_desktop.expert.annotator import Traits
from bal_desktop.expert.assessment import MAX_ASKS, Assessment, assess
from bal_desktop.expert.evidence import Evidence

KOLHE_SURE = 0.9
"""A label is settled once its entropy is no more than that of this chance on one class, with the rest spread evenly."""
KOLHE_MAX_PROFICIENCY = 0.99
"""Proficiency stays below 1, at which two answers that differ would be impossible."""


class Policy(NamedTuple):
    """How answers are assessed, and how much of a batch goes to testing them."""

    assess: Callable[[Evidence, Mapping[int, Traits] | None], Assessment]
    control_share: float | None
    """The share of controls in a batch, or None to adapt it to how the expert is doing."""
    repeat_share: float
    """The largest share of repeats in a batch."""
    max_asks: int
    """How often one expert may be asked about an image."""
    trains_on_open: bool
    """Whether the learner also trains on labels that are not settled."""
    repeats_at_random: bool = False
    """Whether a random sample of the answers is asked again, to measure self-agreement."""


def trust(evidence: Evidence, known: Mapping[int, Traits] | None = None) -> Assessment:
    """Take the last answer on an image as its settled label. `known` is not used."""
    images, row_t = np.unique(evidence.image, return_inverse=True)
    last_answer = np.zeros(len(images), dtype=np.int64)
    last_answer[row_t] = evidence.answer
    posterior_ic = np.eye(evidence.classes)[last_answer]
    return _from_posterior(evidence, posterior_ic, settled=np.ones(len(images), dtype=bool))


def kolhe(evidence: Evidence, known: Mapping[int, Traits] | None = None) -> Assessment:
    """Assess as Kolhe's paper is written, with every answer an independent vote. `known` is not used.

    The proficiency p of an answer is its batch's accuracy on controls. Among C classes, the answer adds
    log(p * (C - 1) / (1 - p)) to the log odds of its class.
    """
    classes = evidence.classes
    images, row_t = np.unique(evidence.image, return_inverse=True)
    hits_by_batch = np.bincount(evidence.batch, evidence.answer == evidence.reference)
    controls_by_batch = np.bincount(evidence.batch, evidence.has_reference)
    accuracy_by_batch = hits_by_batch / controls_by_batch.clip(1)
    proficiency_t = accuracy_by_batch[evidence.batch].clip(1 / classes, KOLHE_MAX_PROFICIENCY)

    log_ratio_t = np.log(proficiency_t * (classes - 1) / (1 - proficiency_t))
    # The tiny addition makes an answer at chance level still lead the classes that nobody gave.
    log_odds_ic = tally(row_t, evidence.answer, (len(images), classes), log_ratio_t + 1e-9)
    posterior_ic = softmax(log_odds_ic)

    just_sure_c = np.full(classes, (1 - KOLHE_SURE) / (classes - 1))
    just_sure_c[0] = KOLHE_SURE
    return _from_posterior(evidence, posterior_ic, settled=entropy(posterior_ic) <= entropy(just_sure_c))


def _from_posterior(evidence: Evidence, posterior_ic: Floats, settled: Bools) -> Assessment:
    """Make the assessment of a baseline, which knows nothing of lapses, tiredness or the true class."""
    unknown_t = np.full(len(evidence.image), np.nan)
    return Assessment(
        images=np.unique(evidence.image),
        label=posterior_ic.argmax(1),
        settled=settled,
        disputed=np.zeros_like(settled),
        overturn_probability=np.where(settled, 0.0, 1.0),
        entropy=entropy(posterior_ic),
        rested_ic=posterior_ic,
        truth_ic=np.full_like(posterior_ic, np.nan),
        lapse_t=unknown_t,
        tired_t=unknown_t,
        overruled_t=np.zeros(len(evidence.image), dtype=bool),
    )


POLICIES = {
    "default": Policy(
        assess, control_share=None, repeat_share=0.5, max_asks=MAX_ASKS, trains_on_open=True, repeats_at_random=True
    ),
    "trust": Policy(trust, control_share=0.0, repeat_share=0.0, max_asks=1, trains_on_open=False),
    "kolhe": Policy(kolhe, control_share=0.2, repeat_share=0.8, max_asks=10, trains_on_open=False),
}
