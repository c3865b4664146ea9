"""The study's fields beside the image, and which keys set them."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bal_desktop.gui.desk.field_editors import NONE_OF_THESE, FieldEditor, ListEditor, RowEditor, TextEditor
from bal_desktop.gui.desk.key_button import KeyButton, fit_in_one_row
from bal_desktop.gui.widgets.basics import column
from bal_desktop.study import FLAG_KEY, NOTE_KEY, SECOND_CHOICE, Field, FieldKind, FieldValue, Settings, answer_keys
from bal_desktop.text.desk import option_title
from bal_desktop.text.wording import answer_title

USUAL_KEYS = {"confidence": "ASD", "management": "JKL", SECOND_CHOICE: "Z", "seven-point": "P"}
"""Neighbouring keys for a scale. Where an answer has one of them, the field gets others."""
SPARE_KEYS = "GHVBMYUITREWQASDJKLZP"
"""Those that a class added later would take come last."""
OPTION_KEYS = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
NONE_KEY = "0"


class _FreeKeys:
    """Hands out the letters that nothing else uses."""

    def __init__(self, settings: Settings) -> None:
        self._taken = {FLAG_KEY, NOTE_KEY, *answer_keys(settings.classes, settings.keys).values()}
        self._usual = {}
        for field in settings.recorded_fields:
            usual = USUAL_KEYS.get(field.name, "")
            if usual and self._taken.isdisjoint(usual):
                self._usual[field.name] = usual
                self._taken.update(usual)

    def take(self, field: Field, count: int) -> list[str]:
        """Return that many keys for a field. Once the letters have run out, they are empty."""
        keys = self._usual.get(field.name) or [key for key in SPARE_KEYS if key not in self._taken]
        taken = list(keys[:count])
        self._taken.update(taken)
        return taken + [""] * (count - len(taken))

    def take_one(self, field: Field) -> str:
        """Return the key that opens a field, or none."""
        return self.take(field, 1)[0]


class FieldPanel(QWidget):
    """An editor for each field."""

    edited = Signal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        free_keys = _FreeKeys(settings)
        self.editors = {field.name: _editor(field, settings, free_keys) for field in settings.recorded_fields}
        for editor in self.editors.values():
            editor.edited.connect(self.edited)
        self.setLayout(column(*self.editors.values(), spacing=4))

    @property
    def values(self) -> dict[str, FieldValue]:
        """What the reader has set, by field."""
        return {name: editor.value for name, editor in self.editors.items() if editor.value is not None}

    def show_values(self, values: Mapping[str, FieldValue]) -> None:
        """Show these values, and clear the other fields."""
        for name, editor in self.editors.items():
            editor.show_value(values.get(name))

    def press(self, key: str) -> None:
        """Pass a key to the field that has it."""
        if self.isEnabled():
            for editor in self.editors.values():
                editor.press(key)


def _editor(field: Field, settings: Settings, free_keys: _FreeKeys) -> FieldEditor:
    if field.kind == FieldKind.TEXT:
        return TextEditor(field, free_keys.take_one(field))
    if field.name == SECOND_CHOICE:
        class_keys = answer_keys(settings.classes, settings.keys)
        buttons = {name: KeyButton(class_keys[name], answer_title(name, settings.classes)) for name in field.options}
        return ListEditor(field, free_keys.take_one(field), buttons)

    buttons = _option_buttons(field, OPTION_KEYS)
    if field.kind == FieldKind.TICKS:
        buttons[NONE_OF_THESE] = KeyButton(NONE_KEY, "None of these")
    elif field.name in USUAL_KEYS or fit_in_one_row(list(buttons.values())):
        return RowEditor(field, _option_buttons(field, free_keys.take(field, len(field.options))))
    return ListEditor(field, free_keys.take_one(field), buttons)


def _option_buttons(field: Field, keys: Iterable[str]) -> dict[str, KeyButton]:
    remaining = iter(keys)
    return {option: KeyButton(next(remaining, ""), option_title(option)) for option in field.options}
