"""The frame of every page on which a case is answered."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from bal_desktop.gui import keys
from bal_desktop.gui.desk.answer_buttons import AnswerButtons
from bal_desktop.gui.desk.case_page import NARROWEST_SIDE, PANEL_WIDTH, CasePage
from bal_desktop.gui.desk.field_panel import FieldPanel
from bal_desktop.gui.desk.key_button import GAP, WIDTH, KeyButton
from bal_desktop.gui.desk.other_diagnosis import OtherDiagnosisDialog
from bal_desktop.gui.desk.viewing import Viewing
from bal_desktop.gui.input_time import input_clock
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import column, row, scrolling, text
from bal_desktop.study import FLAG_KEY, MAX_TEXT, NOTE_KEY, OTHER_DIAGNOSIS, FieldValue, NoClass, Settings, are_lesions

THEN_THE_CLASS = "Last, the diagnosis. It saves the answer."
SAVE_NOTE_MS = 800
ONE_COLUMN_UP_TO = 14
"""More classes than this stand in two columns, where that leaves the image its share."""
TWO_COLUMN_WIDTH = 450


class AnswerPanel(QWidget):
    """The fields and the answers, above the flag, the note and a row of buttons that stay in view."""

    command_pressed = Signal()
    """A button of the last row is about to be clicked."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.setFixedWidth(PANEL_WIDTH)
        self.buttons = AnswerButtons(settings)
        self.fields = FieldPanel(settings)
        self.flag = KeyButton(FLAG_KEY, "Flag for follow-up")
        self.note = QLineEdit(placeholderText=f"Note on this case ({NOTE_KEY})", maxLength=MAX_TEXT)
        self.note.setAccessibleName("Note on this case")
        self.note.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.commands = row(spacing=GAP)
        self.undo = self.add_command("Undo", "Backspace")

        # The fields stand first, as the class's key saves them and goes on.
        then = text(THEN_THE_CLASS, "small")
        answers = column(self.fields, then, self.buttons, None, spacing=3, margin=6)
        if not self.fields.editors:
            self.fields.hide()
            then.hide()
        always_in_view = column(self.flag, self.note, self.commands, spacing=GAP, margin=6)
        self.area = scrolling(answers)
        self.setLayout(column(self.area, always_in_view, spacing=0))

    def add_command(self, title: str, key: str) -> QPushButton:
        """Add a button to the last row."""
        command = QPushButton(title)
        command.setToolTip(f"{title} ({key})")
        command.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        command.pressed.connect(self.command_pressed)
        self.commands.addWidget(command)
        return command

    def show_state(self, given: str | None, *, flagged: bool, enabled: bool) -> None:
        """Show a case's answer and flag. Without a case, the panel is not `enabled`."""
        self.buttons.show_state(given, enabled=enabled)
        self.flag.setChecked(flagged)
        for part in (self.fields, self.flag, self.note):
            part.setEnabled(enabled)


class AnswerPage(CasePage):
    """Puts the answer panel beside a case, and turns keys and clicks into calls of a page's own methods."""

    def __init__(self, model: StudyModel, viewing: Viewing) -> None:
        super().__init__(model, viewing)
        self.panel = AnswerPanel(self._study.settings)
        self.columns.addWidget(self.panel)
        self._other_diagnosis = ""
        """The one that the case's answer names, if any."""
        self._save_note_soon = QTimer(self, singleShot=True, interval=SAVE_NOTE_MS)

        self.panel.buttons.answered.connect(self.answer)
        self.panel.command_pressed.connect(self.finish_typing)
        self.panel.flag.clicked.connect(self.toggle_flag)
        self.panel.undo.clicked.connect(self.undo)
        self.panel.note.editingFinished.connect(self.save_note)
        self.panel.note.textEdited.connect(lambda: self._save_note_soon.start())
        self._save_note_soon.timeout.connect(self.save_note)

    # What a page overrides

    def record(self, answer: str, fields: Mapping[str, FieldValue]) -> None:
        """Save an answer on the case on screen."""
        raise NotImplementedError

    def write_note(self, note: str) -> None:
        """Save the note of the case on screen. A failure is raised."""
        raise NotImplementedError

    def toggle_flag(self) -> None:
        """Flag the case on screen, or clear its flag."""
        raise NotImplementedError

    def undo(self) -> None:
        """Withdraw what was last saved here."""
        raise NotImplementedError

    def show_state(self) -> None:
        """Bring the buttons and the lines around the image up to date."""
        raise NotImplementedError

    # Answering

    def case_was_seen(self) -> bool:
        """Return whether the case was on screen when the reader pressed the key that is being handled."""
        shown_at = self.viewer.shown_at
        return shown_at is not None and not input_clock.came_before(shown_at)

    def may_answer(self, answer: str) -> bool:
        """Return whether the reader has seen enough to give that answer."""
        return self.case_was_seen() and bool(self.viewer.picture.levels)

    def answer(self, answer: str) -> None:
        """Record an answer with the fields as they are set. For "other", ask first which diagnosis it is."""
        classes = self._study.classes
        if self.may_answer(answer) and self.save_note():
            if answer == NoClass.OTHER and answer not in classes and are_lesions(classes):
                dialog = OtherDiagnosisDialog(classes, self._other_diagnosis, self)
                dialog.chosen.connect(partial(self._record_diagnosis, self.presentation.views))
                dialog.open()
            else:
                self.record(answer, self.panel.fields.values)
                return
        self.show_state()  # A click that gave no answer has still checked its button.

    def show_entries(self, note: str, fields: Mapping[str, FieldValue]) -> None:
        """Fill in the note and the fields of a case that has just come on screen."""
        self.panel.note.setText(note)
        self.panel.fields.show_values(fields)
        self._other_diagnosis = str(fields.get(OTHER_DIAGNOSIS.name, ""))

    def entered_fields(self) -> dict[str, FieldValue]:
        """Return the fields as they are set, with any diagnosis that the case's answer names."""
        named = {OTHER_DIAGNOSIS.name: self._other_diagnosis} if self._other_diagnosis else {}
        return self.panel.fields.values | named

    def finish_typing(self) -> None:
        """Take the keyboard, so that a text field gives up its value before a click leads to another case."""
        self.setFocus()

    def save_note(self) -> bool:
        """Save the note if the reader has changed it, and return whether it is now saved."""
        note = self.panel.note
        if note.isModified() and self._model.try_action(lambda: self.write_note(note.text().strip())):
            note.setModified(False)
        return not note.isModified()

    def _record_diagnosis(self, asked_about: object, answer: str, diagnosis: str) -> None:
        # News from the study may have changed the case behind the dialog.
        if asked_about == self.presentation.views:
            self.record(answer, {**self.panel.fields.values, OTHER_DIAGNOSIS.name: diagnosis})

    # Keys

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Act on a key. While a line of text has the keyboard, only the keys that leave it count."""
        search = self.panel.buttons.search
        if search.hasFocus():
            self._press_in_search(event.key())
        elif isinstance(self.focusWidget(), QLineEdit):
            if event.key() in (*keys.ENTER, Qt.Key.Key_Escape):
                self.setFocus()
        elif event.key() in keys.SEARCH and search.isVisible():
            search.setFocus()
        else:
            super().keyPressEvent(event)

    def press_character(self, name: str) -> None:
        """Answer, flag, start a note or set a field."""
        answer = self.panel.buttons.answer_of(name)
        if answer:
            self.answer(answer)
        elif name == NOTE_KEY:
            self.panel.note.setFocus()  # Even too early, or the note's letters would answer.
        elif name == FLAG_KEY and self.case_was_seen():
            self.toggle_flag()
        elif self.case_was_seen():
            self.panel.fields.press(name)
            if isinstance(entry := self.focusWidget(), QLineEdit):
                self.panel.area.ensureWidgetVisible(entry, 0, 0)

    def press_other(self, key: int) -> None:
        """Undo, or look at the case."""
        if key == Qt.Key.Key_Backspace:
            self.undo()
        else:
            super().press_other(key)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Give many classes a second column if there is room for it."""
        has_room = self.room_beside_image() >= TWO_COLUMN_WIDTH + NARROWEST_SIDE
        is_wide = has_room and len(self._study.classes) > ONE_COLUMN_UP_TO
        self.panel_width = TWO_COLUMN_WIDTH if is_wide else PANEL_WIDTH
        if self.panel.width() != self.panel_width:
            self.panel.setFixedWidth(self.panel_width)
            self.panel.buttons.arrange(columns=2 if is_wide else 1, width=WIDTH + self.panel_width - PANEL_WIDTH)
        super().resizeEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        """Save the note, which another page may show."""
        self.save_note()

    def _press_in_search(self, key: int) -> None:
        found = self.panel.buttons.best_match() if key in keys.ENTER else None
        if found or key == Qt.Key.Key_Escape:
            self.panel.buttons.search.clear()
            self.setFocus()
        if found:
            self.answer(found)
