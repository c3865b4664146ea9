"""The window's job runner: jobs can be cancelled, the newest result wins, and an error always arrives."""

import os
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any

from PySide6.QtCore import QObject, Qt, QThread, QThreadPool, QTimer, Signal

from bal_desktop.gui.preloading import preload_torch
from bal_desktop.progress import Stage
from bal_desktop.study import Job

THREADS = 8
"""Jobs wait for disks as much as they compute, and a share that has gone must not hold up the others."""
AFTER_PAINT_MS = 30
"""Long enough for the next image to be painted, and much shorter than any answer takes."""


class _CancelledError(Exception):
    """Raised into a job at its next report of progress, to end it early."""


class _Run:
    """One run of a job. It is all that the two threads share."""

    def __init__(self, job: Job[Any]) -> None:
        self.job = job
        self.cancelled = False
        self.outcome: Future[Any] = Future()

    def cancel(self) -> None:
        """Have the job stop. If it has a result, now or later, that is released at once."""
        self.cancelled = True
        if self.job.release:
            self.outcome.add_done_callback(self._release)

    def _release(self, outcome: Future[Any]) -> None:
        if self.job.release and outcome.exception() is None:
            self.job.release(outcome.result())


class TrainingWorker(QThread):
    """The thread of everything that uses the model. It does one task after another."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def add(self, task: Callable[[], None]) -> None:
        """Queue a task, which must not raise."""
        self._tasks.put(task)
        if not self.isRunning():
            self.start()

    def finish(self) -> None:
        """Wait for the tasks that are queued, and end the thread."""
        if self.isRunning():
            self._tasks.put(None)
            self.wait()

    def run(self) -> None:
        """Do the tasks as they come."""
        for task in iter(self._tasks.get, None):
            task()


class JobRunner(QObject):
    """A `Runner` with threads. Callbacks come on the window's thread. Close it before it is destroyed.

    Jobs that use the model have one thread of their own. The others share `threads`.
    """

    callback_failed = Signal(object)
    """Carries the error of a callback that was given to `call_soon`."""

    _progressed = Signal(object, object, int, int)
    _ended = Signal(object)

    def __init__(self, parent: QObject, *, threads: int = THREADS) -> None:
        super().__init__(parent)
        self._runs: dict[Hashable, _Run] = {}
        self._closed = False
        self._pool = QThreadPool(self)
        self._pool.setMaxThreadCount(threads)
        self._training = TrainingWorker(self)
        self._callbacks: list[Callable[[], None]] = []
        self._soon = QTimer(self, singleShot=True, interval=AFTER_PAINT_MS)
        self._soon.timeout.connect(self._call_back)
        self._progressed.connect(self._deliver_progress, Qt.ConnectionType.QueuedConnection)
        self._ended.connect(self._deliver_end, Qt.ConnectionType.QueuedConnection)

    def submit(self, job: Job[Any]) -> None:
        """Run a job, and cancel any earlier one with its key."""
        if self._closed:
            return
        self.cancel(job.key)
        run = _Run(job)
        self._runs[job.key] = run
        if job.uses_model:
            self._training.add(partial(self._work, run))
        else:
            self._pool.start(partial(self._work, run))

    def cancel(self, key: Hashable) -> None:
        """Cancel the job with that key. It stops at its next report of progress, and nothing more is heard of it."""
        run = self._runs.pop(key, None)
        if run:
            run.cancel()

    def is_busy(self, key: Hashable) -> bool:
        """Return whether a job with that key has yet to end."""
        return key in self._runs

    def call_soon(self, callback: Callable[[], None]) -> None:
        """Call back once the window has had time to paint. Several such requests count as one."""
        if self._closed or callback in self._callbacks:
            return
        self._callbacks.append(callback)
        if not self._soon.isActive():
            self._soon.start()

    def close(self) -> None:
        """Cancel every job, and wait for the threads, as leaving while one runs would abort the program."""
        self._closed = True
        self._soon.stop()
        for key in list(self._runs):
            self.cancel(key)
        self._pool.waitForDone()
        self._training.finish()

    def _work(self, run: _Run) -> None:
        """Do a job's work. This and `_report` are all that runs on another thread."""
        if run.cancelled:
            return
        try:
            if run.job.uses_model:
                _prepare_torch()
            result = run.job.work(partial(self._report, run))
        except Exception as error:
            run.outcome.set_exception(error)
        else:
            run.outcome.set_result(result)
        self._ended.emit(run)

    def _report(self, run: _Run, stage: Stage, done: int, total: int) -> None:
        if run.cancelled:
            raise _CancelledError
        # Other jobs report without a total only so that they can be cancelled, and do so for every file.
        if total or run.job.uses_model:
            self._progressed.emit(run, stage, done, total)

    def _deliver_progress(self, run: _Run, stage: Stage, done: int, total: int) -> None:
        if not run.cancelled:
            run.job.progress(stage, done, total)

    def _deliver_end(self, run: _Run) -> None:
        if run.cancelled:
            return
        del self._runs[run.job.key]
        try:
            run.job.done(run.outcome.result())
        except Exception as error:
            run.job.failed(error)

    def _call_back(self) -> None:
        callbacks = self._callbacks
        self._callbacks = []
        for callback in callbacks:
            try:
                callback()
            except Exception as error:
                self.callback_failed.emit(error)


def _prepare_torch() -> None:
    """Load torch without stalling the window, and leave the window a core. The count is per thread."""
    preload_torch()
    import torch

    spare_cores = max(1, (os.cpu_count() or 1) - 1)
    torch.set_num_threads(min(torch.get_num_threads(), spare_cores))
