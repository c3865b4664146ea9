"""What one expert's answers on an image say of the class that they perceive in it.

The expert perceives a class z in each image, drawn once from the image's prior. Each time that it is shown, the rested
expert answers z, except that with the chance `resample_rate` they see it afresh and draw from the prior again. A lapse
may then replace that answer. For the answer a that was given at time t:

    P(a | z) = no_lapse_t * ((1 - resample_rate) * [a = z] + resample_rate * prior[a]) + lapse_to_answer_t

The two chances with the index t come from `fatigue`, and are held fixed here.
"""

from dataclasses import dataclass

import numpy as np

from bal_desktop.arrays import Floats, Ints, normalised, softmax, tally

RESAMPLE_RATE_PRIOR = 0.04
RESAMPLE_RATE_PRIOR_COUNT = 25


@dataclass(frozen=True)
class Perception:
    """One expert's answers, with the terms of the equation above."""

    answer_t: Ints
    row_t: Ints
    """The row of each answer's image in `prior_jc`."""
    prior_jc: Floats
    no_lapse_t: Floats
    lapse_to_answer_t: Floats
    resample_rate: float

    def log_ratios(self) -> Floats:
        """Return the log odds that each answer a adds to its class: log P(a | z = a) - log P(a | z != a)."""
        if_not_perceived_t = self.no_lapse_t * self.resample_rate * self._prior_of_answers() + self.lapse_to_answer_t
        extra_if_perceived_t = self.no_lapse_t * (1 - self.resample_rate)
        return np.log1p(extra_if_perceived_t / if_not_perceived_t)

    def likelihood(self) -> Floats:
        """Return P(the answers on image j | z) as [J, C], with each row scaled to a sum of 1."""
        images, classes = self.prior_jc.shape
        log_likelihood_jc = tally(self.row_t, self.answer_t, (images, classes), self.log_ratios())
        return softmax(log_likelihood_jc)

    def rested_chance(self) -> Floats:
        """Return the chance that the rested expert gives each answer, judged by everything but that answer.

        For an answer a this is (1 - resample_rate) * P(z = a | the other answers) + resample_rate * prior[a].
        """
        posterior_t = normalised(self.prior_jc * self.likelihood())[self.row_t, self.answer_t]
        # Leaving an answer out divides the odds of its class by its likelihood ratio.
        leave_one_out_t = posterior_t / (posterior_t + (1 - posterior_t) * np.exp(self.log_ratios()))
        return np.asarray((1 - self.resample_rate) * leave_one_out_t + self.resample_rate * self._prior_of_answers())

    def lapse_probability(self) -> Floats:
        """Return the posterior chance that each answer is a lapse, and not what the rested expert would have given."""
        rested_chance_t = self.rested_chance()
        answer_chance_t = self.no_lapse_t * rested_chance_t + self.lapse_to_answer_t
        return self.lapse_to_answer_t * (1 - rested_chance_t) / answer_chance_t

    def updated_resample_rate(self, rested_chance_t: Floats) -> float:
        """Return the M step's rate: the expected share of resampled answers among those that were no lapse.

        Only images with several answers count, since one answer is a draw from the prior either way. `rested_chance_t`
        is that of the E step.
        """
        repeated_t = np.bincount(self.row_t)[self.row_t] > 1
        answer_chance_t = self.no_lapse_t * rested_chance_t + self.lapse_to_answer_t
        weight = (self.no_lapse_t / answer_chance_t)[repeated_t]
        resampled = (self.resample_rate * weight) @ self._prior_of_answers()[repeated_t]
        without_lapse = weight @ rested_chance_t[repeated_t]
        prior_resampled = RESAMPLE_RATE_PRIOR * RESAMPLE_RATE_PRIOR_COUNT
        return float((resampled + prior_resampled) / (without_lapse + RESAMPLE_RATE_PRIOR_COUNT))

    def _prior_of_answers(self) -> Floats:
        return self.prior_jc[self.row_t, self.answer_t]
