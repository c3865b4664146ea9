"""The class that an expert is expected to perceive in a new image: the model's prediction, recalibrated on them.

For an image with predicted probabilities p, among C classes:

    calibrated = softmax(inverse_temperature * log p + bias)
    P(perceived class) = (1 - uniform_share) * calibrated + uniform_share / C

The inverse temperature and the biases have Gaussian priors, and the uniform share has a beta prior.
"""

from dataclasses import dataclass

import numpy as np

from bal_desktop.arrays import Floats, normalised, softmax

INVERSE_TEMPERATURE_PRIOR = 1.1
INVERSE_TEMPERATURE_PRIOR_SD = 0.4
BIAS_PRIOR_SD = 0.5
UNIFORM_SHARE_PRIOR = 0.15
UNIFORM_SHARE_PRIOR_COUNT = 10


@dataclass(frozen=True)
class Calibration:
    """The map from the model's prediction to what one expert perceives. The defaults are the priors."""

    inverse_temperature: float = INVERSE_TEMPERATURE_PRIOR
    bias_c: Floats | float = 0.0
    uniform_share: float = UNIFORM_SHARE_PRIOR
    """The share of images on which the model says nothing of what the expert perceives."""

    def calibrated(self, log_probs_jc: Floats) -> Floats:
        """Return the recalibrated prediction, without the uniform share."""
        return softmax(self.inverse_temperature * log_probs_jc + self.bias_c)

    def perceived_probs(self, log_probs_jc: Floats) -> Floats:
        """Return the chance that the expert perceives each class in each image."""
        classes = log_probs_jc.shape[1]
        return np.asarray((1 - self.uniform_share) * self.calibrated(log_probs_jc) + self.uniform_share / classes)

    def em_step(self, log_probs_jc: Floats, likelihood_jc: Floats) -> "Calibration":
        """Take one step of expectation maximisation, given how well each perceived class explains the answers.

        E step: r[j, c] is the posterior chance that the class perceived in image j is c and came from the softmax.

        M step: the uniform share is the mean of 1 - sum_c r[j, c], held towards its prior. The inverse temperature and
        the biases each take a Newton step on sum r * log calibrated plus their log prior.
        """
        calibrated_jc = self.calibrated(log_probs_jc)
        prior_jc = self.perceived_probs(log_probs_jc)
        posterior_jc = normalised(prior_jc * likelihood_jc)
        responsibility_jc = posterior_jc * (1 - self.uniform_share) * calibrated_jc / prior_jc
        weight_j = responsibility_jc.sum(1, keepdims=True)
        residual_jc = responsibility_jc - weight_j * calibrated_jc

        centred_jc = log_probs_jc - (calibrated_jc * log_probs_jc).sum(1, keepdims=True)
        offset = self.inverse_temperature - INVERSE_TEMPERATURE_PRIOR
        gradient = (residual_jc * centred_jc).sum() - offset / INVERSE_TEMPERATURE_PRIOR_SD**2
        curvature = (weight_j * calibrated_jc * centred_jc**2).sum() + 1 / INVERSE_TEMPERATURE_PRIOR_SD**2
        temperature_step = float(np.clip(gradient / curvature, -0.5, 0.5))

        gradient_c = residual_jc.sum(0) - self.bias_c / BIAS_PRIOR_SD**2
        curvature_c = (weight_j * calibrated_jc * (1 - calibrated_jc)).sum(0) + 1 / BIAS_PRIOR_SD**2
        bias_step_c = np.clip(gradient_c / curvature_c, -1, 1)

        uniform_images = float((1 - weight_j).sum() + UNIFORM_SHARE_PRIOR * UNIFORM_SHARE_PRIOR_COUNT)
        # The Newton steps are damped, as each ignores the others.
        return Calibration(
            inverse_temperature=max(0.0, self.inverse_temperature + 0.7 * temperature_step),
            bias_c=self.bias_c + 0.6 * bias_step_c,
            uniform_share=uniform_images / (len(weight_j) + UNIFORM_SHARE_PRIOR_COUNT),
        )
