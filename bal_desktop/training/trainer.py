"""The slow half of the loop. It takes snapshots and never touches an open study, so it can run on any thread."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import torch

from bal_desktop.core.snapshot import RoundResult, Snapshot
from bal_desktop.errors import CacheDamagedError, InputError
from bal_desktop.learners.device import Device
from bal_desktop.progress import Progress, Stage
from bal_desktop.registry import find_strategy
from bal_desktop.training.fine_tuner import FineTuner
from bal_desktop.training.fitting import Fitter, cancel_check
from bal_desktop.training.results import Trained
from bal_desktop.training.round import run_round

Result = TypeVar("Result")


class Trainer:
    """Extracts features, runs rounds and lends out the model, following the settings of each snapshot.

    It keeps the features and the last model between calls, and serves one thread at a time. A call that runs out of
    memory or meets a damaged feature cache is started again.
    """

    def __init__(self) -> None:
        self.device = Device()
        self._made_for: object = None
        self._fitter: Fitter | None = None
        self._fine_tuner = FineTuner(self.device)

    def extract_features(self, snapshot: Snapshot, progress: Progress, seconds: float | None = None) -> None:
        """Extract the features that the learner lacks: all of them, or for about `seconds`."""
        self._attempt(snapshot, progress, lambda fitter: fitter.pool_features.extract(snapshot, progress, seconds))

    def count_features(self, snapshot: Snapshot, progress: Progress) -> tuple[int, int]:
        """Return how many images have features, and how many are still waiting for them."""
        pool_features = self._attempt(snapshot, progress, lambda fitter: fitter.pool_features)
        return int(pool_features.ready(snapshot).sum()), len(pool_features.pending(snapshot))

    def run_round(self, snapshot: Snapshot, progress: Progress) -> RoundResult:
        """Retrain, score and choose, among the images that have features.

        Raises:
            BalError: No image has features, or the strategy is not installed or does not work.
        """
        find_strategy(snapshot.settings.strategy).load()  # A strategy that is missing should not cost a fit.

        def job(fitter: Fitter) -> RoundResult:
            fit = fitter.fit(snapshot, progress)
            return run_round(snapshot, fit, cancel_check(progress, Stage.TRAINING))

        return self._attempt(snapshot, progress, job)

    def with_model(self, snapshot: Snapshot, progress: Progress, job: Callable[[Trained], Result]) -> Result:
        """Run a job on the model of every answer so far, extracting any missing features first.

        Raises:
            InputError: Fewer than two classes have labels.
        """
        if not snapshot.can_predict:
            raise InputError(
                "The model cannot predict yet: it has labels of fewer than two classes. Label more images."
            )

        def fit_and_run(fitter: Fitter) -> Result:
            fitter.pool_features.extract(snapshot, progress)
            fit = fitter.fit(snapshot, progress)
            fine_tune = partial(self._fine_tuner.current, snapshot, fit, progress)
            fit_familiarity = partial(fitter.familiarity.current, snapshot, progress)
            return job(Trained(snapshot, fit, cancel_check(progress, Stage.TRAINING), fine_tune, fit_familiarity))

        return self._attempt(snapshot, progress, fit_and_run)

    def _attempt(self, snapshot: Snapshot, progress: Progress, job: Callable[[Fitter], Result]) -> Result:
        self._follow_settings(snapshot)
        try:
            return self._run(snapshot, progress, job)
        except CacheDamagedError:
            self._release()
            self._run(snapshot, progress, lambda fitter: fitter.pool_features.extract(snapshot, progress))
            return self._run(snapshot, progress, job)

    def _run(self, snapshot: Snapshot, progress: Progress, job: Callable[[Fitter], Result]) -> Result:
        @torch.inference_mode()
        def run() -> Result:
            if self._fitter is None:
                self._fitter = Fitter(snapshot, self.device, progress)
            return job(self._fitter)

        return self.device.attempt(run, self._release)

    def _follow_settings(self, snapshot: Snapshot) -> None:
        settings = snapshot.settings
        wanted = (settings.learner_kind, settings.backbone, settings.device, settings.turn_repeats)
        if wanted == self._made_for:
            return
        previous_device = self.device
        self.device = Device.named(settings.device)
        self._made_for = wanted
        self._release()
        previous_device.free_memory()

    def _release(self) -> None:
        self._fitter = None
        self._fine_tuner = FineTuner(self.device)
