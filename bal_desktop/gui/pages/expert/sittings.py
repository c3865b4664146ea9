"""Choosing a sitting or one of its batches, to look at it and to discard it."""

from collections.abc import Sequence
from datetime import datetime

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from bal_desktop.gui.pages.expert.timeline import TimelineChart
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, row, set_options
from bal_desktop.study import Sitting

DISCARDED = "no longer count towards the labels, though its controls still measure you. The same button restores them"


class SittingsPanel(QWidget):
    """One reader's sittings, above the timeline of the chosen one."""

    discards_changed = Signal()

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self._review = model.study.review
        self._sittings: dict[int, Sitting] = {}
        self.sitting = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.batch = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.discard = button("Discard", self._toggle_discard)
        self.timeline = TimelineChart()
        self.setLayout(column(row(self.sitting, self.batch, self.discard, None), self.timeline))
        self.sitting.currentIndexChanged.connect(self._list_batches)
        self.batch.currentIndexChanged.connect(self._show_timeline)
        self._list_batches()

    def show_sittings(self, sittings: Sequence[Sitting], *, keep_choice: bool) -> None:
        """List these sittings. Unless the choice is kept, the whole of the last one is shown."""
        self._sittings = {sitting.number: sitting for sitting in sittings}
        set_options(self.sitting, {sitting.number: self._sitting_title(sitting) for sitting in sittings})
        if not keep_choice:
            self.sitting.setCurrentIndex(len(sittings) - 1)
            self.batch.setCurrentIndex(0)
        self._list_batches()

    def _sitting_title(self, sitting: Sitting) -> str:
        began = datetime.fromisoformat(sitting.began)
        title = f"Sitting {sitting.number}, {began.day} {began:%b %H:%M}, {sitting.answers:,} answers"
        return f"{title} (discarded)" if self._review.is_discarded(sitting=sitting.number) else title

    def _batch_title(self, batch: int) -> str:
        return f"Batch {batch} (discarded)" if self._review.is_discarded(batch=batch) else f"Batch {batch}"

    def _chosen_sitting(self) -> Sitting | None:
        return self._sittings.get(self.sitting.currentData())

    def _chosen_part(self) -> dict[str, int]:
        """Return the batch, or else the sitting, as the keyword that the review's methods take."""
        if self.batch.currentData() is None:
            return {"sitting": self.sitting.currentData()}
        return {"batch": self.batch.currentData()}

    def _list_batches(self) -> None:
        sitting = self._chosen_sitting()
        batches = sitting.batches if sitting else []
        titles = {batch: self._batch_title(batch) for batch in batches}
        set_options(self.batch, {None: "The whole sitting", **titles})
        for part in (self.sitting, self.batch, self.discard):
            part.setVisible(sitting is not None)
        self._show_timeline()

    def _show_timeline(self) -> None:
        sitting = self._chosen_sitting()
        batch = self.batch.currentData()
        self.timeline.show_sitting(sitting, batch)
        if sitting is not None:
            verb = "Restore" if self._review.is_discarded(**self._chosen_part()) else "Discard"
            part = "sitting" if batch is None else "batch"
            self.discard.setText(f"{verb} this {part}")

    def _toggle_discard(self) -> None:
        part = self._chosen_part()
        restores = self._review.is_discarded(**part)
        change = self._review.restore if restores else self._review.discard
        if self._model.try_action(lambda: change(**part)):
            ((unit, number),) = part.items()
            outcome = "count again" if restores else DISCARDED
            self._model.notice.emit(f"The answers of {unit} {number} {outcome}.")
            self._show_timeline()  # The button says at once what another click would do.
            self.discards_changed.emit()
