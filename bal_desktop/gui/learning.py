"""The worker: snapshots in, results out. It never touches the study or a widget."""

import os
import threading
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QObject, QThread, Signal

from bal_desktop.core.snapshot import Snapshot
from bal_desktop.gui.preloading import preload_torch
from bal_desktop.gui.workers import Interrupted
from bal_desktop.progress import Progress, Stage

if TYPE_CHECKING:
    from bal_desktop.training.trainer import Trainer

READ_SECONDS = 1.5
FIRST_ROUND_IMAGES = 200


class Errand(NamedTuple):
    """Other work for the model. The last two are called on the window's thread."""

    job: Callable[["Trainer", Progress], Any]
    done: Callable[[Any], object]
    failed: Callable[[Exception], object]


class Learning(QThread):
    device_found = Signal(str, str)
    """Its name, and why a GPU is not used."""
    progressed = Signal(object, int, int)
    idle = Signal()
    round_finished = Signal(object)
    failed = Signal(object)
    errand_ended = Signal(object, object)
    """What to call, and with what."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._trainer: Trainer | None = None
        self._wake = threading.Condition()
        self._snapshot: Snapshot | None = None
        self._errands: deque[Errand] = deque()
        self._round_wanted = self._reading = self._paused = self._stopping = False

    def submit(self, snapshot: Snapshot, *, retrain: bool) -> None:
        """Only the newest snapshot is kept, so a slow round never builds a backlog."""
        with self._wake:
            self._snapshot, self._reading = snapshot, True
            self._round_wanted |= retrain
            self._wake.notify()

    def add_errand(self, errand: Errand, snapshot: Snapshot) -> None:
        with self._wake:
            self._snapshot = self._snapshot or snapshot
            self._errands.append(errand)
            self._wake.notify()

    def set_paused(self, paused: bool) -> None:
        with self._wake:
            self._paused = paused
            self._wake.notify()

    def stop(self) -> None:
        with self._wake:
            self._stopping = True
            self._wake.notify()
        self.wait()

    def run(self) -> None:
        while snapshot := self._wait_for_work():
            try:
                # Errands need the whole pool read. Until it is, they wait, so that rounds go on.
                if self._errands and (self._paused or not self._reading):
                    self._run_errand()
                else:
                    self._learn(snapshot)
            except Interrupted:
                pass
            except Exception as error:
                self._drop_trainer()
                self._reading = self._round_wanted = False
                self.failed.emit(error)
        self._drop_trainer()

    def _drop_trainer(self) -> None:
        self._trainer = None

    def _wait_for_work(self) -> Snapshot | None:
        with self._wake:
            while not (self._stopping or self._has_work()):
                self.idle.emit()
                self._wake.wait()
            return None if self._stopping else self._snapshot

    def _has_work(self) -> bool:
        learning = (self._reading or self._round_wanted) and not self._paused
        return self._snapshot is not None and (learning or bool(self._errands))

    def _learn(self, snapshot: Snapshot) -> None:
        trainer = self._own_trainer()
        had_unread = trainer.count_features(snapshot, self._report)[1] > 0
        self.device_found.emit(trainer.device.name, trainer.device.reason)
        if had_unread:
            trainer.extract_features(snapshot, self._report, READ_SECONDS)
        snapshot = self._snapshot or snapshot
        read, unread = trainer.count_features(snapshot, self._report)
        with self._wake:
            self._round_wanted |= had_unread and not unread
            if snapshot is not self._snapshot:
                return
            self._reading = unread > 0
            if not self._round_wanted or (unread and read < FIRST_ROUND_IMAGES):
                return
            self._round_wanted = False
        try:
            self.round_finished.emit(trainer.run_round(snapshot, self._report))
        except Interrupted:
            self._round_wanted = True
        self.device_found.emit(trainer.device.name, trainer.device.reason)

    def _run_errand(self) -> None:
        errand = self._errands.popleft()
        try:
            self.errand_ended.emit(errand.done, errand.job(self._own_trainer(), self._report_errand))
        except Interrupted:
            raise
        except Exception as error:
            self.errand_ended.emit(errand.failed, error)

    def _own_trainer(self) -> "Trainer":
        if self._trainer is None:
            preload_torch()
            import torch

            from bal_desktop.training.trainer import Trainer

            torch.set_num_threads(max(1, min(torch.get_num_threads(), (os.cpu_count() or 1) - 1)))
            self._trainer = Trainer()
        return self._trainer

    def _report(self, stage: Stage, done: int, total: int) -> None:
        if self._paused:
            raise Interrupted
        self._report_errand(stage, done, total)

    def _report_errand(self, stage: Stage, done: int, total: int) -> None:
        if self._stopping:
            raise Interrupted
        if total or not self._reading:
            self.progressed.emit(stage, done, total)
