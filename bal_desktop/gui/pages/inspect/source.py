"""Keeping an inspection fresh: first what the answers say, then what the model says."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bal_desktop.gui.problems import explain
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.progress import Progress
from bal_desktop.study import Inspection, Study


class InspectionSource(QObject):
    """Holds the newest inspection for a page, and inspects again when the study changes while the page is shown."""

    changed = Signal()

    def __init__(self, model: StudyModel, page: QWidget) -> None:
        super().__init__(page)
        self._model = model
        self._page = page
        self.inspection: Inspection | None = None
        self.status = ""
        """What the user should know about the scores."""
        self._is_complete = False
        model.scan_ended.connect(self.refresh)
        model.revised.connect(self.refresh)

    def refresh(self) -> None:
        """Inspect the study again, if the page is shown."""
        if self._page.isVisible():
            self._is_complete = False
            self._model.submit(self, lambda study, _: study.inspect(), self._show_answers)

    def unblind(self, images: Sequence[int]) -> None:
        """Show the classes of images whose unblinding has just been logged."""
        if self.inspection is not None:
            self._show(self.inspection.unblind(images), self.status)
        if not self._is_complete:
            self.refresh()  # The inspection that is under way began before, and would blind them again.

    def _show_answers(self, fresh: Inspection) -> None:
        earlier = self.inspection
        self._show(fresh.with_scores_of(earlier), "The model is working out its scores…")

        def score(study: Study, progress: Progress) -> Inspection:
            return study.inspect(with_model=True, earlier=earlier, progress=progress)

        self._model.submit(self, score, self._show_scores, partial(self._show_failure, fresh), uses_model=True)

    def _show_scores(self, scored: Inspection) -> None:
        assert scored.decision_rule
        self._is_complete = True
        self._show(scored, scored.decision_rule.note())

    def _show_failure(self, without_scores: Inspection, error: Exception) -> None:
        self._is_complete = True
        self._show(without_scores, explain(error))

    def _show(self, inspection: Inspection, status: str) -> None:
        self.inspection = inspection
        self.status = status
        self.changed.emit()
