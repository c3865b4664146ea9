"""Fitting the model of one expert by expectation maximisation.

Two things are hidden: the class that the expert perceives in each image (`perception`), and their state at each answer
(`fatigue`). Each answer informs the lapse rate, and the lapse rate says how far each answer can be trusted, so the two
are inferred in turn. Each side is told only what the *other* answers say, which keeps an answer from counting twice.

The prior on the perceived class depends on the image:

    a reference                    the expert's skill, given the reference class (`skill`)
    an image with a prediction     the prediction, recalibrated on this expert (`calibration`)
    any other image                the mix of classes that this expert gives
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats, Ints, normalised
from bal_desktop.expert.calibration import Calibration
from bal_desktop.expert.evidence import Evidence
from bal_desktop.expert.fatigue import INITIAL_FATIGUE, LAPSE_RATES_PRIOR, Attention, Fatigue, FatigueChain
from bal_desktop.expert.hmm import StatePosterior
from bal_desktop.expert.perception import RESAMPLE_RATE_PRIOR, Perception
from bal_desktop.expert.skill import Skill, fit_symmetric_skill

WARM_UP_STEPS = 6
LEARNING_STEPS = 10
CLASS_MIX_PRIOR_COUNT = 5
"""The answers of each class that are added to an expert's own in estimating their class mix."""
PREDICTION_FLOOR = 1e-4


class Traits(NamedTuple):
    """The parameters that are learned for an expert, apart from their skill. The defaults are the starting point."""

    fatigue: Fatigue = INITIAL_FATIGUE
    calibration: Calibration = Calibration()
    resample_rate: float = RESAMPLE_RATE_PRIOR
    """How often the rested expert sees an image afresh, and not as before."""


@dataclass(frozen=True)
class ExpertFit:
    """The fitted model of one expert, and its posteriors."""

    traits: Traits
    skill: Skill
    """The skill that is the same for every class. `consensus` fits the full matrix."""
    attention: Attention
    first_answers: Evidence
    """The first answer on each image, in order of image number. Its rows are the axis J."""
    row_t: Ints
    """The row of each answer's image."""
    lapse_t: Floats
    """The chance that each answer is a lapse."""
    log_ratio_t: Floats
    """The log odds that each answer adds to its class."""
    predicted_jc: Floats
    """The recalibrated prediction where it is independent and the image is no check; else the expert's class mix."""
    prior_jc: Floats
    """The prior on the perceived class."""
    likelihood_jc: Floats
    """How well each perceived class explains the answers on the image."""

    @property
    def posterior_jc(self) -> Floats:
        """The posterior of the perceived class, which is what the rested expert would answer."""
        return normalised(self.prior_jc * self.likelihood_jc)


def fit_expert(evidence: Evidence, known: Traits | None = None) -> ExpertFit:
    """Fit the model to the answers of one expert, of which there must be at least one.

    With `known` traits from an earlier fit, these are not learned again, which is several times quicker.
    """
    fitter = _Fitter(evidence, known or Traits())
    if known is None:
        fitter.warm_up_calibration()
        for _ in range(LEARNING_STEPS):
            fitter.m_step(fitter.e_step())
    # Two more E steps let the posteriors settle under the final traits.
    fitter.e_step()
    return fitter.finish(fitter.e_step(use_answer_times=True))


class _Posteriors(NamedTuple):
    """The result of an E step."""

    likelihood_jc: Floats
    skill: Skill
    rested_chance_t: Floats
    states: StatePosterior
    attention: Attention


class _Fitter:
    """One expert's answers, and the estimates that the steps of the fit improve."""

    def __init__(self, evidence: Evidence, traits: Traits) -> None:
        classes = evidence.classes
        _, first_t, row_t = np.unique(evidence.image, return_index=True, return_inverse=True)
        first = evidence.take(first_t)
        self._answer_t = evidence.answer
        self._row_t = row_t
        self._first = first
        self._chain = FatigueChain(evidence)
        self._model_probs_jc = first.model_probs
        self._uses_prediction_j = first.has_prediction & ~first.has_reference
        self._log_predictions = np.log(self._model_probs_jc[self._uses_prediction_j] + PREDICTION_FLOOR)
        class_counts = np.bincount(first.answer[~first.has_reference], minlength=classes).astype(np.float64)
        self._class_mix = normalised(class_counts + CLASS_MIX_PRIOR_COUNT)

        # The estimates start from an expert who was fresh throughout.
        fresh_lapse_rate = LAPSE_RATES_PRIOR[0]
        self._traits = traits
        self._full_skill: Skill | None = None
        self._prior_jc = np.tile(self._class_mix, (len(first_t), 1))
        self._no_lapse_t = np.full(len(row_t), 1 - fresh_lapse_rate)
        self._lapse_to_answer_t = np.full(len(row_t), fresh_lapse_rate / classes)

    def warm_up_calibration(self) -> None:
        """Fit the calibration as if the expert was never tired, lest modest skill pass for being tired throughout."""
        likelihood_jc = self._perception().likelihood()
        calibration = self._traits.calibration
        for _ in range(WARM_UP_STEPS):
            calibration = calibration.em_step(self._log_predictions, likelihood_jc[self._uses_prediction_j])
        self._traits = self._traits._replace(calibration=calibration)

    def e_step(self, use_answer_times: bool = False) -> _Posteriors:
        """Infer the perceived classes given the states, and then the states given the perceived classes."""
        likelihood_jc = self._perception().likelihood()
        skill = self._update_reference_priors(likelihood_jc)
        self._prior_jc[self._uses_prediction_j] = self._traits.calibration.perceived_probs(self._log_predictions)
        rested_chance_t = self._perception().rested_chance()

        fatigue = self._traits.fatigue
        states = self._chain.posterior(fatigue, rested_chance_t)
        if use_answer_times:
            states = self._chain.add_answer_times(fatigue, rested_chance_t, states)
        attention = self._chain.attention(fatigue, rested_chance_t, states)
        self._no_lapse_t = attention.no_lapse
        self._lapse_to_answer_t = attention.lapse_to_answer
        return _Posteriors(
            likelihood_jc=likelihood_jc,
            skill=skill,
            rested_chance_t=rested_chance_t,
            states=states,
            attention=attention,
        )

    def m_step(self, posteriors: _Posteriors) -> None:
        """Estimate the traits again from the posteriors of the latest E step."""
        likelihood_of_predicted = posteriors.likelihood_jc[self._uses_prediction_j]
        self._traits = Traits(
            fatigue=self._chain.m_step(self._traits.fatigue, posteriors.rested_chance_t, posteriors.states),
            calibration=self._traits.calibration.em_step(self._log_predictions, likelihood_of_predicted),
            resample_rate=self._perception().updated_resample_rate(posteriors.rested_chance_t),
        )

    def finish(self, posteriors: _Posteriors) -> ExpertFit:
        """Weigh the answers a last time, after the final E step, and return the fit."""
        first = self._first
        # The model has no say in a check's label, or it would be marking its own work.
        self._prior_jc[first.is_check] = 1 / first.classes
        perception = self._perception()

        predicted_jc = np.tile(self._class_mix, (len(first.image), 1))
        predicted_jc[self._uses_prediction_j] = self._traits.calibration.calibrated(self._log_predictions)
        predicted_jc[~first.independent | first.is_check] = self._class_mix
        return ExpertFit(
            traits=self._traits,
            skill=posteriors.skill,
            attention=posteriors.attention,
            first_answers=first,
            row_t=self._row_t,
            lapse_t=perception.lapse_probability(),
            log_ratio_t=perception.log_ratios(),
            predicted_jc=predicted_jc,
            prior_jc=self._prior_jc,
            likelihood_jc=perception.likelihood(),
        )

    def _update_reference_priors(self, likelihood_jc: Floats) -> Skill:
        """Fit the skill to the controls, set the references' priors by its full matrix, and return its symmetric form.

        The skill is no trait, so it is fitted in every E step, even when the traits are known.
        """
        first = self._first
        truth_jc = np.eye(first.classes)[first.reference]  # Only the rows of references are used.
        model_probs_jc = self._model_probs_jc

        controls = first.is_reference_control
        skill = fit_symmetric_skill(first.reference[controls], likelihood_jc[controls], model_probs_jc[controls])
        self._full_skill = skill.em_step(
            truth_jc[controls], likelihood_jc[controls], model_probs_jc[controls], current=self._full_skill or skill
        )

        references = first.has_reference
        self._prior_jc[references] = self._full_skill.perceived_probs(truth_jc[references], model_probs_jc[references])
        return skill

    def _perception(self) -> Perception:
        return Perception(
            answer_t=self._answer_t,
            row_t=self._row_t,
            prior_jc=self._prior_jc,
            no_lapse_t=self._no_lapse_t,
            lapse_to_answer_t=self._lapse_to_answer_t,
            resample_rate=self._traits.resample_rate,
        )
