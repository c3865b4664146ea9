"""The slim bar above an open study: one side's pages, what the model is doing, the reader, and the other side."""

from functools import partial

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QPushButton, QSizePolicy

from bal_desktop.gui import theme
from bal_desktop.gui.app.page_table import PAGES, SWITCH_SIDE_SHORTCUT, Page, Side
from bal_desktop.gui.icons import icon
from bal_desktop.gui.keys import spelled
from bal_desktop.gui.widgets.activity import Activity
from bal_desktop.gui.widgets.basics import button, row, set_look, text

HEIGHT = 34
ICON = 18
ICON_GAP = 7
ROOMY_WIDTH = 1180
"""In a narrower window the researcher's many pages go without their icons."""
PADDING = 13
NARROW_PADDING = 9
BADGE_HEIGHT = 14
LARGEST_BADGE = 99
ENTER = "Researcher’s side…"
LEAVE = "Back to labelling"
SHORT_LEAVE = "Label"


class PageButton(QAbstractButton):
    """A page's icon and title. Its count lies over the icon, so that no count changes its size."""

    def __init__(self, page: Page) -> None:
        super().__init__()
        self.page = page
        self.count = 0
        self._has_icon = True
        self.setText(page.title)
        self.setCheckable(True)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        self.show_count(0)

    def show_count(self, count: int) -> None:
        """Show how much waits on the page."""
        self.count = count
        waiting = f"{count:,} {self.page.waiting.phrase}" if count and self.page.waiting else ""
        title = f"{self.page.title}: {waiting}" if waiting else self.page.title
        self.setToolTip(with_shortcut(title, self.page.shortcut))
        self.setAccessibleDescription(waiting)
        self.update()

    def set_has_icon(self, has_icon: bool) -> None:
        """Show the icon, or save its room."""
        self._has_icon = has_icon
        self.updateGeometry()

    def nextCheckState(self) -> None:
        """Leave the check to the bar, which marks the page that is really in view."""

    def sizeHint(self) -> QSize:
        """Ask for the room of the icon and the title."""
        around = 2 * PADDING + ICON + ICON_GAP if self._has_icon else 2 * NARROW_PADDING
        return QSize(self.fontMetrics().horizontalAdvance(self.text()) + around, HEIGHT - 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the icon, the title and the count, and underline the page in view."""
        mark = theme.ACCENT if self.page.side is Side.CLINICIAN else theme.WARNING
        ink = theme.TEXT if self.isChecked() or self.underMouse() else theme.QUIET
        icon_rect = QRect(PADDING, (self.height() - ICON) // 2, ICON, ICON)
        title_left = PADDING + ICON + ICON_GAP if self._has_icon else NARROW_PADDING
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.isChecked():
                painter.fillRect(self.rect(), QColor(theme.RAISED))
                painter.fillRect(0, self.height() - 2, self.width(), 2, QColor(mark))
            painter.setPen(QColor(ink))
            painter.drawText(self.rect().adjusted(title_left, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self.text())
            if self._has_icon:
                icon(self.page.icon, mark if self.isChecked() else ink).paint(painter, icon_rect)
            if self.count:
                self._paint_badge(painter, right=title_left - 2)

    def _paint_badge(self, painter: QPainter, right: int) -> None:
        number = f"{LARGEST_BADGE}+" if self.count > LARGEST_BADGE else str(self.count)
        font = painter.font()
        font.setPixelSize(10)
        font.setBold(True)
        painter.setFont(font)
        width = max(BADGE_HEIGHT, painter.fontMetrics().horizontalAdvance(number) + 6)
        badge = QRectF(max(0, right - width), 2, width, BADGE_HEIGHT)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.WARNING))
        painter.drawRoundedRect(badge, BADGE_HEIGHT / 2, BADGE_HEIGHT / 2)
        painter.setPen(QColor(theme.SURROUND))
        painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, number)


class TopBar(QFrame):
    """Shows the pages of the side in view. It never takes the keyboard, as all in it has a shortcut."""

    page_chosen = Signal(object)
    """Carries a `Page`."""
    switch_asked = Signal()
    """The user wants the other side."""
    pause_asked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("top-bar")
        self.setFixedHeight(HEIGHT)
        self.side_name = text("Researcher", "side")
        self.buttons = {page.title: PageButton(page) for page in PAGES}
        self.activity = Activity(slim=True)
        self.activity.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.pause = button("", self.pause_asked.emit, "flat")
        self.switch = button("", self.switch_asked.emit, "flat")
        for page_button in self.buttons.values():
            page_button.clicked.connect(partial(self._choose, page_button.page))
        for part in (*self.buttons.values(), self.pause, self.switch):
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        self._row = row(self.side_name, *self.buttons.values(), 8, self.activity, self.pause, self.switch, 4, spacing=0)
        self._row.setStretchFactor(self.activity, 1)
        self.setLayout(self._row)
        self.show_paused(False)
        self.show_current(PAGES[0])

    def add_reader(self, reader: QPushButton) -> None:
        """Take in the reader's button. It comes first on the right, so that a longer name moves no other button."""
        reader.setIcon(icon("reader", theme.QUIET))
        reader.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._row.insertWidget(self._row.indexOf(self.pause), reader)

    def show_current(self, current: Page) -> None:
        """Mark the page in view, among the pages of its side."""
        for page_button in self.buttons.values():
            page_button.setVisible(page_button.page.side is current.side)
            page_button.setChecked(page_button.page is current)
        is_researcher = current.side is Side.RESEARCHER
        self.side_name.setVisible(is_researcher)
        set_look(self, current.side.value)
        self.switch.setIcon(icon("back", theme.WARNING) if is_researcher else icon("lock", theme.QUIET))
        purpose = "Leave the researcher’s side" if is_researcher else "Results, settings, and what labelling hides"
        self.switch.setToolTip(with_shortcut(purpose, SWITCH_SIDE_SHORTCUT))
        self._fit()

    def show_paused(self, paused: bool) -> None:
        """Have the pause button say what a click would do."""
        title = "Resume learning" if paused else "Pause learning"
        self.pause.setIcon(icon("play", theme.WARNING) if paused else icon("pause", theme.QUIET))
        self.pause.setAccessibleName(title)
        self.pause.setToolTip(with_shortcut(title, "Ctrl+P"))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the new width."""
        self._fit()

    def minimumSizeHint(self) -> QSize:
        """Ask for no width, or a change of side could widen the window."""
        return QSize(0, HEIGHT)

    def _fit(self) -> None:
        """Shorten the researcher's side where there is little room."""
        is_researcher = not self.side_name.isHidden()
        is_tight = is_researcher and self.width() < ROOMY_WIDTH
        for page_button in self.buttons.values():
            page_button.set_has_icon(not is_tight)
        if is_researcher:
            self.switch.setText(SHORT_LEAVE if is_tight else LEAVE)
        else:
            self.switch.setText(ENTER)

    def _choose(self, page: Page) -> None:
        self.page_chosen.emit(page)


def with_shortcut(title: str, shortcut: str) -> str:
    """Write a tooltip that ends in a shortcut."""
    return f"{title}  ({spelled(shortcut)})"
