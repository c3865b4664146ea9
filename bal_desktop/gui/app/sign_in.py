"""Asking who is answering."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QWidget

from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.study import MAX_NAME


class SignIn(QDialog):
    def __init__(self, experts: Sequence[str], current: str, only_disputed: bool, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Who is answering?")
        self.name = QComboBox(editable=True)
        self.name.addItems(list(experts))
        self.name.setCurrentText(current)
        if editor := self.name.lineEdit():
            editor.setMaxLength(MAX_NAME)
            editor.selectAll()
        self.only_disputed = QCheckBox("Only the disputed images")
        self.only_disputed.setChecked(only_disputed)
        start = button("Sign in", self.accept, "primary")
        start.setDefault(True)
        explanation = text(
            "Each name is another person, with their own proficiency. To go on yourself, keep your name.",
            "quiet",
            wrap=True,
        )
        buttons = row(None, button("Cancel", self.reject), start)
        self.setLayout(column(text("Name", "heading"), self.name, self.only_disputed, explanation, buttons, margin=16))
