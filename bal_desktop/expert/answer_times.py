"""What the time that an expert takes over each answer says of their being tired.

Some people slow down when tired and others hurry, so the direction is learned from the stretches that the answers
themselves mark as tired. Pace is the standardised logarithm of the seconds. It is taken to be normal with a variance of
1, and with one mean when fresh and another when tired:

    log P(pace | tired) - log P(pace | fresh) = (tired_mean - fresh_mean) * (pace - (tired_mean + fresh_mean) / 2)
"""

import numpy as np

from bal_desktop.arrays import Floats

MIN_SECONDS = 0.05
MIN_TIMED_ANSWERS = 50
MAD_TO_SD = 1.48
"""The standard deviation of a normal distribution, in median absolute deviations."""
MIN_SD = 0.1
MAX_PACE = 3
MEAN_PRIOR_COUNT = 30
"""Both means are held towards 0 by this many answers."""
MIN_PACE_DIFFERENCE = 0.2
TEMPERING = 0.3
"""The share of the evidence that counts, as neighbouring answers take similar times for many reasons."""


def tired_log_ratios(seconds_t: Floats, tired_t: Floats) -> Floats | None:
    """Return the log odds that each answer's time adds to being tired, or None if the times say nothing.

    `seconds_t` is NaN for an answer that was not timed. `tired_t` is the chance of being tired by the answers alone.
    """
    timed_t = ~np.isnan(seconds_t)
    if timed_t.sum() < MIN_TIMED_ANSWERS:
        return None
    log_seconds_t = np.log(seconds_t.clip(MIN_SECONDS))
    centred_t = np.nan_to_num(log_seconds_t - np.nanmedian(log_seconds_t))
    sd = MAD_TO_SD * float(np.median(np.abs(centred_t[timed_t])))
    pace_t = np.clip(centred_t / max(MIN_SD, sd), -MAX_PACE, MAX_PACE)

    fresh_mean = _shrunk_mean(pace_t, weight_t=np.where(timed_t, 1 - tired_t, 0))
    tired_mean = _shrunk_mean(pace_t, weight_t=np.where(timed_t, tired_t, 0))
    difference = tired_mean - fresh_mean
    if abs(difference) < MIN_PACE_DIFFERENCE:
        return None
    midpoint = (tired_mean + fresh_mean) / 2
    return np.where(timed_t, TEMPERING * difference * (pace_t - midpoint), 0)


def _shrunk_mean(pace_t: Floats, weight_t: Floats) -> float:
    return float(weight_t @ pace_t / (weight_t.sum() + MEAN_PRIOR_COUNT))
