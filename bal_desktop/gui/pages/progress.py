"""The Progress page: the study in four numbers, the plots at full size, the labels, and the files that were skipped."""

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QLabel, QLayout, QListView, QWidget

from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.bars import Bar, Bars
from bal_desktop.gui.widgets.basics import column, holding, row, scrolling, text
from bal_desktop.gui.widgets.plots import Plots
from bal_desktop.study import Summary
from bal_desktop.text import measures, plain

TALLEST_PLOTS = 560
ABOUT_PLOTS = "A shaded band, or a range in brackets, holds the true figure 19 times in 20. It narrows as you label."
ABOUT_LABELS = "A clear label would hardly change if you were asked again. That does not make it correct."
NO_LABELS = "They appear when the first batch is finished."
LABELS_TITLE = "The labels so far"
SHARES_TITLE = "How common each class is"


class ProgressPage(QWidget):
    """Shows how far the study has come, up to the last finished batch, and keeps up with it while in view."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self.answers = text("–", "title")
        self.answered = text("–", "title")
        self.images = text("–", "title")
        self.references = text("–", "title")
        self.plots = Plots(len(model.study.classes), large=True)
        self.plots.setMaximumHeight(TALLEST_PLOTS)
        self.labels = Bars(LABELS_TITLE)
        self._labels_basis = text(look="quiet", wrap=True)
        self.shares = Bars(SHARES_TITLE)
        self._shares_basis = text(look="quiet", wrap=True)
        self._warnings = text(look="problem", wrap=True)
        self._warnings.hide()
        self._skipped_title = text(look="heading")
        self.skipped = QStringListModel(self)
        self._skipped_part = holding(column(self._skipped_title, self._list_of_skipped(), spacing=4))
        self._skipped_part.hide()
        area = scrolling(self._arrange())
        area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # So that the arrows scroll it.
        self.setLayout(column(area))

        for signal in (model.round_applied, model.scan_ended, model.revised):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """Bring the page up to date."""
        self._refresh()

    def _list_of_skipped(self) -> QListView:
        view = QListView(uniformItemSizes=True)
        view.setAccessibleName("Skipped files")
        view.setModel(self.skipped)
        view.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        view.setFixedHeight(110)
        return view

    def _arrange(self) -> QLayout:
        numbers = _equal_row(
            _card(self.answers, "Answers in finished batches"),
            _card(self.answered, "Images answered"),
            _card(self.images, "Images in the study"),
            _card(self.references, "With a confirmed diagnosis"),
            spacing=10,
        )
        below = _equal_row(
            holding(column(text(LABELS_TITLE, "heading"), self._labels_basis, self.labels, None, spacing=4)),
            holding(column(text(SHARES_TITLE, "heading"), self._shares_basis, self.shares, None, spacing=4)),
            spacing=40,
        )
        about = text(ABOUT_PLOTS, "small", wrap=True)
        layout = column(
            numbers, self._warnings, self.plots, below, about, self._skipped_part, None, spacing=12, margin=16
        )
        layout.setStretchFactor(self.plots, 100)
        return layout

    def _refresh(self) -> None:
        if self.isVisible():
            self.plots.show_study(self._model.study)
            self._model.submit(self, lambda study, _: study.summary(whole_batches=True), self._show_summary)

    def _show_summary(self, summary: Summary) -> None:
        self.answers.setText(f"{summary.answers:,}")
        self.answered.setText(f"{sum(summary.statuses.values()):,}")
        self.images.setText(f"{summary.images:,}")
        self.references.setText(f"{summary.references:,}")
        self._show_labels(summary)
        self._show_shares(summary)
        self._warnings.setText("\n".join(summary.warnings))
        self._warnings.setVisible(bool(summary.warnings))
        self._skipped_title.setText(f"Skipped files: {len(summary.skipped):,}")
        self.skipped.setStringList([f"{file.path}: {file.reason}" for file in summary.skipped])
        self._skipped_part.setVisible(bool(summary.skipped))

    def _show_labels(self, summary: Summary) -> None:
        counts = plain.label_counts(summary)
        total = sum(count for _, count in counts)
        self.labels.show_bars([Bar(title, count / total, f"{count:,}") for title, count in counts])
        self._labels_basis.setText(ABOUT_LABELS if counts else NO_LABELS)

    def _show_shares(self, summary: Summary) -> None:
        shares = summary.class_shares
        lines = zip(measures.share_lines(shares, self._model.study.classes), shares.values(), strict=True)
        self.shares.show_bars([Bar(title, share.value, figure) for (title, figure), share in lines])
        self._shares_basis.setText(plain.shares_basis(shares))


def _card(number: QLabel, title: str) -> QFrame:
    card = QFrame()
    card.setObjectName("card")
    layout = column(number, text(title, "quiet", wrap=True), None, spacing=0)
    layout.setContentsMargins(14, 4, 14, 6)
    card.setLayout(layout)
    return card


def _equal_row(*parts: QWidget, spacing: int) -> QLayout:
    layout = row(*parts, spacing=spacing)
    for part in parts:
        layout.setStretchFactor(part, 1)
    return layout
