"""One job on its own thread."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QThread, Signal

from bal_desktop.progress import Progress, Stage


class Interrupted(Exception):
    """Raised into a job at its next report, to end it early."""


class Task(QThread):
    progressed = Signal(object, int, int)
    succeeded = Signal(object)
    failed = Signal(object)

    def __init__(self, job: Callable[[Progress], object], parent: QObject) -> None:
        super().__init__(parent)
        self._job = job

    def run(self) -> None:
        try:
            self.succeeded.emit(self._job(self._report))
        except Interrupted:
            pass
        except Exception as error:
            self.failed.emit(error)

    def stop(self) -> None:
        self.requestInterruption()
        self.wait()

    def _report(self, stage: Stage, done: int, total: int) -> None:
        if self.isInterruptionRequested():
            raise Interrupted
        if total:
            self.progressed.emit(stage, done, total)
