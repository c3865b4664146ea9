"""One of the reader's cases, opened to look at or to correct."""

from collections.abc import Mapping

from PySide6.QtCore import Signal

from bal_desktop.gui.desk.browsing_page import BrowsingPage
from bal_desktop.gui.desk.viewing import Viewing
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.study import FieldValue, OwnCase
from bal_desktop.text import desk

ADVICE = "Press a class’s key to change your answer."


class OpenedCase(BrowsingPage):
    """Saves a new class, or a changed field, at once as a correction."""

    closed = Signal()
    changed = Signal(object)
    """Carries the `OwnCase` on screen, as it is now."""

    def __init__(self, model: StudyModel, viewing: Viewing) -> None:
        super().__init__(model, viewing)
        self.cases: list[OwnCase] = []
        self._corrections = 0
        """How many were made since the case was opened. Only those can be undone here."""
        self.back = self.panel.add_command("All my answers", "Esc")
        self.back.clicked.connect(self.go_back)
        self.panel.fields.edited.connect(self._save_fields)

    def show_cases(self, cases: list[OwnCase], place: int | None) -> None:
        """Take a list to go through, and show the case at that place."""
        self.save_note()
        self.cases = cases
        self.turn_to(place)

    def answer_on(self, place: int) -> tuple[str | None, bool]:
        """Return the reader's last word on a case, and whether they have flagged it."""
        return self.cases[place].answer, self.cases[place].flagged

    def open_current(self) -> None:
        """Log that the case was opened, and show its note and its fields."""
        case = self.own
        assert case
        self._corrections = 0
        if case.answers:
            self._model.try_action(lambda: self._study.my_answers.note_opened(case))
        self.show_entries(case.note, self._study.fields_of(case.latest))

    def read_own_entry(self) -> None:
        """Take in a change, and pass it on to the grid."""
        super().read_own_entry()
        if self.own and self.place is not None:
            self.cases[self.place] = self.own
            self.changed.emit(self.own)

    def record(self, answer: str, fields: Mapping[str, FieldValue]) -> None:
        """Correct the case on screen, which stays there."""
        case = self.own
        assert case
        whole_case = self.presentation.is_whole_case
        if self._model.try_action(lambda: self._study.review.correct(case, answer, fields, whole_case=whole_case)):
            self._corrections += 1
        self._show_change()

    def undo(self) -> None:
        """Withdraw the last correction of the case on screen."""
        if self._corrections and self._model.try_action(lambda: self._study.review.undo(correction=True)):
            self._corrections -= 1
            self._show_change()

    def go_back(self) -> None:
        """Return to the grid."""
        if self.save_note():
            self.closed.emit()

    def show_state(self) -> None:
        """Show what the reader has said about the case, and whether it has just been changed."""
        super().show_state()
        self.panel.undo.setEnabled(self._corrections > 0)
        case = self.own
        self.answers.setText(desk.own_history(case, self._study.classes) if case else "")
        if case and case.answer and self._corrections:
            title = desk.diagnosis_title(case.answer, case.fields, self._study.classes)
            self.show_line(f"Saved as {title}. Backspace undoes the change.", stands_out=True)
        else:
            self.show_line(f"No. {case.number:,}  ·  {ADVICE}" if case else "")

    def _save_fields(self) -> None:
        case = self.own
        if case is None or case.answer is None:
            return
        if self.entered_fields() != self._study.fields_of(case.latest):
            self.record(case.answer, self.entered_fields())

    def _show_change(self) -> None:
        self.save_note()
        self.read_own_entry()
        if self.own:
            self.show_entries(self.own.note, self._study.fields_of(self.own.latest))
        self.show_state()
