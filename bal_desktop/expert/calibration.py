"""What the rested expert is expected to answer on a new image: the model's prediction, recalibrated on them."""

from dataclasses import dataclass

import numpy as np

from bal_desktop.arrays import Floats, normalised, softmax

SHARPNESS, SHARPNESS_SPREAD = 1.1, 0.4
BIAS_SPREAD = 0.5
SURPRISE, SURPRISE_WORTH = 0.15, 10


@dataclass(frozen=True)
class Expectation:
    sharpness: float
    bias_c: Floats | float
    surprise: float
    """The share of rested answers that the model cannot foresee at all."""

    def foreseen(self, log_prediction_vc: Floats) -> Floats:
        return softmax(self.sharpness * log_prediction_vc + self.bias_c)

    def __call__(self, log_prediction_vc: Floats) -> Floats:
        classes = log_prediction_vc.shape[1]
        return np.asarray((1 - self.surprise) * self.foreseen(log_prediction_vc) + self.surprise / classes)

    def learn(self, log_prediction_vc: Floats, likelihood_vc: Floats) -> "Expectation":
        """One step of expectation maximisation, with a Newton step for each part of the softmax."""
        foreseen = self.foreseen(log_prediction_vc)
        expected = self(log_prediction_vc)
        seen_vc = normalised(expected * likelihood_vc) * (1 - self.surprise) * foreseen / expected
        weight_v = seen_vc.sum(1, keepdims=True)
        miss_vc = seen_vc - weight_v * foreseen
        centred = log_prediction_vc - (foreseen * log_prediction_vc).sum(1, keepdims=True)
        sharpen = ((miss_vc * centred).sum() - (self.sharpness - SHARPNESS) / SHARPNESS_SPREAD**2) / (
            (weight_v * foreseen * centred**2).sum() + 1 / SHARPNESS_SPREAD**2
        )
        shift = (miss_vc.sum(0) - self.bias_c / BIAS_SPREAD**2) / (
            (weight_v * foreseen * (1 - foreseen)).sum(0) + 1 / BIAS_SPREAD**2
        )
        # The steps are damped, as each ignores the others.
        return Expectation(
            sharpness=max(0.0, self.sharpness + 0.7 * float(np.clip(sharpen, -0.5, 0.5))),
            bias_c=self.bias_c + 0.6 * shift.clip(-1, 1),
            surprise=float((1 - weight_v).sum() + SURPRISE * SURPRISE_WORTH) / (len(weight_v) + SURPRISE_WORTH),
        )


PRIOR_EXPECTATION = Expectation(SHARPNESS, 0.0, SURPRISE)
