"""An open study for the window: its loop runs on a job runner, and what the loop tells becomes signals."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QSignalBlocker, Signal

from bal_desktop.errors import BalError, ImagesMissingError, StorageError
from bal_desktop.gui.workers import JobRunner
from bal_desktop.progress import Progress, Stage
from bal_desktop.study import Listener, Study

Result = TypeVar("Result")

WAIT_FOR_EXPORT = "An export is still being written. Make this change once it is saved."


class StudyModel(QObject):
    """What the pages of an open study share. It decides nothing."""

    # `Listener` says what these mean.
    progressed = Signal(object, int, int)
    pool_changed = Signal()
    scan_ended = Signal()
    revised = Signal()
    assessed = Signal()
    planned = Signal()
    round_applied = Signal()
    device_found = Signal(str, str)
    model_idle = Signal()

    flags_changed = Signal()
    """The reader has set or cleared a flag."""
    loop_failed = Signal()
    """One of the loop's jobs has failed, or has found no image folder. `problem` follows with the reason."""
    problem = Signal(object)
    """Carries an exception to explain to the user."""
    notice = Signal(str)
    """Carries a sentence for the banner."""
    saving_works = Signal(str)
    """Something was saved after an action had failed to be. Carries the message of that failure."""
    exports_ended = Signal()
    """The last of the exports that were under way has been written, or has failed."""
    reload_needed = Signal()
    """The pages were built around something that has changed, such as the classes."""
    slow_change_asked = Signal(object)
    """Carries the argument of `change_slowly`."""

    def __init__(self, study: Study, parent: QObject) -> None:
        super().__init__(parent)
        self.study = study
        self.is_open = True
        """Timers and events that were on their way still reach the pages after closing, and must then do nothing."""
        self._failed_save = ""
        self._exports: set[Hashable] = set()
        self._runner = JobRunner(self)
        self._runner.callback_failed.connect(self.problem)

    def start(self) -> None:
        """Start the study's loop."""
        self.study.loop.start(self._runner, _SignalListener(self))

    def close(self) -> None:
        """Stop every job, and close the study."""
        self.is_open = False
        self._runner.close()
        self.study.close()

    def try_action(self, action: Callable[[], object]) -> bool:
        """Do something to the study, and return whether it worked. If not, the user is told why."""
        if not self.is_open:
            return False
        before = self.study.loop.commits
        try:
            action()
        except BalError as error:
            if isinstance(error, StorageError):
                self._failed_save = error.message
            self.problem.emit(error)
            return False
        # An action that had nothing to write proves nothing about the disk.
        if self._failed_save and self.study.loop.commits != before:
            self.saving_works.emit(self._failed_save)
            self._failed_save = ""
        return True

    def apply_and_reload(self, change: Callable[[], object]) -> None:
        """Make a change that the pages were built around. If it works, they are closed at once and built again."""

        def change_without_signals() -> None:
            # The old pages could not draw the new classes.
            with QSignalBlocker(self):
                change()

        if self.is_exporting:
            self.notice.emit(WAIT_FOR_EXPORT)
        elif self.try_action(change_without_signals):
            self.reload_needed.emit()

    def change_slowly(self, change: Callable[[Study, Progress], str]) -> None:
        """Have the window close the study, make a change on another thread, and show what that returns."""
        if self.is_exporting:
            self.notice.emit(WAIT_FOR_EXPORT)
        else:
            self.slow_change_asked.emit(change)

    def submit(
        self,
        key: Hashable,
        work: Callable[[Study, Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[Exception], object] | None = None,
        *,
        uses_model: bool = False,
        rescan: bool = False,
    ) -> None:
        """Do slow work on a copy of the study, as `Study.submit` does. By default a failure goes to the banner."""
        if self.is_open:
            self.study.submit(
                key,
                work,
                done=partial(self._end_job, done),
                failed=partial(self._end_job, failed or self.problem.emit),
                uses_model=uses_model,
                rescan=rescan,
            )

    def export(self, write: Callable[[Study, Progress], str], *, uses_model: bool = False, rescan: bool = True) -> None:
        """Write a file on another thread, and show what `write` returns. Until then, closing asks first."""
        key = object()  # So that no export cancels another.
        self._exports.add(key)

        def end(tell: Callable[[Any], object], outcome: object) -> None:
            self._exports.discard(key)
            tell(outcome)
            if not self._exports:
                self.exports_ended.emit()

        done = partial(end, self.notice.emit)
        self.submit(key, write, done, partial(end, self.problem.emit), uses_model=uses_model, rescan=rescan)

    @property
    def is_exporting(self) -> bool:
        """Whether an export is being written, or waits for its turn."""
        return bool(self._exports)

    def stop_exports(self) -> None:
        """Cancel the exports that are under way."""
        while self._exports:
            self.study.cancel(self._exports.pop())

    def _end_job(self, callback: Callable[[Any], object], outcome: object) -> None:
        # The job's progress stays on screen until the loop says again what the model is doing.
        self.study.loop.wake()
        callback(outcome)


class _SignalListener(Listener):
    """Passes the loop's news on as a model's signals."""

    def __init__(self, model: StudyModel) -> None:
        self._model = model

    def progressed(self, stage: Stage, done: int, total: int) -> None:
        self._model.progressed.emit(stage, done, total)

    def pool_changed(self) -> None:
        self._model.pool_changed.emit()

    def scan_ended(self) -> None:
        self._model.scan_ended.emit()

    def images_missing(self, error: ImagesMissingError) -> None:
        self.failed(error)

    def revised(self) -> None:
        self._model.revised.emit()

    def assessed(self) -> None:
        self._model.assessed.emit()

    def planned(self) -> None:
        self._model.planned.emit()

    def round_applied(self) -> None:
        self._model.round_applied.emit()

    def device_found(self, name: str, reason: str) -> None:
        self._model.device_found.emit(name, reason)

    def model_idle(self) -> None:
        self._model.model_idle.emit()

    def failed(self, error: Exception) -> None:
        self._model.loop_failed.emit()
        self._model.problem.emit(error)
