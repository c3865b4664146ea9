"""The buttons of the classes, and of the answers that name none."""

import math
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from bal_desktop.gui.desk.key_button import GAP, MEDIUM, TALL, WIDTH, KeyButton, in_one_row
from bal_desktop.gui.widgets.basics import column
from bal_desktop.spelling import plain
from bal_desktop.study import Settings, answer_keys
from bal_desktop.text.desk import definition_of, short_title
from bal_desktop.text.wording import answer_title

MANY_CLASSES = 10
"""With more classes than this, there is a search."""


class AnswerButtons(QWidget):
    """A button for each answer."""

    answered = Signal(str)
    """Carries the answer whose button was clicked."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        classes = self._classes = settings.classes
        has_many = len(classes) > MANY_CLASSES
        self.by_answer: dict[str, KeyButton] = {}
        for answer, key in answer_keys(classes, settings.keys).items():
            is_class = answer in classes
            title = answer_title(answer, classes) if is_class else short_title(answer, classes)
            height = TALL if is_class and not has_many else MEDIUM
            button = KeyButton(key, title, height=height, tip=definition_of(answer, classes))
            button.setAccessibleName(answer_title(answer, classes))
            button.clicked.connect(partial(self._announce, answer))
            self.by_answer[answer] = button

        self.search = QLineEdit(self, placeholderText="Find a class (/)")
        self.search.setAccessibleName("Find a class")
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.setVisible(has_many)
        self.search.textChanged.connect(self._show_matches)

        self._grid = QGridLayout()
        self._grid.setSpacing(GAP)
        self.arrange(columns=1, width=WIDTH)
        others = [button for answer, button in self.by_answer.items() if answer not in classes]
        self.setLayout(column(self.search, self._grid, 2, in_one_row(others), spacing=GAP))

    def arrange(self, *, columns: int, width: int) -> None:
        """Lay the classes down that many columns, which have that width together."""
        lines = math.ceil(len(self._classes) / columns)
        for index, name in enumerate(self._classes):
            button = self.by_answer[name]
            self._grid.removeWidget(button)
            self._grid.addWidget(button, index % lines, index // lines)
            button.plan_for_width((width + GAP) // columns - GAP)
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(1, columns - 1)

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
