"""A forecast of what as many answers again would add to the head's balanced accuracy.

The measured curve is too noisy for that, as one point is sure only to about ten points. How many of the pool's labels
the last doubling changed is known closely, and the gain follows it: the more so, the fewer labels a class has.

Axes: N training images, M images of the pool, C classes.
"""

import math

import numpy as np
import torch

from bal_desktop.arrays import Bools
from bal_desktop.core.measures import FORECAST_ANSWERS, Forecast
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.evaluation import MIN_CASES
from bal_desktop.learners.head import SHARPNESS, fit_subsets
from bal_desktop.learners.model import CancelCheck, TrainingSet, softmax
from bal_desktop.registry import Family

COMPARED_IMAGES = 5000
# These four were fitted to simulated studies of HAM10000, with two and with seven classes.
GAIN_PER_CHANGE = 1.1
FIXED_MARGIN = 0.01
MARGIN_PER_GAIN = 0.7
MARGIN_PER_SCARCITY = 0.25


def forecast(snapshot: Snapshot, training: TrainingSet, check_cancelled: CancelCheck) -> Forecast | None:
    """Forecast the next doubling of the answers. There is none for a network, or while labels are too few."""
    counts_c = training.counts_c
    if snapshot.settings.learner_kind.family != Family.HEAD or snapshot.answers < FORECAST_ANSWERS:
        return None
    # A class that is still to be found changes no label now, and much later.
    if round(float(counts_c.min())) < MIN_CASES:
        return None
    is_recent_n = ~_known_at_half(snapshot)[training.images_n.numpy()]
    changed = _share_changed(training, is_recent_n, check_cancelled)
    gain = GAIN_PER_CHANGE * changed / math.sqrt(float(counts_c.mean()))
    # The fewer labels a class has, the more its sensitivity moves by chance with the next ones.
    scarcity = math.sqrt(float((1 / counts_c).sum())) / len(counts_c)
    return Forecast(gain, margin=FIXED_MARGIN + MARGIN_PER_GAIN * gain + MARGIN_PER_SCARCITY * scarcity)


def _known_at_half(snapshot: Snapshot) -> Bools:
    """Mark the lesions that had a class from outside or an answer when the study had half of its answers."""
    pool = snapshot.pool
    answered = snapshot.history.image[snapshot.history.answered]
    return pool.same_lesion(pool.given | pool.mask(answered[: len(answered) // 2]))


def _share_changed(training: TrainingSet, is_recent_n: Bools, check_cancelled: CancelCheck) -> float:
    """Return the share of the pool whose label depends on the recent images, with every class counting equally."""
    earlier_and_all_n2 = np.column_stack([~is_recent_n, np.ones_like(is_recent_n)])
    modes = fit_subsets(training, torch.from_numpy(earlier_and_all_n2), check_cancelled)
    pool_md = training.inputs[training.pool_m[:COMPARED_IMAGES]]
    earlier_mc, present_mc = modes.logits(pool_md).unbind(1)
    is_changed_m = earlier_mc.argmax(1) != present_mc.argmax(1)
    probs_mc = softmax(SHARPNESS * (present_mc + modes.labelled_mix_fc[1]))
    return float((probs_mc[is_changed_m].sum(0) / probs_mc.sum(0)).mean())
