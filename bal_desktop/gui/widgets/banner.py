"""A message that floats at the bottom left of the window. It moves nothing, and never takes the keyboard unasked."""

import time
from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from bal_desktop.gui.widgets.basics import button, row, text

DISMISS = "Dismiss"
KEPT_FREE = 304
"""The answers stand in this many pixels at the right, which the banner never covers."""
WIDEST = 1100
JUST_SHOWN_SECONDS = 2
NOTICE_STAYS_FOR = 3
"""A notice that asks nothing goes after this many answers, as it covers the strip and the tools."""
Remedies = Mapping[str, Callable[[], object]]
"""What each button does, by its title. One titled `DISMISS` takes the place of the plain button."""


class Banner(QFrame):
    """Shows the latest message with its buttons, over `parent` and in none of its layouts. Any button hides it."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("banner")
        self.setAccessibleName("Message")
        self._parent = parent
        self.message = text(wrap=True)
        self._buttons: list[QPushButton] = []
        self._pinned = ""
        self._answers_left: int | None = None
        self._shown_at = 0.0
        self._had_keyboard: QWidget | None = None
        self._row = row(self.message)
        self._row.setContentsMargins(12, 5, 8, 5)
        self._row.setStretchFactor(self.message, 1)
        self.setLayout(self._row)
        self.hide()
        parent.installEventFilter(self)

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

    def count_answer(self) -> None:
        """Note that the reader has answered a case, and take down a notice that has been there long enough."""
        if self._answers_left:
            self._answers_left -= 1
            if not self._answers_left:
                self._take_down()

    def note_other_page(self) -> None:
        """Take down a notice that asks nothing, unless it has only just come, as with the turn of the page itself."""
        if self._answers_left and time.monotonic() - self._shown_at > JUST_SHOWN_SECONDS:
            self._take_down()

    def clear(self) -> None:
        """Hide every message, a pinned one too."""
        self._pinned = ""
        self._give_keyboard_back()
        self.hide()

    def withdraw(self, message: str) -> None:
        """Hide a message that no longer holds, unless another has taken its place."""
        if self.message.text() == message:
            self._take_down()

    def take_keyboard(self) -> None:
        """Give the keyboard to the first button, until one is pressed or Esc is."""
        if self.isVisible() and not self._has_keyboard():
            self._had_keyboard = self.window().focusWidget()
            self._buttons[0].setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Give the keyboard back on Esc."""
        if event.key() == Qt.Key.Key_Escape:
            self._give_keyboard_back()

    def focusNextPrevChild(self, next: bool) -> bool:
        """Let Tab and the arrows go round the buttons, which no Tab from outside reaches."""
        if not self._has_keyboard():
            return False
        place = [part is self.focusWidget() for part in self._buttons].index(True)
        self._buttons[(place + (1 if next else -1)) % len(self._buttons)].setFocus()
        return True

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Stay in the corner when the window changes its size."""
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        width = min(WIDEST, self._parent.width() - KEPT_FREE)
        height = self.heightForWidth(width)
        self.setGeometry(0, self._parent.height() - height, width, height)

    def _has_keyboard(self) -> bool:
        return self.window().focusWidget() in self._buttons

    def _give_keyboard_back(self) -> None:
        if self._has_keyboard() and self._had_keyboard:
            self._had_keyboard.setFocus()
        self._had_keyboard = None

    def _show(self, message: str, remedies: Remedies, *, problem: bool) -> None:
        self._give_keyboard_back()
        self.message.setText(message)
        self._shown_at = time.monotonic()
        self._answers_left = None if problem or remedies or message == self._pinned else NOTICE_STAYS_FOR
        for old in self._buttons:
            old.hide()
            old.deleteLater()
        actions = dict(remedies)
        actions.setdefault(DISMISS, lambda: None)
        self._buttons = [button(title, partial(self._act, action)) for title, action in actions.items()]
        for new in self._buttons:
            new.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            new.setAutoDefault(True)
            self._row.addWidget(new)
            new.show()  # At once, in place of the old ones.
        self.setProperty("problem", problem)
        self.style().polish(self)
        self._place()
        self.raise_()
        self.show()

    def _act(self, action: Callable[[], object]) -> None:
        self._take_down()
        action()

    def _take_down(self) -> None:
        if self._pinned and self.message.text() != self._pinned:
            self.show_notice(self._pinned)
        else:
            self.clear()
