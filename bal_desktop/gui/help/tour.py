"""A short tour for a new user. It takes the place of the Label page, so that no key can answer and no time counts."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QStackedWidget, QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.icons import icon
from bal_desktop.gui.keys import ENTER, spelled
from bal_desktop.gui.widgets.basics import button, centred, column, holding, row, text
from bal_desktop.gui.widgets.key_page import KeyPage

WIDTH = 620
ICON = 48


class Step(NamedTuple):
    """One screen of the tour."""

    icon: str
    title: str
    story: str
    keys: Sequence[tuple[str, str]]
    """Each key, with what it does."""


STEPS = (
    Step(
        "label",
        "One key, one answer",
        "Look at the lesion, and press the key on the button of its diagnosis. The answer is saved at once, and the "
        "next case appears, so set any field such as confidence first. You can close the window at any time.",
        [("1", "Answer with the first class, and so on"), ("Backspace", "Undo the last answer")],
    ),
    Step(
        "inspect",
        "See the whole case",
        "One answer labels every view of a lesion, so look at them all. Turn the wheel to zoom, and drag to move.",
        [("Down", "Show the lesion’s other views"), ("Space", "Zoom in, or fit again"), ("Right", "Skip for now")],
    ),
    Step(
        "answers",
        "Flags, notes and second thoughts",
        "Flag a case or write a note before you answer it. My answers has all that you have answered: "
        "find your flags there, or change an answer on any later day.",
        [("F", "Flag for follow-up"), ("N", "Write a note"), ("Ctrl+M", "Go to My answers")],
    ),
    Step(
        "controls",
        "Hidden controls, and breaks",
        "A few cases are controls, whose answer the study already knows, and a few come back a second time. They look "
        "like all others. Between batches you hear how the controls went. If you seem tired, a break is suggested.",
        [("Ctrl+B", "Take a break")],
    ),
    Step(
        "lock",
        "The researcher’s side",
        "The model’s predictions, the controls and the settings are behind the button at the top right. Seeing them "
        "can sway your answers, so you are asked first. You do not need them for labelling.",
        [("F1", "List every key"), ("Shift+F1", "Read the manual")],
    ),
)


class Tour(KeyPage):
    """Shows the steps in turn. Enter goes on, the arrows go back and forth, and Esc skips the rest."""

    ended = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Tour")
        # A stack is as high as its highest step, so the buttons stay in their places.
        self.steps = QStackedWidget()
        for step in STEPS:
            self.steps.addWidget(_step_widget(step))
        self._place = text(look="quiet")
        self.skip = button("Skip the tour (Esc)", self.ended.emit, "flat")
        self.back = button("Back", lambda: self._turn(-1))
        self.next = button("", self._go_on, "primary")
        self.next.setMinimumWidth(190)
        for part in (self.skip, self.back, self.next):
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        buttons = row(self._place, self.skip, None, self.back, self.next)
        self.setLayout(centred(column(self.steps, buttons, spacing=24), WIDTH))
        self._turn(0)

    def showEvent(self, event: QShowEvent) -> None:
        """Take the keyboard."""
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Act on the tour's keys, and ignore all others. An arrow never ends it, as one too many would skip a case."""
        key = event.key()
        if key in ENTER:
            self._go_on()
        elif key == Qt.Key.Key_Right:
            self._turn(1)
        elif key == Qt.Key.Key_Left:
            self._turn(-1)
        elif key == Qt.Key.Key_Escape:
            self.ended.emit()

    def _go_on(self) -> None:
        if self.steps.currentIndex() == len(STEPS) - 1:
            self.ended.emit()
        else:
            self._turn(1)

    def _turn(self, steps: int) -> None:
        self.steps.setCurrentIndex(self.steps.currentIndex() + steps)  # Qt ignores a place beyond either end.
        place = self.steps.currentIndex()
        self._place.setText(f"{place + 1} of {len(STEPS)}")
        self.back.setEnabled(place > 0)
        self.next.setText("Start labelling (Enter)" if place == len(STEPS) - 1 else "Next (Enter)")


def _step_widget(step: Step) -> QWidget:
    picture = text()
    picture.setPixmap(icon(step.icon, theme.ACCENT).pixmap(ICON))
    keys = QGridLayout()
    keys.setColumnStretch(1, 1)
    for line, (key, meaning) in enumerate(step.keys):
        cap = text(spelled(key), "key")
        cap.setAlignment(Qt.AlignmentFlag.AlignCenter)
        keys.addWidget(cap, line, 0)
        keys.addWidget(text(meaning), line, 1)
    heading = row(picture, text(step.title, "title"), None, spacing=14)
    return holding(column(heading, text(step.story, "story", wrap=True), keys, None, spacing=14))
