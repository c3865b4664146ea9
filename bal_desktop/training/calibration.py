"""Making a model's probabilities add up to the classes of a pool.

Axes: N images, K posterior samples, C classes.
"""

import numpy as np
from torch import Tensor

from bal_desktop.arrays import Floats
from bal_desktop.arrays import softmax as numpy_softmax
from bal_desktop.learners.head import SHARPNESS
from bal_desktop.learners.model import softmax

SLOPE_PRECISION = 50.0
INTERCEPT_PRECISION = 1.0
"""These are the precisions of the Gaussian priors of `recalibrated`.

The slopes are held tightly. Chosen images are harder than their probabilities say, so a free slope comes out too flat,
and overcounts a rare class among the many images that were never chosen.
"""
LOWEST_PROBABILITY = 1e-12
MATCHING_STEPS = 100
MATCHING_TOLERANCE = 1e-3


def recalibrated(probs_nc: Floats, *, held_out_nc: Floats, targets_nc: Floats, weight_n: Floats) -> Floats:
    """Correct the head's probabilities by a slope and an intercept for each class's logarithm.

    The head is too timid about classes that stand apart, and too sure about those that hide among others, so one slope
    would not do. Without held-out images, every slope is `SHARPNESS`.

    Args:
        probs_nc: The probabilities to correct.
        held_out_nc: Those of labelled images, by heads that did not train on them.
        targets_nc: The classes of those images, as probabilities.
        weight_n: How much each of those images counts.
    """
    from scipy.optimize import minimize  # Slow to import.

    classes = probs_nc.shape[1]
    held_out_log_nc = _log(held_out_nc)
    # The parameters are the change to each class's slope, and then each one's intercept.
    precision = np.repeat([SLOPE_PRECISION, INTERCEPT_PRECISION], classes)

    def corrected(parameters: Floats, log_nc: Floats) -> Floats:
        slope_c, intercept_c = parameters.reshape(2, classes)
        return numpy_softmax((SHARPNESS + slope_c) * log_nc + intercept_c)

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        fitted_nc = corrected(parameters, held_out_log_nc)
        misfit = -weight_n @ (targets_nc * np.log(fitted_nc.clip(1e-300))).sum(1)
        error_nc = weight_n[:, None] * (fitted_nc - targets_nc)
        by_slope_c = (error_nc * held_out_log_nc).sum(0)
        gradient = np.concatenate([by_slope_c, error_nc.sum(0)])
        return float(misfit + precision @ parameters**2 / 2), gradient + precision * parameters

    best = minimize(loss_and_gradient, np.zeros(len(precision)), jac=True, method="L-BFGS-B")
    return corrected(best.x, _log(probs_nc))


def offsets_for(shares_c: Tensor, logits_nkc: Tensor) -> Tensor:
    """Find what to add to some images' logits so that their mean probabilities are `shares_c`."""
    offsets_c = shares_c.log()
    for _ in range(MATCHING_STEPS):
        step_c = (shares_c / softmax(logits_nkc + offsets_c).mean((0, 1))).log()
        offsets_c = offsets_c + step_c
        if step_c.abs().max() < MATCHING_TOLERANCE:
            break
    return offsets_c


def _log(probs_nc: Floats) -> Floats:
    return np.asarray(np.log(probs_nc.clip(LOWEST_PROBABILITY)))
