"""An open study with the threads that work behind it. Only the window's thread touches the study itself."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Signal

from bal_desktop.core.near_duplicates import Twins
from bal_desktop.core.snapshot import RoundResult, Snapshot
from bal_desktop.errors import BalError
from bal_desktop.gui.learning import Errand, Learning
from bal_desktop.gui.workers import Task
from bal_desktop.images import ScanStep
from bal_desktop.progress import Progress, Stage
from bal_desktop.study import Study

if TYPE_CHECKING:
    from bal_desktop.training.trainer import Trainer

# By the count of answers alone. Retraining only when a label changed would give the controls away.
ANSWERS_A_ROUND = 5
QUICK_TO_ASSESS = 600

Result = TypeVar("Result")


class StudyModel(QObject):
    pool_changed = Signal()
    round_applied = Signal()
    scan_progressed = Signal(object, int, int)
    scan_ended = Signal()
    answered = Signal()
    assessed = Signal()
    revised = Signal()
    notice = Signal(str)
    problem = Signal(object)
    reshaped = Signal()
    _scanned = Signal(object, object)
    _finished = Signal(object, object)

    def __init__(self, study: Study, parent: QObject) -> None:
        super().__init__(parent)
        self.study = study
        self.scanning = self.model_failed = False
        self.learning = Learning(self)
        self._scan_again = self._changed = self._closed = False
        self._assessing = False
        self._assessed_at: int | None = None
        rounds = study.rounds()
        self._round_at = rounds[-1].answers if rounds else None
        self._scanned.connect(self._apply_scan)
        self.learning.round_finished.connect(self._apply_round)
        self.learning.failed.connect(self._learning_failed)
        self.learning.errand_ended.connect(self._deliver)
        self._finished.connect(self._deliver)
        study.background.take_over(self.rescan)

    def start(self) -> None:
        self.learning.start()
        self.rescan()

    def close(self) -> None:
        self._closed = True
        for task in self.findChildren(Task):
            task.stop()
        self.learning.stop()
        self.study.close()

    def attempt(self, action: Callable[[], object]) -> bool:
        """Whether it worked. If not, the user is told why."""
        # Signals that were already on their way still arrive after closing.
        if self._closed:
            return False
        try:
            action()
        except BalError as error:
            self.problem.emit(error)
            return False
        return True

    def revise(self, change: Callable[[], object]) -> bool:
        """Change the study's past or its reader. The model and the questions follow."""
        if not self.attempt(change):
            return False
        self._changed = True
        self.revised.emit()
        if not self.scanning:
            self.retrain_if_stale()
        return True

    def answers_changed(self) -> None:
        due = (
            self._assessed_at is None
            or abs(self.study.answers - self._assessed_at) >= self.study.background.assess_every
        )
        if due and not self._assessing:
            self._assess()
        self.answered.emit()
        if not self.scanning and self.study.answers // ANSWERS_A_ROUND != (self._round_at or 0) // ANSWERS_A_ROUND:
            self.retrain_if_stale()

    def retrain_if_stale(self) -> None:
        if not (self.model_failed or self._closed):
            self.learning.submit(
                self.study.background.snapshot(), retrain=self._changed or self._round_at != self.study.answers
            )
            self._round_at, self._changed = self.study.answers, False

    def try_again(self) -> None:
        self.model_failed, self._changed = False, True
        self.rescan()

    def rescan(self) -> None:
        if self.scanning:
            self._scan_again = True
            return
        job = self.study.background.scan_job()

        def scan(progress: Progress) -> None:
            for step in job.steps(progress):
                self._scanned.emit(step, applied := threading.Event())
                # One step at a time, or key presses would queue behind many.
                while not applied.wait(0.05):
                    progress(Stage.IDENTIFYING, 0, 0)

        self.scanning = True
        task = self._task(scan)
        task.progressed.connect(self.scan_progressed)
        task.succeeded.connect(self._find_twins)
        task.failed.connect(self._end_scan)
        task.start()

    def run(
        self,
        job: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """On a thread of its own. `done` is called on the window's."""
        task = self._task(lambda progress: self._finished.emit(done, job(progress)))
        task.failed.connect(failed or self.problem)
        task.start()

    def errand(
        self,
        job: Callable[["Trainer", Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """Likewise, but on the model's thread, between rounds."""
        self.learning.add_errand(Errand(job, done, failed or self.problem.emit), self.study.background.snapshot())

    def consult(self, job: Callable[[Study], Result], show: Callable[[Result], object]) -> None:
        """For what needs every answer assessed. A long study does it on a copy, on another thread."""

        def on_a_copy(progress: Progress) -> Result:
            with Study.open(self.study.path, read_only=True, rescan=False) as copy:
                return job(copy)

        if self.study.answers <= QUICK_TO_ASSESS:
            show(job(self.study))
        else:
            self.run(on_a_copy, show)

    def reshape(self, change: Callable[[], object]) -> None:
        """For a change that the pages were built around, such as to the classes. They are built again."""
        if self.attempt(change):
            self._closed = True  # Results that are still on their way were made for the study as it was.
            self.reshaped.emit()

    def _deliver(self, receiver: Callable[[object], object], result: object) -> None:
        if not self._closed:
            receiver(result)

    def _task(self, job: Callable[[Progress], object]) -> Task:
        task = Task(job, self)
        task.finished.connect(task.deleteLater)
        return task

    def _assess(self) -> None:
        """On a thread of its own, so that break advice works while learning is paused or has no weights."""
        snapshot = self.study.background.snapshot()
        self._assessing, self._assessed_at = True, self.study.answers

        def assess(progress: Progress) -> Snapshot:
            _ = snapshot.labels  # Computed here, and cached on the snapshot.
            return snapshot

        self.run(assess, self._apply_assessment)

    def _apply_assessment(self, snapshot: Snapshot) -> None:
        self._assessing = False
        if self.attempt(lambda: self.study.background.apply_assessment(snapshot)):
            self.assessed.emit()

    def _apply_scan(self, step: ScanStep, applied: threading.Event) -> None:
        applied.set()
        if (step.found or step.gone) and self.attempt(lambda: self.study.background.apply_scan(step)):
            self._changed = True
            self.pool_changed.emit()

    def _find_twins(self) -> None:
        if self._closed or (job := self.study.background.twin_job()) is None:
            self._end_scan(None)
            return

        def apply(twins: Twins) -> None:
            self.attempt(lambda: self.study.background.apply_twins(twins))
            self._end_scan(None)

        self.run(lambda _: job.run(), apply, self._end_scan)

    def _end_scan(self, error: Exception | None) -> None:
        self.scanning = False
        if self._closed:
            return
        if self._scan_again:
            self._scan_again = False
            self.rescan()
            return
        if error:
            self.problem.emit(error)
        else:
            self.retrain_if_stale()
        self.scan_ended.emit()

    def _apply_round(self, result: RoundResult) -> None:
        if self.attempt(lambda: self.study.background.apply_round(result)):
            self.round_applied.emit()

    def _learning_failed(self, error: Exception) -> None:
        self.model_failed = True
        self.problem.emit(error)
