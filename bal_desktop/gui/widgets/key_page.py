"""A page on which a held key acts once."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui import keys
from bal_desktop.gui.input_time import input_clock

SAME_PRESS_MS = 5
MAY_REPEAT = (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus)


class KeyPage(QWidget):
    """Takes the keyboard, and swallows the repeats of every key but those that zoom."""

    def __init__(self) -> None:
        super().__init__()
        self._released_key = 0
        self._released_at = 0
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def event(self, event: QEvent) -> bool:
        """Swallow a repeat, and pass on any other event."""
        if isinstance(event, QKeyEvent):
            if event.type() == QEvent.Type.KeyRelease:
                self._released_key = event.key()
                self._released_at = event.timestamp()
            elif self._is_repeat(event) and not _may_repeat(event):
                # Accepting also keeps it from the menus' shortcuts.
                event.accept()
                return True
            with input_clock.handling(event):
                return super().event(event)
        return super().event(event)

    def _is_repeat(self, event: QKeyEvent) -> bool:
        if event.isAutoRepeat():
            return True
        # X11 repeats a key as a release and a press at one instant. On a busy machine Qt often fails to pair them.
        at_once = self._released_at > 0 and 0 <= event.timestamp() - self._released_at <= SAME_PRESS_MS
        return at_once and event.key() == self._released_key


def _may_repeat(event: QKeyEvent) -> bool:
    # On some keyboards those keys stand for digits, which answer.
    return event.key() in MAY_REPEAT and not keys.key_name(event)
