"""How answers become labels: the default, and two baselines to measure it against."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats, entropy, softmax, tally
from bal_desktop.expert.annotator import Traits
from bal_desktop.expert.assessment import MAX_ASKS, Assessment, assess
from bal_desktop.expert.evidence import Evidence

KOLHE_SURE = 0.9
KOLHE_BEST = 0.99
"""At 1, two answers that differ would be impossible."""


class Policy(NamedTuple):
    assess: Callable[[Evidence, Mapping[int, Traits] | None], Assessment]
    control_share: float | None
    """None adapts it to how the expert is doing."""
    repeat_share: float
    max_asks: int
    trains_on_open: bool


def trust(evidence: Evidence, known: object = None) -> Assessment:
    """The last answer on an image is its label."""
    images, item_t = np.unique(evidence.image, return_inverse=True)
    last = np.zeros(len(images), dtype=np.int64)
    last[item_t] = evidence.answer
    return _from_posterior(evidence, np.eye(evidence.classes)[last], np.ones(len(images), dtype=bool))


def kolhe(evidence: Evidence, known: object = None) -> Assessment:
    """The paper as written: proficiency is a batch's accuracy on its controls, and every answer an independent vote."""
    classes = evidence.classes
    images, item_t = np.unique(evidence.image, return_inverse=True)
    hits = np.bincount(evidence.batch, evidence.answer == evidence.reference)
    controls = np.bincount(evidence.batch, evidence.reference >= 0)
    proficiency_t = (hits / controls.clip(1))[evidence.batch].clip(1 / classes, KOLHE_BEST)
    gain_t = np.log(proficiency_t * (classes - 1) / (1 - proficiency_t))
    posterior = softmax(tally(item_t, evidence.answer, (len(images), classes), gain_t + 1e-9))
    sure = np.array([KOLHE_SURE, *[(1 - KOLHE_SURE) / (classes - 1)] * (classes - 1)])
    return _from_posterior(evidence, posterior, entropy(posterior) <= entropy(sure))


def _from_posterior(evidence: Evidence, posterior_ic: Floats, settled: np.ndarray) -> Assessment:
    unknown_t = np.full(len(evidence.image), np.nan)
    return Assessment(
        images=np.unique(evidence.image),
        label=posterior_ic.argmax(1),
        settled=settled,
        disputed=np.zeros_like(settled),
        doubt=1.0 * ~settled,
        entropy=entropy(posterior_ic),
        rested_ic=posterior_ic,
        truth_ic=np.full_like(posterior_ic, np.nan),
        lapse_t=unknown_t,
        tired_t=unknown_t,
    )


POLICIES = {
    "default": Policy(assess, None, 0.5, MAX_ASKS, trains_on_open=True),
    "trust": Policy(trust, 0.0, 0.0, 1, trains_on_open=False),
    "kolhe": Policy(kolhe, 0.2, 0.8, 10, trains_on_open=False),
}
