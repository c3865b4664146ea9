"""How the reader likes to look at cases, which holds on every page."""

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QWidget

from bal_desktop.gui.app import layout_memory
from bal_desktop.gui.widgets.basics import column
from bal_desktop.gui.widgets.viewer import Viewer

SIDE_BY_SIDE_SWITCH = "side-by-side"
WINDOW_SIZE = (800, 600)


class SecondMonitor(QWidget):
    """A window with nothing but the image. It never takes the keyboard, so the answers' keys go on working."""

    closed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window | Qt.WindowType.WindowDoesNotAcceptFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setWindowTitle("Image – BAL Desktop")
        self.viewer = Viewer()
        self.setLayout(column(self.viewer))

    def open_beside(self, main_window: QWidget) -> None:
        """Fill another screen than the main window's. Where there is none, open as a window that can be moved."""
        others = [screen for screen in QGuiApplication.screens() if screen is not main_window.screen()]
        if others:
            self.setScreen(others[0])
            self.setGeometry(others[0].geometry())
            self.setWindowState(Qt.WindowState.WindowFullScreen)
        else:
            self.resize(*WINDOW_SIZE)
        self.show()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Announce that the user has closed it."""
        self.closed.emit()


class Viewing(QObject):
    """Whether a case's views stand side by side, and whether the image is on a second monitor too."""

    changed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._parent = parent
        self.side_by_side = bool(layout_memory.saved_switch(SIDE_BY_SIDE_SWITCH))
        self.monitor: SecondMonitor | None = None

    def toggle_side_by_side(self) -> None:
        """Show two views at once, or one again, and remember that."""
        self.side_by_side = not self.side_by_side
        layout_memory.remember_switch(SIDE_BY_SIDE_SWITCH, on=self.side_by_side)
        self.changed.emit()

    def toggle_monitor(self) -> None:
        """Open the window with the image alone, or close it."""
        if self.monitor:
            self.monitor.close()
            return
        self.monitor = SecondMonitor(self._parent)
        self.monitor.closed.connect(self._forget_monitor)
        self.monitor.open_beside(self._parent.window())
        self.changed.emit()

    def toggle_full_screen(self) -> None:
        """Let the main window fill its screen, or put it back as it was."""
        window = self._parent.window()
        window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _forget_monitor(self) -> None:
        if self.monitor:
            self.monitor.deleteLater()
            self.monitor = None
            self.changed.emit()
