"""The buttons beside the image."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QLineEdit, QPushButton, QSizePolicy, QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.widgets.basics import column, row, scrolling
from bal_desktop.spelling import plain
from bal_desktop.study import FLAG_KEY, NOTE_KEY, Settings, answer_keys
from bal_desktop.text.wording import answer_title

ONE_COLUMN_UP_TO = 10
"""With more classes than this, the buttons stand in two columns, under a search."""
MAX_NOTE = 2000

# Sizes in pixels.
ONE_COLUMN_WIDTH = 264
TWO_COLUMN_WIDTH = 430
AROUND_BUTTONS = 34
"""The panel's margins, and room for a scroll bar."""
LEFT_OF_TITLE = 38
RIGHT_OF_TITLE = 4
AROUND_TITLE = LEFT_OF_TITLE + RIGHT_OF_TITLE
TALL = 42
MEDIUM = 30
LOW = 24


class KeyButton(QPushButton):
    """A checkable button with its key. It paints its own title, which may hold an ampersand or need two lines."""

    def __init__(self, key: str, title: str, *, height: int, width: int = ONE_COLUMN_WIDTH - AROUND_BUTTONS) -> None:
        super().__init__()
        self.key = key
        self.title = title
        self._wanted_height = height
        self._least_height = LOW
        self.setCheckable(True)
        self.setAccessibleName(title)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.plan_for_width(width)

    def plan_for_width(self, width: int) -> None:
        """Become high enough for the whole title, if the button is at least this wide."""
        room = QRect(0, 0, width - AROUND_TITLE, 0)
        title_height = self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, self.title).height()
        self._least_height = max(LOW, title_height + 6)
        self.setMaximumHeight(self.sizeHint().height())

    def width_for_one_line(self) -> int:
        """Return how wide the button must be for its title to stand on one line."""
        return self.fontMetrics().horizontalAdvance(self.title) + AROUND_TITLE

    def minimumSizeHint(self) -> QSize:
        """Return the height that the title needs."""
        return QSize(0, self._least_height)

    def sizeHint(self) -> QSize:
        """Return the height that was asked for, or more if the title needs it."""
        return QSize(0, max(self._wanted_height, self._least_height + 2))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignore the second click of a double click, which would answer an image that nobody has looked at."""
        event.accept()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the button, its key and its title."""
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.key:
                key_cap = QRect(8, self.height() // 2 - 9, 20, 19)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.SURROUND))
                painter.drawRoundedRect(key_cap, 4, 4)
                painter.setPen(QColor(theme.ACCENT if self.isEnabled() else theme.DISABLED))
                painter.drawText(key_cap, Qt.AlignmentFlag.AlignCenter, self.key)
            painter.setPen(QColor(theme.TEXT if self.isEnabled() else theme.DISABLED))
            room = self.rect().adjusted(LEFT_OF_TITLE, 0, -RIGHT_OF_TITLE, 0)
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap, self.title)


class AnswerButtons(QWidget):
    """A button for each class, and for each answer that names no class."""

    answered = Signal(str)
    """Carries the answer whose button was clicked."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._classes = settings.classes
        has_many = len(self._classes) > ONE_COLUMN_UP_TO
        self.wanted_width = TWO_COLUMN_WIDTH if has_many else ONE_COLUMN_WIDTH
        """The width of the panel that should hold the buttons."""
        self.by_answer: dict[str, KeyButton] = {}
        for answer, key in answer_keys(self._classes, settings.keys).items():
            height = TALL if answer in self._classes else MEDIUM
            button = KeyButton(key, answer_title(answer, self._classes), height=LOW if has_many else height)
            button.clicked.connect(partial(self._announce, answer))
            self.by_answer[answer] = button

        self.search = QLineEdit(self, placeholderText="Press /, type part of a class, and Enter")
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.setVisible(has_many)
        self.search.textChanged.connect(self._show_matches)

        of_classes = [self.by_answer[name] for name in self._classes]
        others = [button for answer, button in self.by_answer.items() if answer not in self._classes]
        if has_many:
            # Under a long list, the answers that name no class would scroll out of sight.
            self.setLayout(column(_in_one_row(others), self.search, _in_two_columns(of_classes), spacing=4))
        else:
            self.setLayout(column(*of_classes, 8, *others, spacing=4))

    def show_state(self, given: str | None, *, enabled: bool) -> None:
        """Check the button of the answer that was given, and no other."""
        for answer, button in self.by_answer.items():
            button.setChecked(answer == given)
        self.setEnabled(enabled)

    def answer_of(self, key: str) -> str | None:
        """Return the answer that a key gives, if any."""
        for answer, button in self.by_answer.items():
            if key and button.key == key:
                return answer
        return None

    def best_match(self) -> str | None:
        """Return the class that best fits what is typed in the search, if anything is."""
        matches = self._matches()
        return matches[0] if matches and self.search.text().strip() else None

    def _matches(self) -> list[str]:
        """List the classes that fit the search: exact names, then those that start with it, then the rest."""
        typed = plain(self.search.text())
        exact = []
        starting = []
        containing = []
        for answer in self._classes:
            names = [plain(answer), plain(self.by_answer[answer].title)]
            if typed in names:
                exact.append(answer)
            elif any(name.startswith(typed) for name in names):
                starting.append(answer)
            elif any(typed in name for name in names):
                containing.append(answer)
        return exact + starting + containing

    def _show_matches(self) -> None:
        matches = self._matches()
        best = self.best_match()
        for answer in self._classes:
            self.by_answer[answer].setEnabled(answer in matches)
            self.by_answer[answer].setDown(answer == best)

    def _announce(self, answer: str) -> None:
        self.answered.emit(answer)


class AnswerPanel(QWidget):
    """The answer buttons, with the flag, the note, undo and redo."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.buttons = AnswerButtons(settings)
        self.setFixedWidth(self.buttons.wanted_width)
        self.flag = KeyButton(FLAG_KEY, "Flag for follow-up", height=MEDIUM)
        self.note = QLineEdit(placeholderText=f"Note on this image ({NOTE_KEY})", maxLength=MAX_NOTE)
        self.note.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.undo = QPushButton("Undo")
        self.redo = QPushButton("Redo")
        for button in (self.undo, self.redo):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        content = column(self.buttons, 8, self.flag, self.note, None, row(self.undo, self.redo, spacing=4), spacing=4)
        content.setContentsMargins(8, 0, 8, 0)
        self.setLayout(column(scrolling(content)))

    def show_state(self, given: str | None, *, flagged: bool, enabled: bool) -> None:
        """Show a question's answer and flag. Without a question, the panel is not `enabled`."""
        self.buttons.show_state(given, enabled=enabled)
        self.flag.setChecked(flagged)
        self.flag.setEnabled(enabled)
        self.note.setEnabled(enabled)


def _in_one_row(buttons: Sequence[KeyButton]) -> QLayout:
    """Lay buttons side by side, each with the share of the width that its title needs."""
    layout = row(*buttons, spacing=2)
    available = TWO_COLUMN_WIDTH - AROUND_BUTTONS - layout.spacing() * (len(buttons) - 1)
    needed = sum(button.width_for_one_line() for button in buttons)
    for button in buttons:
        layout.setStretchFactor(button, button.width_for_one_line())
        button.plan_for_width(available * button.width_for_one_line() // needed)
    return layout


def _in_two_columns(buttons: Sequence[KeyButton]) -> QLayout:
    """Lay buttons down the left column, and then down the right."""
    grid = QGridLayout()
    grid.setSpacing(2)
    rows = math.ceil(len(buttons) / 2)
    for index, button in enumerate(buttons):
        grid.addWidget(button, index % rows, index // rows)
        button.plan_for_width((TWO_COLUMN_WIDTH - AROUND_BUTTONS - grid.spacing()) // 2)
    return grid
