"""The summary at the end of a sitting."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent

from bal_desktop.gui.widgets.basics import button, centred, column, holding, row, text
from bal_desktop.gui.widgets.key_page import KeyPage
from bal_desktop.study import SittingSummary, Study
from bal_desktop.text import desk, wording

ABOUT_MISSES = (
    "You can see the controls that you missed, each with its confirmed diagnosis. They still count as misses, and you "
    "will not be asked them again."
)
NO_MISSES = "You have missed no control so far."


class ClosingPage(KeyPage):
    """Sums a sitting up. No button has the keyboard at first, as the reader's fingers may still be answering."""

    misses_asked = Signal()
    go_on_asked = Signal()
    undo_asked = Signal()
    break_asked = Signal()
    answers_asked = Signal()

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study = study
        self.title = text(look="title")
        self.totals = text(wrap=True)
        self._titles = text(look="quiet")
        self.counts = text()
        self.counts.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.controls = text(wrap=True)
        self.about_misses = text(look="quiet", wrap=True)
        self.misses = button("Study the controls I &missed", self.misses_asked.emit)
        self._studying = holding(column(self.about_misses, row(self.misses, None)))
        self.go_on = button("Go on &labelling", self.go_on_asked.emit)
        self.rest = button("Take a &break", self.break_asked.emit, "primary")
        answers = button("My &answers", self.answers_asked.emit)

        content = column(
            self.title,
            self.totals,
            row(self.counts, self._titles, None, spacing=12),
            self.controls,
            self._studying,
            8,
            row(self.rest, self.go_on, answers, None),
            spacing=10,
        )
        self.setLayout(centred(content, 560))

    def show_summary(self, summary: SittingSummary, *, reached_target: bool) -> None:
        """Show what the reader has just done."""
        study = self._study
        self.title.setText("You have reached your target" if reached_target else "Your sitting")
        self.totals.setText(desk.sitting_totals(summary))
        self.counts.setText("\n".join(f"{count:,}" for count in summary.by_answer.values()))
        self._titles.setText("\n".join(wording.answer_title(answer, study.classes) for answer in summary.by_answer))
        self.controls.setText(desk.controls_so_far(study.last_feedback(), has_references=study.has_references))
        self.about_misses.setText(ABOUT_MISSES)
        self.misses.setEnabled(True)
        self._studying.setVisible(study.has_references)

    def show_no_misses(self) -> None:
        """Say that there is nothing to study."""
        self.about_misses.setMinimumHeight(self.about_misses.height())  # The buttons below it stay where they are.
        self.about_misses.setText(NO_MISSES)
        self.setFocus()
        self.misses.setEnabled(False)

    def showEvent(self, event: QShowEvent) -> None:
        """Take the keyboard."""
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Go on labelling on Esc, and undo the last answer on Backspace."""
        if event.key() == Qt.Key.Key_Escape:
            self.go_on_asked.emit()
        elif event.key() == Qt.Key.Key_Backspace:
            self.undo_asked.emit()
