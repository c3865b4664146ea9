"""A button that shows its key."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLayout, QPushButton, QSizePolicy

from bal_desktop.gui import theme
from bal_desktop.gui.widgets.basics import row

# Sizes in pixels.
WIDTH = 252
"""What a button can count on in the panel, beside its margins and a scroll bar."""
CAP_SIZE = 17
LEFT_OF_TITLE = 25
AROUND_TITLE = LEFT_OF_TITLE + 2
GAP = 3
TALL = 42
MEDIUM = 30
LOW = 24


class KeyButton(QPushButton):
    """A checkable button with its key. It paints its own title, which may hold an ampersand or need several lines."""

    def __init__(self, key: str, title: str, *, height: int = MEDIUM, tip: str = "") -> None:
        super().__init__()
        self.key = key
        self.title = title
        self._wanted_height = height
        self._least_height = LOW
        self.wrapping = Qt.TextFlag.TextWordWrap
        self.setCheckable(True)
        self.setAccessibleName(title)
        self.setAccessibleDescription(tip)
        self.setToolTip(f"<p>{escape(tip)}</p>" if tip else "")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.plan_for_width(WIDTH)

    def plan_for_width(self, width: int) -> None:
        """Become high enough for the whole title, if the button is at least this wide."""
        room = QRect(0, 0, width - AROUND_TITLE, 0)
        has_long_word = (
            self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, self.title).width() > room.width()
        )
        self.wrapping = Qt.TextFlag.TextWrapAnywhere if has_long_word else Qt.TextFlag.TextWordWrap
        self._least_height = max(LOW, self.fontMetrics().boundingRect(room, self.wrapping, self.title).height() + 4)
        self.setMaximumHeight(self.sizeHint().height())
        self.updateGeometry()

    def show_title(self, title: str) -> None:
        """Change the title, cut to one line so that the button keeps its height."""
        self.title = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, WIDTH - AROUND_TITLE)
        self.setAccessibleName(title)
        self.update()

    def width_for_one_line(self) -> int:
        """Return how wide the button must be for its title to stand on one line."""
        return self.fontMetrics().horizontalAdvance(self.title) + AROUND_TITLE + 1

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
                key_cap = QRect(4, (self.height() - CAP_SIZE) // 2, CAP_SIZE, CAP_SIZE)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.SURROUND))
                painter.drawRoundedRect(key_cap, 4, 4)
                painter.setPen(QColor(theme.ACCENT if self.isEnabled() else theme.DISABLED))
                painter.drawText(key_cap, Qt.AlignmentFlag.AlignCenter, self.key)
            painter.setPen(QColor(theme.TEXT if self.isEnabled() else theme.DISABLED))
            room = self.rect().adjusted(LEFT_OF_TITLE, 0, LEFT_OF_TITLE - AROUND_TITLE, 0)
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter | self.wrapping, self.title)


def fit_in_one_row(buttons: Sequence[KeyButton]) -> bool:
    """Return whether buttons can stand side by side, each with its title on one line."""
    return sum(button.width_for_one_line() + GAP for button in buttons) - GAP <= WIDTH


def in_one_row(buttons: Sequence[KeyButton]) -> QLayout:
    """Lay buttons side by side, each with the share of the width that its title needs."""
    layout = row(*buttons, spacing=GAP)
    available = WIDTH - GAP * (len(buttons) - 1)
    needed = sum(button.width_for_one_line() for button in buttons)
    for button in buttons:
        layout.setStretchFactor(button, button.width_for_one_line())
        button.plan_for_width(available * button.width_for_one_line() // needed)
    return layout
