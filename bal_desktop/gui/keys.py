"""Reading a key press, on any keyboard."""

import sys

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QWidget

DIGITS = "1234567890"
LETTERS = "QWERTYUIOPASDFGHJKLZXCVBNM"
"""In the order of their places on an American keyboard."""

# The codes of those keys by position, since AZERTY prints no digits without Shift, and Russian no Latin letters.
_PC_CODES = [*range(2, 12), *range(16, 26), *range(30, 39), *range(44, 51)]
if sys.platform == "darwin":
    _CODES = [18, 19, 20, 21, 23, 22, 26, 28, 25, 29]
    _CODES += [12, 13, 14, 15, 17, 16, 32, 34, 31, 35]
    _CODES += [0, 1, 2, 3, 5, 4, 38, 40, 37]
    _CODES += [6, 7, 8, 9, 11, 45, 46]
elif sys.platform == "win32":
    _CODES = _PC_CODES
else:
    _CODES = [code + 8 for code in _PC_CODES]
_BY_POSITION = dict(zip(_CODES, DIGITS + LETTERS, strict=True))
_OTHER_SCRIPTS = range(0x370, 0x10000)
"""The characters from Greek on. Qt numbers the keys that print none far above them."""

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
ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
SEARCH = (Qt.Key.Key_Slash, Qt.Key.Key_Period)
"""A Russian layout has a full stop in the place of the slash."""
COMMAND = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier


def key_name(event: QKeyEvent) -> str:
    """Return the digit or the capital letter that a key stands for, or "" for any other key and for a shortcut."""
    if event.modifiers() & COMMAND:
        return ""
    key = event.key()
    if Qt.Key.Key_0 <= key <= Qt.Key.Key_9 or Qt.Key.Key_A <= key <= Qt.Key.Key_Z:
        return chr(key)
    if name := _name_by_position(event):
        return name
    # A Mac reports its arrow keys as part of the number pad.
    if event.modifiers() & Qt.KeyboardModifier.KeypadModifier and sys.platform != "darwin":
        return _NUMBER_PAD_WITHOUT_NUM_LOCK.get(key, "")
    return ""


def spelled(shortcut: str) -> str:
    """Write a shortcut such as "Ctrl+B" as this system does."""
    return QKeySequence(shortcut).toString(QKeySequence.SequenceFormat.NativeText)


class LatinShortcuts(QObject):
    """Makes a window's Ctrl shortcuts work where no Latin layout is installed, from which Qt would take the letters."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Press a shortcut again with the Latin letter of its place."""
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        letter = _name_by_position(event)
        if not letter.isalpha() or not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return False
        latin = QKeyEvent(QEvent.Type.KeyPress, ord(letter), event.modifiers(), "", event.isAutoRepeat())
        QApplication.postEvent(QApplication.focusWidget() or watched, latin)
        event.accept()
        return True


def _name_by_position(event: QKeyEvent) -> str:
    """Return the digit or the letter at a key's place, or "" if the place is not what the key stands for.

    Punctuation in a letter's place stays punctuation, as layouts such as AZERTY and Dvorak have that letter elsewhere.
    """
    position = event.nativeVirtualKey() if sys.platform == "darwin" else event.nativeScanCode()
    name = _BY_POSITION.get(position, "")
    is_greek_q = name == "Q" and event.key() == Qt.Key.Key_Semicolon
    return name if name.isdigit() or event.key() in _OTHER_SCRIPTS or is_greek_q else ""
