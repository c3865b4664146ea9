"""An open study for the window: its loop runs on the window's job runner, and what it tells becomes signals."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from PySide6.QtCore import QObject, QSignalBlocker, Signal

from bal_desktop.errors import BalError, ImagesMissingError
from bal_desktop.gui.workers import JobRunner
from bal_desktop.progress import Progress, Stage
from bal_desktop.study import Listener, Study

Result = TypeVar("Result")


class StudyModel(QObject):
    """What the pages share. It decides nothing: `Listener` says what most of its signals mean."""

    progressed = Signal(object, int, int)
    pool_changed = Signal()
    scan_ended = Signal()
    revised = Signal()
    assessed = Signal()
    round_applied = Signal()
    device_found = Signal(str, str)
    model_idle = Signal()
    problem = Signal(object)
    """With an exception to explain to the user."""
    notice = Signal(str)
    reload_needed = Signal()
    """The pages were built around something that has changed, such as the classes."""

    def __init__(self, study: Study, parent: QObject) -> None:
        super().__init__(parent)
        self.study = study
        self._runner = JobRunner(self)
        self._closed = False

    def start(self) -> None:
        """Start the study's loop."""
        self.study.loop.start(self._runner, _SignalListener(self))

    def close(self) -> None:
        """Stop every job, and close the study."""
        self._closed = True
        self._runner.close()
        self.study.close()

    def try_action(self, action: Callable[[], object]) -> bool:
        """Do something to the study, and return whether it worked. If not, the user is told why."""
        # Timers and signals that were already on their way still arrive after closing.
        if self._closed:
            return False
        try:
            action()
        except BalError as error:
            self.problem.emit(error)
            return False
        return True

    def apply_and_reload(self, change: Callable[[], object]) -> None:
        """Make a change that the pages were built around, and have them built again."""

        def unheard() -> None:
            with QSignalBlocker(self):
                change()

        if self.try_action(unheard):
            self._closed = True
            self.reload_needed.emit()
            self.blockSignals(True)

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
        if not self._closed:
            self.study.submit(key, work, done, failed or self.problem.emit, uses_model=uses_model, rescan=rescan)


class _SignalListener(Listener):
    def __init__(self, model: StudyModel) -> None:
        self._model = model

    def progressed(self, stage: Stage, done: int, total: int) -> None:
        self._model.progressed.emit(stage, done, total)

    def pool_changed(self) -> None:
        self._model.pool_changed.emit()

    def scan_ended(self) -> None:
        self._model.scan_ended.emit()

    def images_missing(self, error: ImagesMissingError) -> None:
        self._model.problem.emit(error)

    def revised(self) -> None:
        self._model.revised.emit()

    def assessed(self) -> None:
        self._model.assessed.emit()

    def round_applied(self) -> None:
        self._model.round_applied.emit()

    def device_found(self, name: str, reason: str) -> None:
        self._model.device_found.emit(name, reason)

    def model_idle(self) -> None:
        self._model.model_idle.emit()

    def failed(self, error: Exception) -> None:
        self._model.problem.emit(error)
