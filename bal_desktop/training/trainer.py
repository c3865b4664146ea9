"""The slow half of the loop. It reads snapshots and never touches an open study, so it can run on any thread."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import torch

from bal_desktop.caching import cached_property
from bal_desktop.core.decision_rule import DecisionRule
from bal_desktop.core.snapshot import RoundResult, Snapshot
from bal_desktop.errors import CacheDamagedError, InputError
from bal_desktop.learners.device import Device
from bal_desktop.learners.learner import Learner
from bal_desktop.learners.model import CancelCheck
from bal_desktop.learners.predictor import FineTuned, Predictor
from bal_desktop.progress import Progress, Stage
from bal_desktop.training.fine_tuner import FineTuner
from bal_desktop.training.fitting import Fit, Fitter
from bal_desktop.training.results import Results, decide, measure
from bal_desktop.training.round import run_round

Result = TypeVar("Result")


@dataclass(frozen=True)
class Trained:
    """The model of one snapshot. Each part is worked out when it is first asked for."""

    snapshot: Snapshot
    learner: Learner
    fit: Fit
    refine: Callable[[], FineTuned | None]
    check_cancelled: CancelCheck

    @cached_property
    def predictor(self) -> Predictor:
        # An operating point is set on the head's probabilities, and would not hold for others.
        return Predictor(
            self.learner, self.fit.model.reported(), None if self.snapshot.settings.operating_point else self.refine()
        )

    @cached_property
    def decision(self) -> DecisionRule:
        return decide(self.snapshot, self.learner, self.fit, self.check_cancelled)

    @cached_property
    def results(self) -> Results:
        return measure(self.snapshot, self.learner, self.fit, self.decision, self.check_cancelled)


class Trainer:
    """It follows the settings of the snapshots that it is given."""

    def __init__(self, *, refines_in_background: bool = False) -> None:
        self.device = Device()
        self._in_background = refines_in_background
        self._made_for: object = None
        self._fitter: Fitter | None = None
        self._refiner = FineTuner(self.device)

    def stop_refining(self, *, wait: bool = True) -> None:
        self._refiner.stop(wait=wait)

    def extract_features(self, snapshot: Snapshot, progress: Progress, seconds: float | None = None) -> None:
        """Read the images that the learner lacks: all of them, or for about that long."""
        self._attempt(snapshot, progress, lambda fitter: fitter.pool_features.read(snapshot, progress, seconds))

    def count_features(self, snapshot: Snapshot, progress: Progress) -> tuple[int, int]:
        pool_features = self._attempt(snapshot, progress, lambda fitter: fitter.pool_features)
        return int(pool_features.ready(snapshot).sum()), len(pool_features.unread(snapshot))

    def run_round(self, snapshot: Snapshot, progress: Progress) -> RoundResult:
        """Retrain, score and choose, among the images that have been read."""

        def job(fitter: Fitter) -> RoundResult:
            fit, ready = fitter.fit(snapshot, progress), fitter.pool_features.ready(snapshot)
            result = run_round(snapshot, fit, ready, partial(progress, Stage.TRAINING, 0, 0))
            if self._in_background:
                self._refiner.start_if_stale(snapshot, fit)
            return result

        return self._attempt(snapshot, progress, job)

    def with_model(self, snapshot: Snapshot, progress: Progress, job: Callable[[Trained], Result]) -> Result:
        """Run a job on the model of every answer so far. Out of memory, the job is started again."""
        if not snapshot.can_predict:
            raise InputError(
                "The model cannot predict yet: it has labels of fewer than two classes. Label more images."
            )

        def whole(fitter: Fitter) -> Result:
            fitter.pool_features.read(snapshot, progress)
            fit = fitter.fit(snapshot, progress)
            refine = partial(self._refiner.current, snapshot, fit, progress, waits=not self._in_background)
            return job(Trained(snapshot, fitter.learner, fit, refine, partial(progress, Stage.TRAINING, 0, 0)))

        return self._attempt(snapshot, progress, whole)

    def _attempt(self, snapshot: Snapshot, progress: Progress, job: Callable[[Fitter], Result]) -> Result:
        settings = snapshot.settings
        wanted = settings.learner, settings.backbone, settings.device, settings.turn_repeats
        if wanted != self._made_for:
            self._refiner.stop()
            self._release()
            self.device.free_memory()
            self.device, self._made_for = Device.named(settings.device), wanted
            self._refiner = FineTuner(self.device)

        @torch.inference_mode()
        def run(work: Callable[[Fitter], Any] = job) -> Any:
            self._fitter = self._fitter or Fitter(snapshot, self.device, progress)
            return work(self._fitter)

        attempt: Callable[[], Result] = partial(self.device.attempt, run, self._release)
        try:
            return attempt()
        except CacheDamagedError:
            self._release()
            self.device.attempt(
                partial(run, lambda fitter: fitter.pool_features.read(snapshot, progress)), self._release
            )
            return attempt()

    def _release(self) -> None:
        self._refiner.release()
        self._fitter = None
