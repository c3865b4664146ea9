"""Reading a key press, on any keyboard."""

import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

DIGITS = "1234567890"

# The top row by position, since AZERTY and others print something else there unless Shift is held.
_TOP_ROW = {"darwin": [18, 19, 20, 21, 23, 22, 26, 28, 25, 29], "win32": range(2, 12)}.get(sys.platform, range(10, 20))
_NUMBER_PAD_UNLOCKED = [
    *(Qt.Key.Key_End, Qt.Key.Key_Down, Qt.Key.Key_PageDown, Qt.Key.Key_Left, Qt.Key.Key_Clear),
    *(Qt.Key.Key_Right, Qt.Key.Key_Home, Qt.Key.Key_Up, Qt.Key.Key_PageUp, Qt.Key.Key_Insert),
]
_COMMAND = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier


def key_name(event: QKeyEvent) -> str:
    """A digit or a capital letter, or nothing."""
    if event.modifiers() & _COMMAND:
        return ""
    if Qt.Key.Key_0 <= event.key() <= Qt.Key.Key_9 or Qt.Key.Key_A <= event.key() <= Qt.Key.Key_Z:
        return chr(event.key())
    position = event.nativeVirtualKey() if sys.platform == "darwin" else event.nativeScanCode()
    if position in _TOP_ROW:
        return DIGITS[_TOP_ROW.index(position)]
    # A Mac reports its arrow keys as part of the number pad.
    on_pad = event.modifiers() & Qt.KeyboardModifier.KeypadModifier and sys.platform != "darwin"
    if on_pad and event.key() in _NUMBER_PAD_UNLOCKED:
        return DIGITS[_NUMBER_PAD_UNLOCKED.index(Qt.Key(event.key()))]
    return ""
