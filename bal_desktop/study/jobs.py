"""Slow work, and the runners that do it. The window has a runner with threads, and these two have none."""

from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from bal_desktop.progress import Progress, silent

Result = TypeVar("Result")


@dataclass(frozen=True)
class Job(Generic[Result]):
    """Work that touches no open study, with what to do about its result on the study's own thread."""

    key: Hashable
    """A newer job with the same key cancels this one."""
    work: Callable[[Progress], Result]
    """It may run on any thread. To cancel it, the runner raises from the `Progress` that it was given."""
    done: Callable[[Result], object]
    failed: Callable[[Exception], object]
    """It gets the error of `work` or of `done`. A job that is not cancelled always ends in one of the two."""
    progress: Progress = silent
    uses_model: bool = False
    """Such jobs share the trainer, so they run one at a time, in order."""
    release: Callable[[Result], object] | None = None
    """It gets the result in place of `done` if the job was cancelled too late, to close what that holds open."""


class Runner(Protocol):
    """Whatever runs jobs. It is used on the study's thread, and calls back on that thread."""

    def submit(self, job: Job[Any]) -> None:
        """Run a job, and cancel any earlier one with its key."""

    def cancel(self, key: Hashable) -> None:
        """Cancel the job with that key, if there is one. Nothing more is heard of it."""

    def is_busy(self, key: Hashable) -> bool:
        """Return whether a job with that key has yet to end."""

    def call_soon(self, callback: Callable[[], None]) -> None:
        """Call back once the reader has what they are waiting for. Several such requests count as one."""


class DeferredRunner:
    """Keeps jobs until `run_pending`. A simulation calls that while its expert looks at an image."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Job[Any]] = {}
        self._callbacks: deque[Callable[[], None]] = deque()
        self._running = False

    def submit(self, job: Job[Any]) -> None:
        """Keep a job, in place of any earlier one with its key."""
        self.cancel(job.key)
        self._jobs[job.key] = job

    def cancel(self, key: Hashable) -> None:
        """Drop the job with that key, if there is one."""
        self._jobs.pop(key, None)

    def is_busy(self, key: Hashable) -> bool:
        """Return whether a job with that key is waiting."""
        return key in self._jobs

    def call_soon(self, callback: Callable[[], None]) -> None:
        """Keep a callback, to be called once the jobs have run."""
        if callback not in self._callbacks:
            self._callbacks.append(callback)

    def run_pending(self) -> None:
        """Run the jobs and the callbacks, and those that they add, until none is left."""
        if self._running:
            return
        self._running = True
        try:
            while self._jobs or self._callbacks:
                if self._jobs:
                    _run(self._jobs.pop(next(iter(self._jobs))))
                else:
                    self._callbacks.popleft()()
        finally:
            self._running = False


class InlineRunner(DeferredRunner):
    """Runs everything at once, on the caller's thread. A study has one until its loop is started."""

    def submit(self, job: Job[Any]) -> None:
        """Run a job now, or if one is running, straight after it."""
        super().submit(job)
        self.run_pending()

    def call_soon(self, callback: Callable[[], None]) -> None:
        """Call back now, or if a job is running, straight after it."""
        super().call_soon(callback)
        self.run_pending()


def _run(job: Job[Any]) -> None:
    try:
        job.done(job.work(job.progress))
    except Exception as error:
        job.failed(error)
