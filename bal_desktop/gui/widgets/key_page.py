"""A page on which a held key acts once."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui import keys

SAME_PRESS_MS = 5
MAY_REPEAT = (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus, Qt.Key.Key_Up, Qt.Key.Key_Down)


class KeyPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._released = 0, 0
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            if event.type() == QEvent.Type.KeyRelease:
                self._released = event.key(), event.timestamp()
            elif self._is_repeat(event) and (keys.key_name(event) or event.key() not in MAY_REPEAT):
                # Accepting also keeps it from the menus' shortcuts.
                event.accept()
                return True
        return super().event(event)

    def _is_repeat(self, event: QKeyEvent) -> bool:
        # X11 repeats a key as a release and a press at one instant. On a busy machine Qt often fails to pair them.
        key, released_at = self._released
        at_once = released_at > 0 and 0 <= event.timestamp() - released_at <= SAME_PRESS_MS
        return event.isAutoRepeat() or (event.key() == key and at_once)
