"""Choosing a sitting or one of its batches, to look at it and to discard it."""

from collections.abc import Callable, Sequence
from datetime import datetime

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from bal_desktop.gui.pages.expert.timeline import TimelineChart
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, named, row, set_options
from bal_desktop.gui.widgets.confirmation import Confirmation
from bal_desktop.study import Sitting
from bal_desktop.text.wording import counted

WHAT_DISCARDING_DOES = (
    "Its answers will no longer count towards the labels, and their images can be asked again. "
    "Its controls still measure the reader.",
    "The answers stay in the log, and can be restored.",
)


class SittingsPanel(QWidget):
    """One reader's sittings, above the timeline of the chosen one."""

    discards_changed = Signal()

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self._review = model.study.review
        self._sittings: dict[int, Sitting] = {}
        self.sitting = named("Sitting", QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents))
        self.batch = named("Batch", QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents))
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
        title = f"Sitting {sitting.number}, {began.day} {began:%b %H:%M}, {counted(sitting.answers, 'answer')}"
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
            is_discarded = self._review.is_discarded(**self._chosen_part())
            part = "sitting" if batch is None else "batch"
            self.discard.setText(f"Restore this {part}" if is_discarded else f"Discard this {part}…")

    def _toggle_discard(self) -> None:
        part = self._chosen_part()
        ((unit, number),) = part.items()
        name = f"{unit} {number}"
        if self._review.is_discarded(**part):
            self._change(lambda: self._review.restore(**part), f"The answers of {name} count again.")
            return
        question = Confirmation(f"Discard {name}?", WHAT_DISCARDING_DOES, go_on="&Discard", stay="Keep", parent=self)
        outcome = f"The answers of {name} no longer count towards the labels. The same button restores them."
        question.ask(lambda: self._change(lambda: self._review.discard(**part), outcome))

    def _change(self, change: Callable[[], None], outcome: str) -> None:
        if self._model.try_action(change):
            self._model.notice.emit(outcome)
            self._show_timeline()  # The button says at once what another click would do.
            self.discards_changed.emit()
