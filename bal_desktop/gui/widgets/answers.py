"""The buttons beside the image."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLineEdit, QPushButton, QSizePolicy, QWidget

from bal_desktop.gui import keys, theme
from bal_desktop.gui.widgets.basics import column, row, scrolling
from bal_desktop.study.wording import answer_title

WIDTH = 264


class KeyButton(QPushButton):
    """Paints its own text: a class name may hold an ampersand, or need two lines."""

    def __init__(self, key: str, title: str, height: int) -> None:
        super().__init__()
        self.key, self.title, self._height = key, title, height
        self.setAccessibleName(title)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setMaximumHeight(self.sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        needed = self.fontMetrics().boundingRect(QRect(0, 0, WIDTH - 76, 0), Qt.TextFlag.TextWordWrap, self.title)
        return QSize(0, max(24, needed.height() + 6))

    def sizeHint(self) -> QSize:
        return QSize(0, max(self._height, self.minimumSizeHint().height() + 6))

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
    WIDTH = WIDTH
    answered = Signal(str)

    def __init__(self, classes: Sequence[str]) -> None:
        super().__init__()
        self.by_answer: dict[str, KeyButton] = {}
        for answer, key in keys.answer_keys(classes).items():
            widget = self.by_answer[answer] = KeyButton(
                key, answer_title(answer, classes), 42 if answer in classes else 30
            )
            widget.setCheckable(True)
            widget.clicked.connect(partial(self._clicked, answer))
        buttons = list(self.by_answer.values())
        self.setLayout(column(*buttons[: len(classes)], 8, *buttons[len(classes) :], spacing=4))

    def show_state(self, given: str | None, *, enabled: bool) -> None:
        for answer, widget in self.by_answer.items():
            widget.setChecked(answer == given)
        self.setEnabled(enabled)

    def answer_of(self, key: str) -> str | None:
        return next((answer for answer, widget in self.by_answer.items() if key and widget.key == key), None)

    def _clicked(self, answer: str) -> None:
        self.answered.emit(answer)


class AnswerPanel(QWidget):
    def __init__(self, classes: Sequence[str]) -> None:
        super().__init__()
        self.setFixedWidth(WIDTH)
        self.buttons = AnswerButtons(classes)
        self.flag = KeyButton(keys.FLAG, "Flag for follow-up", 30)
        self.flag.setCheckable(True)
        self.note = QLineEdit(placeholderText=f"Note on this image ({keys.NOTE})", maxLength=2000)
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
