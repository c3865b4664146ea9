"""An open study with the threads that work behind it. Only the window's thread touches the study itself."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from bal_desktop.errors import BalError
from bal_desktop.gui.learning import Learning
from bal_desktop.gui.task import Task
from bal_desktop.images import ScanStep
from bal_desktop.progress import Progress
from bal_desktop.study import Study
from bal_desktop.study.snapshot import RoundResult, Snapshot
from bal_desktop.study.wording import MIX_NOTE

if TYPE_CHECKING:
    from bal_desktop.study.trainer import Trainer

# By the count of answers alone. Retraining only when a label changed would give the controls away.
ANSWERS_A_ROUND = 5
ANSWERS_AN_ASSESSMENT = 2


class LiveStudy(QObject):
    pool_changed = Signal()
    round_applied = Signal()
    scan_progressed = Signal(object, int, int)
    scan_ended = Signal()
    assessed = Signal()
    revised = Signal()
    notice = Signal(str)
    problem = Signal(object)
    _scanned = Signal(object)

    def __init__(self, study: Study, parent: QObject) -> None:
        super().__init__(parent)
        self.study = study
        self.scanning = self.model_failed = False
        self.learning = Learning(self)
        self._scan_again = self._changed = self._closed = False
        self._assessing, self._assessed_at = False, -1
        rounds = study.rounds()
        self._round_at = rounds[-1].answers if rounds else None
        self._scanned.connect(self._apply_scan)
        self.learning.round_finished.connect(self._apply_round)
        self.learning.failed.connect(self._learning_failed)
        self.learning.errand_done.connect(self.notice)
        self.learning.errand_failed.connect(self.problem)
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
        if not self._assessing and self.study.answers // ANSWERS_AN_ASSESSMENT != self._assessed_at:
            self._assess()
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
                self._scanned.emit(step)

        self.scanning = True
        task = self._task(scan)
        task.progressed.connect(self.scan_progressed)
        task.succeeded.connect(self._end_scan)
        task.failed.connect(self._end_scan)
        task.start()

    def export(self, write: Callable[..., None], file: Path) -> None:
        """`write` is one of Study's export methods. The file dialog has already asked about overwriting."""

        def job(progress: Progress) -> str:
            with Study.open(self.study.path, read_only=True, rescan=False) as copy:
                write(copy, file, overwrite=True, progress=progress)
                return " ".join([f"Saved {file}.", *copy.summary().warnings])

        task = self._task(job)
        task.succeeded.connect(self._tell)
        task.failed.connect(self.problem)
        task.start()

    def predict(self, folder: Path, file: Path) -> None:
        def errand(trainer: "Trainer", progress: Progress) -> str:
            with Study.open(self.study.path, read_only=True, rescan=False) as copy:
                copy.trainer = trainer
                images, skipped = copy.predict(folder, file, overwrite=True, progress=progress)
            left_out = f" Skipped {len(skipped):,}, such as {skipped[0].path}: {skipped[0].reason}." if skipped else ""
            return f"Saved predictions for {images:,} images to {file}. {MIX_NOTE}{left_out}"

        self.learning.submit(self.study.background.snapshot(), retrain=False)
        self.learning.add_errand(errand)

    def _task(self, job: Callable[[Progress], object]) -> Task:
        task = Task(job, self)
        task.finished.connect(task.deleteLater)
        return task

    def _assess(self) -> None:
        """On a thread of its own, so that break advice works while learning is paused or has no weights."""
        snapshot = self.study.background.snapshot()
        self._assessing, self._assessed_at = True, self.study.answers // ANSWERS_AN_ASSESSMENT

        def assess(progress: Progress) -> Snapshot:
            _ = snapshot.labels  # Computed here, and cached on the snapshot.
            return snapshot

        task = self._task(assess)
        task.succeeded.connect(self._apply_assessment)
        task.failed.connect(self.problem)
        task.start()

    def _apply_assessment(self, snapshot: Snapshot) -> None:
        self._assessing = False
        if self.attempt(lambda: self.study.background.apply_assessment(snapshot)):
            self.assessed.emit()

    def _tell(self, text: str) -> None:
        # Qt will not connect a task's untyped signal straight to `notice`.
        self.notice.emit(text)

    def _apply_scan(self, step: ScanStep) -> None:
        if (step.found or step.gone) and self.attempt(lambda: self.study.background.apply_scan(step)):
            self._changed = True
            self.pool_changed.emit()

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
