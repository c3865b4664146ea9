"""Which images are hard, for a simulated expert who errs on those."""

from collections.abc import Mapping
from dataclasses import replace

from bal_desktop.arrays import Floats
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.progress import Progress

FOLDS = 3


def image_difficulty(snapshot: Snapshot, truth: Mapping[str, str], progress: Progress) -> dict[str, Floats]:
    """To a head that was cross-validated on the whole truth, apart from the study's own."""
    import torch

    from bal_desktop.learners.device import Device
    from bal_desktop.learners.head import predict_held_out
    from bal_desktop.learners.model import Training
    from bal_desktop.training.fitting import Fitter

    snapshot = replace(snapshot, settings=replace(snapshot.settings, learner="head"))
    fitter, pool, classes = Fitter(snapshot, Device(), progress), snapshot.pool, snapshot.settings.classes
    fitter.pool_features.read(snapshot, progress)
    every = torch.arange(len(pool))
    targets_nc = torch.eye(len(classes))[[classes.index(truth[path]) for path in pool.paths]]
    training = Training(fitter.fit(snapshot, progress).training.inputs, every, targets_nc, torch.ones(len(pool)), every)
    probs_nc = predict_held_out(training, torch.from_numpy(pool.group % FOLDS), FOLDS, lambda: None)[0].double().numpy()
    return dict.fromkeys(truth, probs_nc.mean(0)) | dict(zip(pool.paths, probs_nc, strict=True))
