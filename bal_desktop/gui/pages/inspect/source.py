"""Keeping an inspection fresh: first what the answers say, then what the model says."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bal_desktop.gui.problems import explain
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.progress import Progress
from bal_desktop.reports.inspection import Inspection
from bal_desktop.study import Study

if TYPE_CHECKING:
    pass


class InspectionSource(QObject):
    changed = Signal()

    def __init__(self, live: StudyModel, page: QWidget) -> None:
        super().__init__(page)
        self._live, self._page = live, page
        self.seen: Inspection | None = None
        self.status = ""
        self._newest: Inspection | None = None
        self._unveiled: list[int] = []
        for signal in (live.scan_ended, live.revised):
            signal.connect(self.refresh)

    def refresh(self) -> None:
        if not self._page.isVisible():
            return
        self._newest = fresh = self._live.study.inspect()
        earlier = self.seen.model if self.seen else None

        def with_model(study: Study, progress: Progress) -> Inspection:
            return fresh.with_model(study.trainer, progress, earlier).prepared()

        def show_answers(_: object) -> None:
            # The scores of a moment ago stay until the new ones are there, if they still fit the pool.
            fits = earlier and len(earlier.bald_n) == len(fresh.snapshot.pool)
            self._show(fresh, replace(fresh, model=earlier) if fits else fresh, "The model is working out its scores…")
            if fresh is self._newest:
                self._live.submit(
                    self,
                    with_model,
                    show_model,
                    lambda error: self._show(fresh, fresh, explain(error)),
                    uses_model=True,
                )

        def show_model(seen: Inspection) -> None:
            self._show(fresh, seen, seen.model.decision.note() if seen.model else "")

        self._live.submit(self, lambda *_: fresh.prepared(), show_answers)

    def unveil(self, images: Sequence[int]) -> None:
        self._unveiled += images
        if self.seen and self._newest:
            self._show(self._newest, self.seen, self.status)

    def _show(self, origin: Inspection, seen: Inspection, status: str) -> None:
        if origin is self._newest:
            self.seen, self.status = seen.unblind(self._unveiled) if self._unveiled else seen, status
            self.changed.emit()
