"""A question before a step that should not be taken by a stray click or key."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from bal_desktop.gui.widgets.basics import button, column, row, text

WIDTH = 520


class Confirmation(QDialog):
    """Explains a step, and offers it beside a way out. Enter and Esc both take the way out.

    Args:
        question: The heading.
        paragraphs: What the step would do.
        go_on: The title of the button that takes the step.
        stay: The title of the one that does not.
        parent: What the dialog belongs to.
    """

    def __init__(self, question: str, paragraphs: Sequence[str], *, go_on: str, stay: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(question)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.go_on = button(go_on, self.accept)
        self.stay = button(stay, self.reject, "primary")
        self.stay.setDefault(True)
        explanation = [text(paragraph, wrap=True) for paragraph in paragraphs]
        buttons = row(None, self.go_on, self.stay)
        self.setLayout(column(text(question, "subtitle", wrap=True), *explanation, 6, buttons, spacing=10, margin=20))
        self.setFixedSize(WIDTH, self.heightForWidth(WIDTH))
        self.stay.setFocus()

    def ask(self, then: Callable[[], object]) -> None:
        """Show the question, and call `then` if the user goes on."""
        self.accepted.connect(then)
        self.open()
