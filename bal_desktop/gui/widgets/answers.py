"""The buttons beside the image."""

import math
from functools import partial

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QPushButton, QSizePolicy, QWidget

from bal_desktop.core import keys
from bal_desktop.core.settings import Settings
from bal_desktop.gui import theme
from bal_desktop.gui.widgets.basics import column, row, scrolling
from bal_desktop.tables import plain
from bal_desktop.text.wording import answer_title

WIDTH, NARROW_WIDTH = 264, 215
ONE_COLUMN_UP_TO = 10


class KeyButton(QPushButton):
    """Paints its own text: a class name may hold an ampersand, or need two lines."""

    def __init__(self, key: str, title: str, height: int, width: int = WIDTH) -> None:
        super().__init__()
        self.key, self.title, self._height, self._width = key, title, height, width
        self.setAccessibleName(title)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setMaximumHeight(self.sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        needed = self.fontMetrics().boundingRect(QRect(0, 0, self._width - 76, 0), Qt.TextFlag.TextWordWrap, self.title)
        return QSize(0, max(24, needed.height() + 6))

    def sizeHint(self) -> QSize:
        return QSize(0, max(self._height, self.minimumSizeHint().height() + 2))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second click of a double click would answer an image that nobody has looked at."""
        event.accept()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.key:
                cap = QRect(8, self.height() // 2 - 9, 20, 19)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.SURROUND))
                painter.drawRoundedRect(cap, 4, 4)
                painter.setPen(QColor(theme.ACCENT if self.isEnabled() else theme.DISABLED))
                painter.drawText(cap, Qt.AlignmentFlag.AlignCenter, self.key)
            painter.setPen(QColor(theme.TEXT if self.isEnabled() else theme.DISABLED))
            alignment = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect().adjusted(38, 0, -4, 0), alignment, self.title)


class AnswerButtons(QWidget):
    answered = Signal(str)

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        classes, many = settings.classes, len(settings.classes) > ONE_COLUMN_UP_TO
        self.wanted_width = 2 * NARROW_WIDTH if many else WIDTH
        self.by_answer: dict[str, KeyButton] = {}
        for answer, key in keys.answer_keys(classes, settings.keys).items():
            height = 24 if many else 42 if answer in classes else 30
            widget = self.by_answer[answer] = KeyButton(
                key, answer_title(answer, classes), height, NARROW_WIDTH if many else WIDTH
            )
            widget.setCheckable(True)
            widget.clicked.connect(partial(self._clicked, answer))
        self._classes, others = (
            list(self.by_answer.items())[: len(classes)],
            list(self.by_answer.values())[len(classes) :],
        )
        self.search = QLineEdit(self, placeholderText="Press /, type part of a class, and Enter")
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.setVisible(many)
        self.search.textChanged.connect(self._show_matches)
        grid, columns = QGridLayout(), 2 if many else 1
        grid.setSpacing(2 if many else 4)
        for index, (_, widget) in enumerate(self._classes):
            across, down = divmod(index, math.ceil(len(classes) / columns))
            grid.addWidget(widget, down, across)
        # Under a long list, the answers that name no class would scroll out of sight.
        self.setLayout(
            column(row(*others, spacing=2), self.search, grid, spacing=4)
            if many
            else column(grid, 8, *others, spacing=4)
        )

    def best_match(self) -> str | None:
        return next(iter(self._matches()), None) if self.search.text().strip() else None

    def _matches(self) -> list[str]:
        """Exact names first, then those that start with what was typed."""
        typed = plain(self.search.text())
        names = {answer: (plain(answer), plain(widget.title)) for answer, widget in self._classes}
        found = [answer for answer, both in names.items() if any(typed in name for name in both)]
        return sorted(
            found,
            key=lambda answer: (typed not in names[answer], not any(name.startswith(typed) for name in names[answer])),
        )

    def _show_matches(self) -> None:
        matches, best = self._matches(), self.best_match()
        for answer, widget in self._classes:
            widget.setEnabled(answer in matches)
            widget.setDown(answer == best)

    def show_state(self, given: str | None, *, enabled: bool) -> None:
        for answer, widget in self.by_answer.items():
            widget.setChecked(answer == given)
        self.setEnabled(enabled)

    def answer_of(self, key: str) -> str | None:
        return next((answer for answer, widget in self.by_answer.items() if key and widget.key == key), None)

    def _clicked(self, answer: str) -> None:
        self.answered.emit(answer)


class AnswerPanel(QWidget):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.buttons = AnswerButtons(settings)
        self.setFixedWidth(self.buttons.wanted_width)
        self.flag = KeyButton(keys.FLAG_KEY, "Flag for follow-up", 30)
        self.flag.setCheckable(True)
        self.note = QLineEdit(placeholderText=f"Note on this image ({keys.NOTE_KEY})", maxLength=2000)
        self.note.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.undo, self.redo = QPushButton("Undo"), QPushButton("Redo")
        for step in (self.undo, self.redo):
            step.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        parts = column(self.buttons, 8, self.flag, self.note, None, row(self.undo, self.redo, spacing=4), spacing=4)
        parts.setContentsMargins(8, 0, 8, 0)
        self.setLayout(column(scrolling(parts)))

    def show_state(self, given: str | None, *, flagged: bool, enabled: bool) -> None:
        self.buttons.show_state(given, enabled=enabled)
        self.flag.setChecked(flagged)
        for part in (self.flag, self.note):
            part.setEnabled(enabled)
