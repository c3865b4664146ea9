"""One expert: each answer informs the lapse rate, and the lapse rate says how far each answer can be trusted."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints, normalised, softmax, tally
from bal_desktop.expert.calibration import PRIOR_EXPECTATION, Expectation
from bal_desktop.expert.evidence import Evidence
from bal_desktop.expert.fatigue import PRIOR_FATIGUE, RATES, Attention, Fatigue, Timeline
from bal_desktop.expert.skill import Skill, even_skill

OPENING_STEPS = 6
LEARNING_STEPS = 10
SETTLING_STEPS = 2
WAVER, WAVER_WORTH = 0.04, 25


class Traits(NamedTuple):
    """What has been learned about an expert, apart from their skill."""

    fatigue: Fatigue = PRIOR_FATIGUE
    expectation: Expectation = PRIOR_EXPECTATION
    waver: float = WAVER
    """How often the rested expert sees an image afresh, and not as before."""


@dataclass(frozen=True)
class ExpertFit:
    traits: Traits
    skill: Skill
    """Even across classes; see `consensus` for the full matrix."""
    attention: Attention
    lapse_t: Floats
    view_t: Ints
    gain_t: Floats
    """The log odds that each answer adds to its class."""
    views: Evidence
    """The first answer of each view."""
    foreseen_vc: Floats
    """The model's recalibrated prediction, or else the mix of this expert's answers."""
    prior_vc: Floats
    likelihood_vc: Floats
    """Both over the class that the rested expert perceives."""

    @property
    def rested_vc(self) -> Floats:
        return normalised(self.prior_vc * self.likelihood_vc)

    @property
    def look_vc(self) -> Floats:
        return _look(self.views)

    @property
    def is_control_v(self) -> Bools:
        return _is_control(self.views)


def fit_expert(evidence: Evidence, known: Traits | None = None) -> ExpertFit:
    """With `known` traits nothing is learned, which is several times quicker."""
    _, first, view_t = np.unique(evidence.image, return_index=True, return_inverse=True)
    views, answer, timeline = evidence.take(first), evidence.answer, Timeline(evidence)
    classes, look = evidence.classes, _look(views)
    is_reference, is_control = views.reference >= 0, _is_control(views)
    predicted = ~np.isnan(views.prediction[:, 0]) & ~is_reference
    log_prediction = np.log(look[predicted] + 1e-4)
    mix = normalised(np.bincount(views.answer[~is_reference], minlength=classes).astype(np.float64) + 5)

    truth = np.eye(classes)[views.reference]

    traits, refined = known or Traits(), None
    kept, stray = np.full(len(answer), 1 - RATES[0]), np.full(len(answer), RATES[0] / classes)
    prior = np.tile(mix, (len(first), 1))
    # Learning starts by taking every answer as rested. Otherwise modest skill can pass for being tired throughout.
    if not known:
        likelihood = _weigh(answer, view_t, prior, kept, stray, traits.waver)[0]
        for _ in range(OPENING_STEPS):
            traits = traits._replace(expectation=traits.expectation.learn(log_prediction, likelihood[predicted]))
    steps = SETTLING_STEPS + (0 if known else LEARNING_STEPS)
    for step in range(steps):
        likelihood, _ = _weigh(answer, view_t, prior, kept, stray, traits.waver)
        skill = even_skill(views.reference[is_control], likelihood[is_control], look[is_control])
        refined = skill.refined(truth[is_control], likelihood[is_control], look[is_control], refined or skill)
        prior[is_reference] = refined.perceives(truth[is_reference], look[is_reference])
        prior[predicted] = traits.expectation(log_prediction)
        expected = _expected(answer, view_t, prior, kept, stray, traits.waver)
        chain = timeline.infer(traits.fatigue, expected)
        if step == steps - 1:
            chain = timeline.with_times(traits.fatigue, expected, chain)
        attention = timeline.attention(traits.fatigue, expected, chain)
        kept, stray = attention.kept, attention.stray
        if step < steps - SETTLING_STEPS:
            traits = Traits(
                timeline.learn(traits.fatigue, expected, chain),
                traits.expectation.learn(log_prediction, likelihood[predicted]),
                _learn_waver(traits.waver, view_t, prior[view_t, answer], expected, attention),
            )

    # The model has no say in a check's label, or it would be marking its own work.
    prior[views.is_check] = 1 / classes
    expected = _expected(answer, view_t, prior, kept, stray, traits.waver)
    likelihood, gain = _weigh(answer, view_t, prior, kept, stray, traits.waver)
    foreseen = np.tile(mix, (len(first), 1))
    foreseen[predicted] = traits.expectation.foreseen(log_prediction)
    foreseen[~views.independent | views.is_check] = mix
    lapse = stray * (1 - expected) / (kept * expected + stray)
    return ExpertFit(traits, skill, attention, lapse, view_t, gain, views, foreseen, prior, likelihood)


def _look(views: Evidence) -> Floats:
    return np.nan_to_num(views.prediction, nan=1 / views.classes)


def _is_control(views: Evidence) -> Bools:
    return (views.reference >= 0) & views.measures_skill


def _weigh(
    answer: Ints, view_t: Ints, prior_vc: Floats, kept: Floats, stray: Floats, waver: float
) -> tuple[Floats, Floats]:
    gain_t = np.log1p(kept * (1 - waver) / (kept * waver * prior_vc[view_t, answer] + stray))
    return softmax(tally(view_t, answer, (len(prior_vc), prior_vc.shape[1]), gain_t)), gain_t


def _expected(answer: Ints, view_t: Ints, prior_vc: Floats, kept: Floats, stray: Floats, waver: float) -> Floats:
    """The chance that the rested expert gives each answer, judged by everything but that answer."""
    likelihood, gain_t = _weigh(answer, view_t, prior_vc, kept, stray, waver)
    with_it = normalised(prior_vc * likelihood)[view_t, answer]
    without_it = with_it / (with_it + (1 - with_it) * np.exp(gain_t))
    return np.asarray((1 - waver) * without_it + waver * prior_vc[view_t, answer])


def _learn_waver(waver: float, view_t: Ints, prior_t: Floats, expected_t: Floats, attention: Attention) -> float:
    repeated = np.bincount(view_t)[view_t] > 1
    rested_t = (attention.kept / (attention.kept * expected_t + attention.stray))[repeated]
    wavered = waver * rested_t @ prior_t[repeated]
    return float((wavered + WAVER * WAVER_WORTH) / (rested_t @ expected_t[repeated] + WAVER_WORTH))
