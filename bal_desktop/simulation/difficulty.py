"""Which classes each image resembles, for a simulated expert who errs on the hard ones."""

from collections.abc import Mapping
from dataclasses import replace

from bal_desktop.arrays import Floats
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.progress import Progress, Stage

FOLDS = 3


def image_difficulty(snapshot: Snapshot, truth: Mapping[str, str], progress: Progress) -> dict[str, Floats]:
    """Return class probabilities for each path of `truth`, by a head that is cross-validated on the whole truth.

    That head is apart from the study's own. A path outside the pool gets the pool's mean probabilities.
    """
    # These take seconds to import, and most simulated experts do without them.
    import torch

    from bal_desktop.learners.device import Device
    from bal_desktop.learners.head import fit_folds
    from bal_desktop.learners.model import TrainingSet
    from bal_desktop.training.fitting import Fitter, cancel_check

    snapshot = replace(snapshot, settings=replace(snapshot.settings, learner="head"))
    pool = snapshot.pool
    classes = snapshot.settings.classes
    fitter = Fitter(snapshot, Device(), progress)
    fitter.pool_features.extract(snapshot, progress)
    inputs = fitter.fit(snapshot, progress).training.inputs

    every = torch.arange(len(pool))
    truth_n = [classes.index(truth[path]) for path in pool.paths]
    training = TrainingSet(
        inputs=inputs,
        images_n=every,
        targets_nc=torch.eye(len(classes))[truth_n],
        share_n=torch.ones(len(pool)),
        pool_m=every,
    )
    fold_n = torch.from_numpy(pool.group % FOLDS)
    modes = fit_folds(training, fold_n, FOLDS, cancel_check(progress, Stage.TRAINING))
    probs_nc = modes.probs_as_labelled(inputs[every], fold_n).double().numpy()

    difficulty = dict.fromkeys(truth, probs_nc.mean(0))
    difficulty.update(zip(pool.paths, probs_nc, strict=True))
    return difficulty
