"""Which digit or letter a key stands for, on layouts other than the American one."""

import sys

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent

from bal_desktop.gui.keys import key_name

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the codes are those of X11")

LETTER_CODES = [*range(24, 34), *range(38, 47), *range(52, 59)]
AMERICAN = "QWERTYUIOPASDFGHJKLZXCVBNM"


def names(printed):
    events = [
        QKeyEvent(QEvent.KeyPress, ord(character), Qt.NoModifier, code, 0, 0)
        for character, code in zip(printed, LETTER_CODES, strict=True)
    ]
    return "".join(key_name(event) or "_" for event in events)


@pytest.mark.parametrize("printed", ["ЙЦУКЕНГШЩЗФЫВАПРОЛДЯЧСМИТЬ", ";ΣΕΡΤΥΘΙΟΠΑΣΔΦΓΗΞΚΛΖΧΨΩΒΝΜ"], ids=["ru", "gr"])
def test_letters_of_another_script_go_by_their_place(printed):
    assert names(printed) == AMERICAN


def test_latin_layouts_go_by_what_they_print():
    assert names("AZERTYUIOPQSDFGHJKLWXCVBN,") == "AZERTYUIOPQSDFGHJKLWXCVBN_"
    assert names("',.PYFGCRLAOEUIDHTN;QJKXBM") == "___PYFGCRLAOEUIDHTN_QJKXBM"
