"""A message across the top of the window. It never takes the keyboard from the reader."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy

from bal_desktop.gui.widgets.basics import button, row, text

DISMISS = "Dismiss"
Remedies = Mapping[str, Callable[[], object]]
"""What each button does, by its title. One titled `DISMISS` takes the place of the plain button."""


class Banner(QFrame):
    """Shows the latest message with its buttons. Any of them hides it."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.message = text(wrap=True)
        self._buttons: list[QPushButton] = []
        self._pinned = ""
        self._row = row(self.message, margin=8)
        self._row.setStretchFactor(self.message, 1)
        self.setLayout(self._row)
        self.hide()

    def show_problem(self, message: str, remedies: Remedies | None = None) -> None:
        """Show a message in the colour of a warning."""
        self._show(message, remedies or {}, problem=True)

    def show_notice(self, message: str, remedies: Remedies | None = None) -> None:
        """Show a message in the accent colour."""
        self._show(message, remedies or {}, problem=False)

    def pin_notice(self, message: str) -> None:
        """Show a notice that must not be missed. Until it is dismissed, it comes back after any other message."""
        self._pinned = message
        self.show_notice(message)

    def clear(self) -> None:
        """Hide every message, a pinned one too."""
        self._pinned = ""
        self.hide()

    def withdraw(self, message: str) -> None:
        """Hide a message that no longer holds, unless another has taken its place."""
        if self.message.text() == message:
            self._take_down()

    def _show(self, message: str, remedies: Remedies, *, problem: bool) -> None:
        self.message.setText(message)
        for old in self._buttons:
            old.hide()
            old.deleteLater()
        actions = dict(remedies)
        actions.setdefault(DISMISS, lambda: None)
        self._buttons = [button(title, partial(self._act, action)) for title, action in actions.items()]
        for new in self._buttons:
            new.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self._row.addWidget(new)
            new.show()  # At once, in place of the old ones.
        self.setProperty("problem", problem)
        self.style().polish(self)
        self.show()

    def _act(self, action: Callable[[], object]) -> None:
        self._take_down()
        action()

    def _take_down(self) -> None:
        if self._pinned and self.message.text() != self._pinned:
            self.show_notice(self._pinned)
        else:
            self.clear()
