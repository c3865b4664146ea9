"""The loop's use of the model: extracting features and retraining."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from bal_desktop.core.pool import Pool
from bal_desktop.core.snapshot import RoundResult
from bal_desktop.core.state import State
from bal_desktop.progress import Progress, Stage
from bal_desktop.study.jobs import Job

if TYPE_CHECKING:
    from bal_desktop.study.loop import Loop
    from bal_desktop.training.trainer import Trainer

LEARN = "learn"
ANSWERS_A_ROUND = 5
"""Rounds go by the count of answers alone. Retraining only when a label changed would give the controls away."""
EXTRACT_SECONDS = 1.5
"""Features are extracted in slices of this length, so that rounds can come between them."""
FIRST_ROUND_IMAGES = 200


class LazyTrainer:
    """Makes the trainer on the first thread that needs it, as that loads torch and takes seconds."""

    def __init__(self) -> None:
        self._trainer: Trainer | None = None

    def get(self) -> "Trainer":
        """Return the trainer."""
        from bal_desktop.training.trainer import Trainer

        self._trainer = trainer = self._trainer or Trainer()
        return trainer

    def drop(self) -> None:
        """Let go of the trainer, with its features and its model."""
        self._trainer = None


class _Features(NamedTuple):
    """How far the features of one pool have come."""

    pool: Pool
    extracted: int
    lacking: int
    are_new: bool


class Learning:
    """Decides what the model does next. It has one job of its own under way at a time, so no backlog builds up."""

    def __init__(self, state: State, loop: "Loop", trainer: LazyTrainer, *, plot_rounds: bool) -> None:
        self._state = state
        self._loop = loop
        self._trainer = trainer
        self._plot_rounds = plot_rounds
        self.paused = False
        self.has_failed = False
        self._features: _Features | None = None
        self._pool = state.pool
        self._round_was_last = False
        summaries = state.rounds.summaries
        self._round_at: int = summaries[-1]["answers"] if summaries else 0
        self._stale = not summaries or self._round_at != state.log.count
        """Whether a round is due for another reason than the answers."""

    @property
    def is_extracting(self) -> bool:
        """Whether the pool lacks features that are on their way."""
        return not self._is_stopped() and not self._has_all_features()

    def step(self) -> None:
        """Start a round or a slice of extraction, if one is due."""
        if self._loop.runner.is_busy(LEARN) or self._loop.scanner.is_busy:
            return
        if not self._is_stopped() and self._can_train() and self._round_is_due():
            self._retrain()
        elif self.is_extracting:
            self._extract_features()
        else:
            self._loop.listener.model_idle()

    def set_paused(self, paused: bool) -> None:
        """Stop extracting and retraining at once, or go on."""
        self.paused = paused
        if paused and self._loop.runner.is_busy(LEARN):
            self.restart()
        self._loop.wake()

    def restart(self) -> None:
        """Drop the work under way and forget any failure, as the labels or the method have changed."""
        self._loop.runner.cancel(LEARN)
        self._features = None
        self._stale = True
        self.has_failed = False

    def _is_stopped(self) -> bool:
        cannot_run = self._state.settings.is_sent or self._loop.scanner.missing is not None
        return self.paused or self.has_failed or cannot_run

    def _has_all_features(self) -> bool:
        return self._features is not None and self._features.pool is self._state.pool and not self._features.lacking

    def _can_train(self) -> bool:
        if self._has_all_features():
            return True
        # While features are lacking, rounds take turns with them, as the newest labels need theirs too.
        if self._features is None or self._features.pool is not self._state.pool or self._round_was_last:
            return False
        return self._features.extracted >= FIRST_ROUND_IMAGES

    def _round_is_due(self) -> bool:
        since = abs(self._state.log.count - self._round_at)
        # This round is the last that can choose the next batch, and it knows all but one answer.
        if self._loop.queue.left_in_batch() <= 1:
            return self._stale or since > 0
        return self._plot_rounds and (self._stale or since >= ANSWERS_A_ROUND)

    def _extract_features(self) -> None:
        snapshot = self._state.snapshot()

        def extract(progress: Progress) -> _Features:
            trainer = self._trainer.get()
            _, lacked = trainer.count_features(snapshot, progress)
            if lacked:
                trainer.extract_features(snapshot, progress, EXTRACT_SECONDS)
            extracted, lacking = trainer.count_features(snapshot, progress)
            return _Features(snapshot.pool, extracted, lacking, are_new=lacked > 0)

        def note(features: _Features) -> None:
            if features.pool is not self._pool or (features.are_new and not features.lacking):
                self._stale = True
            self._pool = features.pool
            self._features = features

        self._round_was_last = False
        self._run(extract, note)

    def _retrain(self) -> None:
        snapshot = self._loop.queue.snapshot_for_round(keep_batch=True)

        def apply(result: RoundResult) -> None:
            self._loop.queue.apply_round(result, keep_batch=True)
            self._loop.listener.round_applied()

        self._round_at = self._state.log.count
        self._stale = False
        self._round_was_last = True
        self._run(lambda progress: self._trainer.get().run_round(snapshot, progress), apply)

    def _run(self, work: Callable[[Progress], Any], apply: Callable[[Any], None]) -> None:
        def work_and_device(progress: Progress) -> tuple[object, str, str]:
            result = work(progress)
            device = self._trainer.get().device
            return result, device.name, device.reason

        def done(outcome: tuple[object, str, str]) -> None:
            result, device_name, reason = outcome
            apply(result)
            self._loop.listener.device_found(device_name, reason)
            self._loop.wake()

        self._loop.runner.submit(Job(LEARN, work_and_device, done, self._fail, self._report, uses_model=True))

    def _report(self, stage: Stage, done: int, total: int) -> None:
        # A round between two slices has no count of its own, and would hide how far the features have come.
        if total or (self._features and not self._features.lacking):
            self._loop.listener.progressed(stage, done, total)

    def _fail(self, error: Exception) -> None:
        self.has_failed = True
        self._trainer.drop()
        self._loop.wake()
        self._loop.listener.failed(error)
