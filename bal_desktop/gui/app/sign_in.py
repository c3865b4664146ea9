"""Asking who is answering."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QLineEdit, QWidget

from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.study import MAX_NAME

EXPLANATION = "Each name is another person, who is measured on their own. To go on yourself, keep your name."


class SignIn(QDialog):
    """Offers the names that have signed in before, and takes a new one."""

    signed_in = Signal(str, bool)
    """Carries the name, and whether the reader wants only the disputed images."""

    def __init__(self, experts: Sequence[str], current: str, *, only_disputed: bool, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Who is answering?")
        editor = QLineEdit(maxLength=MAX_NAME)
        self.name = QComboBox()
        self.name.setLineEdit(editor)
        self.name.addItems(list(experts))
        self.name.setCurrentText(current)
        editor.selectAll()
        self.only_disputed = QCheckBox("Only the disputed images")
        self.only_disputed.setChecked(only_disputed)
        sign_in = button("Sign in", self.accept, "primary")
        sign_in.setDefault(True)

        layout = column(
            text("Name", "heading"),
            self.name,
            self.only_disputed,
            text(EXPLANATION, "quiet", wrap=True),
            row(None, button("Cancel", self.reject), sign_in),
            margin=16,
        )
        self.setLayout(layout)
        self.accepted.connect(self._announce)

    def _announce(self) -> None:
        self.signed_in.emit(self.name.currentText().strip(), self.only_disputed.isChecked())
