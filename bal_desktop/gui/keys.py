"""Reading a key press, on any keyboard."""

import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

DIGITS = "1234567890"

# The codes of the top row's keys by position, since AZERTY and others print something else there without Shift.
if sys.platform == "darwin":
    _TOP_ROW = [18, 19, 20, 21, 23, 22, 26, 28, 25, 29]
elif sys.platform == "win32":
    _TOP_ROW = list(range(2, 12))
else:
    _TOP_ROW = list(range(10, 20))

_NUMBER_PAD_WITHOUT_NUM_LOCK: dict[int, str] = {
    Qt.Key.Key_End: "1",
    Qt.Key.Key_Down: "2",
    Qt.Key.Key_PageDown: "3",
    Qt.Key.Key_Left: "4",
    Qt.Key.Key_Clear: "5",
    Qt.Key.Key_Right: "6",
    Qt.Key.Key_Home: "7",
    Qt.Key.Key_Up: "8",
    Qt.Key.Key_PageUp: "9",
    Qt.Key.Key_Insert: "0",
}
_COMMAND = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier


def key_name(event: QKeyEvent) -> str:
    """Return the digit or the capital letter that a key stands for, or "" for any other key and for a shortcut."""
    if event.modifiers() & _COMMAND:
        return ""
    key = event.key()
    if Qt.Key.Key_0 <= key <= Qt.Key.Key_9 or Qt.Key.Key_A <= key <= Qt.Key.Key_Z:
        return chr(key)
    position = event.nativeVirtualKey() if sys.platform == "darwin" else event.nativeScanCode()
    if position in _TOP_ROW:
        return DIGITS[_TOP_ROW.index(position)]
    # A Mac reports its arrow keys as part of the number pad.
    if event.modifiers() & Qt.KeyboardModifier.KeypadModifier and sys.platform != "darwin":
        return _NUMBER_PAD_WITHOUT_NUM_LOCK.get(key, "")
    return ""
