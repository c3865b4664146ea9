"""The plots at full size, the study in numbers, and the files that were skipped."""

from PySide6.QtCore import QStringListModel
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QListView, QWidget

from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import column, row, scrolling, text
from bal_desktop.gui.widgets.plots import Plots
from bal_desktop.reports.summary import Summary
from bal_desktop.text import wording


class ProgressPage(QWidget):
    def __init__(self, live: StudyModel) -> None:
        super().__init__()
        self._live, self._study = live, live.study
        self.plots = Plots(len(self._study.classes), large=True)
        self._names, self.values = text(look="quiet"), text()
        self._warnings = text(look="problem", wrap=True)
        self._skipped_title = text(look="heading")
        self.skipped = QStringListModel(self)
        self._skipped_list = QListView(uniformItemSizes=True)
        self._skipped_list.setModel(self.skipped)
        self._skipped_list.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self._skipped_list.setMaximumHeight(110)
        notes = text("Bands are 95% intervals. Accuracy is balanced: every class counts equally.", "quiet", wrap=True)
        numbers = column(text("Up to the last batch", "heading"), row(self._names, 12, self.values, None), None)
        below = row(numbers, column(self._skipped_title, self._skipped_list, None), spacing=24)
        below.setStretch(1, 1)
        layout = column(self.plots, notes, 8, below, self._warnings, margin=16)
        layout.setStretch(0, 1)
        self.setLayout(column(scrolling(layout)))
        for signal in (live.round_applied, live.scan_ended, live.revised):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self.plots.show_study(self._study)
            self._live.submit(self, lambda study, _: study.summary(whole_batches=True), self._show_summary)

    def _show_summary(self, summary: Summary) -> None:
        names, values = zip(*wording.count_lines(summary), strict=True)
        self._names.setText("\n".join(names))
        self.values.setText("\n".join(values))
        self._warnings.setText("\n".join(summary.warnings))
        self._warnings.setVisible(bool(summary.warnings))
        self._skipped_title.setText(f"Skipped files: {len(summary.skipped):,}" if summary.skipped else "")
        self.skipped.setStringList([f"{path}: {reason}" for path, reason in summary.skipped])
        self._skipped_list.setVisible(bool(summary.skipped))
