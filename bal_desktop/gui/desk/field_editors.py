"""One editor for each kind of field. Each keeps its height whatever it holds."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from bal_desktop.gui.desk.key_button import KeyButton, in_one_row
from bal_desktop.gui.desk.picker import Picker
from bal_desktop.gui.widgets.basics import ElidedLabel, column
from bal_desktop.study import MAX_TEXT, Field, FieldKind, FieldValue
from bal_desktop.text.desk import field_title

NONE_OF_THESE = ""
"""Stands for the option of tick boxes that says that none applies."""


class FieldEditor(QWidget):
    """Holds one field's value, which is None until the reader sets it."""

    edited = Signal()
    """The reader has changed the value."""

    def __init__(self, field: Field) -> None:
        super().__init__()
        self.field = field
        self.value: FieldValue | None = None

    def show_value(self, value: FieldValue | None) -> None:
        """Hold another value."""
        self.value = value

    def press(self, key: str) -> None:
        """Act on a key, if it is one of this editor's."""

    def _edit(self, value: FieldValue | None) -> None:
        self.show_value(value)
        self.edited.emit()


class RowEditor(FieldEditor):
    """A few options side by side, each with its own key. Choosing one again clears it."""

    def __init__(self, field: Field, buttons: Mapping[str, KeyButton]) -> None:
        super().__init__(field)
        self.buttons = buttons
        title = ElidedLabel("small")
        title.setText(field_title(field.name))
        for option, button in buttons.items():
            button.setAccessibleName(f"{title.text()}: {button.title}")
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus if button.key else Qt.FocusPolicy.TabFocus)
            button.clicked.connect(partial(self._toggle, option))
        self.setLayout(column(title, in_one_row(list(buttons.values())), spacing=1))

    def show_value(self, value: FieldValue | None) -> None:
        """Check the button of that option."""
        super().show_value(value)
        for option, button in self.buttons.items():
            button.setChecked(option == value)

    def press(self, key: str) -> None:
        """Choose the option of that key."""
        for option, button in self.buttons.items():
            if button.key == key:
                self._toggle(option)

    def _toggle(self, option: str) -> None:
        self._edit(None if option == self.value else option)


class ListEditor(FieldEditor):
    """One button that shows the value, and opens a list of the options. For tick boxes the list stays open."""

    def __init__(self, field: Field, key: str, buttons: Mapping[str, KeyButton]) -> None:
        super().__init__(field)
        self.button = KeyButton(key, "")
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus if key else Qt.FocusPolicy.TabFocus)
        self.button.clicked.connect(self._open)
        self._has_ticks = field.kind == FieldKind.TICKS
        heading = field_title(field.name) + (": tick any, then press Enter" if self._has_ticks else "")
        self.picker = Picker(heading, buttons, key, self, stays_open=self._has_ticks)
        self.picker.picked.connect(self._tick if self._has_ticks else self._choose)
        self.setLayout(column(self.button))
        self.show_value(None)

    def show_value(self, value: FieldValue | None) -> None:
        """Show a value on the button, and in the list."""
        super().show_value(value)
        checked = self._checked_options()
        self.picker.show_checked(checked)
        titles = [self.picker.buttons[option].title for option in checked]
        summary = f"{len(titles)} ticked" if len(titles) > 1 else "".join(titles)
        name = field_title(self.field.name)
        self.button.show_title(f"{name}: {summary}" if summary else f"{name}…")
        self.button.setChecked(bool(checked))

    def press(self, key: str) -> None:
        """Open the list, on the button's key."""
        if key == self.button.key:
            self._open()

    def _checked_options(self) -> Sequence[str]:
        if self.value is None:
            return []
        return [self.value] if isinstance(self.value, str) else self.value or [NONE_OF_THESE]

    def _open(self) -> None:
        self.show_value(self.value)  # The click has toggled the button.
        self.picker.open_at(self.button)

    def _choose(self, option: str) -> None:
        self._edit(None if option == self.value else option)

    def _tick(self, option: str) -> None:
        ticked = set(self._checked_options()) ^ {option}
        if option == NONE_OF_THESE and option in ticked:
            self._edit([])
        else:
            self._edit([name for name in self.field.options if name in ticked] or None)


class TextEditor(FieldEditor):
    """A line of free text, which its key gives the keyboard."""

    def __init__(self, field: Field, key: str) -> None:
        super().__init__(field)
        self._key = key
        title = field_title(field.name)
        self.entry = QLineEdit(placeholderText=f"{title} ({key})" if key else title, maxLength=MAX_TEXT)
        self.entry.setAccessibleName(title)
        self.entry.setFocusPolicy(Qt.FocusPolicy.ClickFocus if key else Qt.FocusPolicy.StrongFocus)
        self.entry.textEdited.connect(self._take_text)
        self.entry.editingFinished.connect(self.edited)
        self.setLayout(column(self.entry))

    def show_value(self, value: FieldValue | None) -> None:
        """Show a text."""
        super().show_value(value)
        self.entry.setText(value if isinstance(value, str) else "")

    def press(self, key: str) -> None:
        """Take the keyboard, on this field's key."""
        if key == self._key:
            self.entry.setFocus()

    def _take_text(self, typed: str) -> None:
        self.value = typed.strip() or None
