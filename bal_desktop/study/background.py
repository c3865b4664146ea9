"""The door for a program that keeps the slow work on threads of its own, as the window does."""

from collections.abc import Callable

from bal_desktop.core.near_duplicates import TwinJob, Twins, twin_job
from bal_desktop.core.scanning import ScanJob
from bal_desktop.core.snapshot import RoundResult, Snapshot
from bal_desktop.core.state import State
from bal_desktop.images import ScanStep
from bal_desktop.reports.summary import Summary, summarise
from bal_desktop.scheduling.monitor import Watch
from bal_desktop.scheduling.queue import QuestionQueue


class Background:
    """Jobs and snapshots may go to any thread. These methods belong to the study's own."""

    def __init__(self, state: State, asking: QuestionQueue, watch: Watch) -> None:
        self._state, self._asking, self._watch = state, asking, watch

    def take_over(self, rescan: Callable[[], None]) -> None:
        """From now on the study neither assesses nor rescans by itself. It calls `rescan` when files have vanished."""
        self._watch.in_background = True
        self._state.request_scan = rescan

    def warm_up(self) -> None:
        """Work out what the first question needs, before the study is handed to a thread that must not wait."""
        _ = self._watch.recent().labels, self._state.snapshot().candidates, self._watch.condition()

    @property
    def assess_every(self) -> int:
        """How many answers may pass before the next assessment."""
        return self._watch.assess_every - 1

    def snapshot(self, *, keep_batch: bool = True) -> Snapshot:
        """For a round or an assessment. It leaves out the questions that a round may choose again."""
        return self._state.snapshot(without=[record.id for record in self._asking.replaceable(keep_batch=keep_batch)])

    def apply_round(self, result: RoundResult, *, keep_batch: bool = True) -> None:
        """With `keep_batch`, the batch on screen stays: if only its new images changed, the rest would be controls."""
        self._state.check_writable()
        self._state.rounds.add(result.round._asdict(), result.ranking, result.predictions, result.uncertainty)
        self._asking.choose_again(self._asking.replaceable(keep_batch=keep_batch))

    def apply_assessment(self, snapshot: Snapshot) -> None:
        """Take a snapshot whose `labels` another thread has computed."""
        self._watch.adopt(snapshot)

    def summary(self, *, fresh: bool = False) -> Summary:
        """Up to the last finished batch, so that it can be shown to the expert."""
        return summarise(self._state, self._state.snapshot() if fresh else self._watch.recent(), whole_batches=True)

    def scan_job(self) -> ScanJob:
        return ScanJob.of(self._state)

    def apply_scan(self, step: ScanStep) -> None:
        self._state.catalogue.update(step.found, step.gone)

    def twin_job(self) -> TwinJob | None:
        return twin_job(self._state.catalogue)

    def apply_twins(self, twins: Twins) -> None:
        self._state.catalogue.link_twins(*twins)
