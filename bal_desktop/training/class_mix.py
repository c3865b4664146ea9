"""The pool's class mix as the labels and the model tell it, and the decision rule that calibrates for it.

Axes: N images, K posterior samples, C classes.
"""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from bal_desktop.arrays import Floats, Ints, normalised
from bal_desktop.core.decision_rule import DecisionRule
from bal_desktop.learners.model import Inputs, softmax
from bal_desktop.registry import Family
from bal_desktop.training.calibration import offsets_for, recalibrated

if TYPE_CHECKING:
    from bal_desktop.training.results import Trained

QUICK_IMAGES = 20_000
SLOW_IMAGES = 2000
"""In a larger pool, this many random images stand for all: with the head alone, and with a network."""
MATCHED_VALUES = 2**21
"""The offsets are found on as many of the model's samples as make this many logits."""
PRIOR_COUNT = 0.5


def rule_for_mix(trained: "Trained") -> DecisionRule:
    """Return the decision rule for the class mix that the settings ask for, without an operating point."""
    classes = trained.snapshot.settings.classes
    mix = trained.snapshot.settings.mix
    if mix == "equal":
        return DecisionRule.with_equal_mix(classes)
    images, inputs, rows = trained.inputs_of(_pool_sample(trained))
    pool_mix_c = normalised(expected_counts(trained, images) + PRIOR_COUNT)
    offsets_c = _offsets(trained, pool_mix_c, inputs, rows)
    if isinstance(mix, str):
        return DecisionRule(classes, "pool", mix=pool_mix_c.tolist(), offsets=offsets_c.tolist(), balanced=True)
    own_mix_c = normalised(np.array([mix[name] for name in classes]))
    offsets_c += np.log(own_mix_c / pool_mix_c)
    return DecisionRule(classes, "own", mix=own_mix_c.tolist(), offsets=offsets_c.tolist(), balanced=False)


def expected_counts(trained: "Trained", images: Ints) -> Floats:
    """Estimate how many of these images show each class: count the labels, and add the others' probabilities."""
    label_n = trained.snapshot.labels.label[images]
    labelled_c = np.bincount(label_n[label_n >= 0], minlength=len(trained.snapshot.settings.classes))
    return np.asarray(labelled_c + _calibrated(trained, images[label_n < 0]).sum(0))


def _pool_sample(trained: "Trained") -> Ints:
    snapshot = trained.snapshot
    images: Ints = trained.fit.training.pool_m.numpy()
    most = QUICK_IMAGES if snapshot.settings.learner_kind.quick else SLOW_IMAGES
    return images[snapshot.pool.present[images]][:most]


def _calibrated(trained: "Trained", images: Ints) -> Floats:
    """Return the probabilities of unlabelled images. The head's are corrected on labels that it has not seen."""
    snapshot = trained.snapshot
    probs_nc = _as_labelled(trained, images)
    if snapshot.settings.learner_kind.family != Family.HEAD:
        return probs_nc

    # References and imported labels may have been picked for their class. Questions are picked by appearance alone.
    pool = snapshot.pool
    label_n = snapshot.labels.label
    asked = np.flatnonzero((label_n >= 0) & trained.fit.ready & ~pool.same_lesion(pool.given))
    trains = snapshot.trains[asked]
    held_out_nc = np.empty((len(asked), probs_nc.shape[1]))
    held_out_nc[trains] = trained.by_group_folds.probs_as_labelled(asked[trains])
    held_out_nc[~trains] = _as_labelled(trained, asked[~trains])
    lesion_n = pool.lesion[asked]
    return recalibrated(
        probs_nc,
        held_out_nc=held_out_nc,
        targets_nc=np.eye(probs_nc.shape[1])[label_n[asked]],
        weight_n=1 / np.bincount(lesion_n)[lesion_n],
    )


def _as_labelled(trained: "Trained", images: Ints) -> Floats:
    """Return the probabilities of the fitted model's mean logits, under the class mix of its labels."""
    model = trained.fit.model
    if len(images) == 0:
        return np.empty((0, len(model.labelled_mix_c)))
    logits_nc = model.mean_logits(trained.fit.training.inputs, torch.from_numpy(images), trained.check_cancelled)
    return softmax(logits_nc + model.labelled_mix_c).cpu().double().numpy()


def _offsets(trained: "Trained", pool_mix_c: Floats, inputs: Inputs, rows: Tensor) -> Floats:
    """Find what to add to the reported model's logits so that its probabilities for the pool come to its mix."""
    samples = max(1, MATCHED_VALUES // (len(rows) * len(pool_mix_c)))
    chunks = trained.predictor.model.logits(inputs, rows, trained.check_cancelled)
    # Each chunk is copied, or its other samples would stay in memory.
    logits_nkc = torch.cat([chunk_nkc[:, :samples].clone() for chunk_nkc, _ in chunks])
    offsets_c = offsets_for(torch.from_numpy(pool_mix_c).float().to(logits_nkc.device), logits_nkc)
    return offsets_c.cpu().double().numpy()
