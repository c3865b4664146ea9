"""A list of a field's options that opens over the panel, so that nothing has to move aside for it."""

from collections.abc import Collection, Mapping
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

from bal_desktop.gui import keys
from bal_desktop.gui.desk.key_button import GAP, WIDTH, KeyButton
from bal_desktop.gui.widgets.basics import column, scrolling, text
from bal_desktop.gui.widgets.key_page import KeyPage

MARGIN = 8
SCROLL_BAR_ROOM = 14


class Picker(KeyPage):
    """Shows buttons that are pressed by their keys, or by the arrows and Space.

    Enter, Esc and `own_key` close it, and so does a choice unless it `stays_open`.
    """

    picked = Signal(str)
    """Carries the option whose button was pressed."""

    def __init__(
        self, title: str, buttons: Mapping[str, KeyButton], own_key: str, parent: QWidget, *, stays_open: bool
    ) -> None:
        super().__init__()
        self.setParent(parent, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)  # The click that closes it must not answer.
        self.setAccessibleName(title)
        self.buttons = buttons
        self._own_key = own_key
        self._stays_open = stays_open
        # The second click of a double click must not reach the answer button that lies beneath.
        self._close_soon = QTimer(self, singleShot=True, interval=QApplication.doubleClickInterval())
        self._close_soon.timeout.connect(self.close)
        for option, button in buttons.items():
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(partial(self._announce, option))
        self._content = column(text(title, "heading", wrap=True), *buttons.values(), spacing=GAP, margin=MARGIN)
        area = scrolling(self._content)
        area.setObjectName("picker")
        self.setLayout(column(area))

    def show_checked(self, options: Collection[str]) -> None:
        """Check the buttons of these options, and no others."""
        for option, button in self.buttons.items():
            button.setChecked(option in options)

    def open_at(self, anchor: QWidget) -> None:
        """Open below a widget, and within its window."""
        window = anchor.window()
        height = min(self._content.sizeHint().height() + 2, window.height())
        width = WIDTH + 2 * MARGIN + SCROLL_BAR_ROOM
        corner = anchor.mapTo(window, QPoint(0, 0))
        left = min(corner.x() - MARGIN, window.width() - width)
        top = min(corner.y() + anchor.height(), window.height() - height)
        self.resize(width, height)
        self.move(window.mapToGlobal(QPoint(left, top)))
        self._close_soon.stop()
        self.show()
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Press the button of a key, move between the buttons, or close."""
        name = keys.key_name(event)
        pressed = next((button for button in self.buttons.values() if name and button.key == name), None)
        if pressed:
            pressed.click()
            self.setVisible(self._stays_open)
        elif name == self._own_key != "" or event.key() in (*keys.ENTER, Qt.Key.Key_Escape):
            self.close()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.focusNextPrevChild(event.key() == Qt.Key.Key_Down)

    def _announce(self, option: str) -> None:
        self.picked.emit(option)
        if not self._stays_open:
            self._close_soon.start()
