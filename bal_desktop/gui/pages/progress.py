"""The Progress page: the plots at full size, the study in numbers, and the files that were skipped."""

from PySide6.QtCore import QStringListModel
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QListView, QWidget

from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import column, row, scrolling, text
from bal_desktop.gui.widgets.plots import Plots
from bal_desktop.study import Summary
from bal_desktop.text import measures, wording

ABOUT_PLOTS = (
    "Bands are 95% intervals. Accuracy is balanced: every class counts equally. Agreement counts every case equally."
)


class ProgressPage(QWidget):
    """Shows how far the study has come, and keeps that up to date while it is in view."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self.plots = Plots(len(model.study.classes), large=True)
        self._names = text(look="quiet")
        self.values = text()
        self._share_names = text(look="quiet")
        self.shares = text()
        self._shares_basis = text(look="small", wrap=True)
        self._warnings = text(look="problem", wrap=True)
        self._skipped_title = text(look="heading")
        self.skipped = QStringListModel(self)
        self._skipped_list = QListView(uniformItemSizes=True)
        self._skipped_list.setModel(self.skipped)
        self._skipped_list.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self._skipped_list.setMaximumHeight(110)
        self._skipped_list.setVisible(False)

        counts = column(text("Up to the last batch", "heading"), row(self._names, 12, self.values, None), None)
        share_table = row(self._share_names, 12, self.shares, None)
        shares = column(text(measures.SHARES_TITLE, "heading"), share_table, self._shares_basis, None)
        skipped = column(self._skipped_title, self._skipped_list, None)
        below = row(counts, shares, skipped, spacing=24)
        below.setStretchFactor(skipped, 1)
        layout = column(self.plots, text(ABOUT_PLOTS, "quiet", wrap=True), 8, below, self._warnings, margin=16)
        layout.setStretchFactor(self.plots, 1)
        self.setLayout(column(scrolling(layout)))

        for signal in (model.round_applied, model.scan_ended, model.revised):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """Bring the page up to date."""
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self.plots.show_study(self._model.study)
            self._model.submit(self, lambda study, _: study.summary(whole_batches=True), self._show_summary)

    def _show_summary(self, summary: Summary) -> None:
        lines = wording.count_lines(summary)
        self._names.setText("\n".join(name for name, _ in lines))
        self.values.setText("\n".join(value for _, value in lines))
        shares = measures.share_lines(summary.class_shares, self._model.study.classes)
        self._share_names.setText("\n".join(name for name, _ in shares))
        self.shares.setText("\n".join(share for _, share in shares))
        self._shares_basis.setText(measures.shares_basis(summary.class_shares))
        self._warnings.setText("\n".join(summary.warnings))
        self._warnings.setVisible(bool(summary.warnings))
        self._skipped_title.setText(f"Skipped files: {len(summary.skipped):,}" if summary.skipped else "")
        self.skipped.setStringList([f"{file.path}: {file.reason}" for file in summary.skipped])
        self._skipped_list.setVisible(bool(summary.skipped))
