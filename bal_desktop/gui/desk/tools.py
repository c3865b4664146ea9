"""The commands for looking at a case. The View menu and the buttons under the image are both made from this table."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QToolButton, QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.icons import icon
from bal_desktop.gui.keys import spelled
from bal_desktop.gui.widgets.basics import row

if TYPE_CHECKING:
    from bal_desktop.gui.desk.case_page import CasePage

ICON_SIZE = QSize(18, 18)


class Tool(NamedTuple):
    """One command. Without an icon, it is only in the menu."""

    title: str
    shortcut: str
    icon: str
    use: Callable[["CasePage"], object]


def _show_original_pixels(page: "CasePage") -> None:
    for viewer in page.case.zoomed_viewers():
        viewer.zoom_to(1)


TOOLS = (
    Tool("Darker", "Ctrl+Down", "darker", lambda page: page.case.adjust(brightness=-1)),
    Tool("Brighter", "Ctrl+Up", "brighter", lambda page: page.case.adjust(brightness=1)),
    Tool("Less contrast", "Ctrl+Left", "less-contrast", lambda page: page.case.adjust(contrast=-1)),
    Tool("More contrast", "Ctrl+Right", "more-contrast", lambda page: page.case.adjust(contrast=1)),
    Tool("Rotate", "Ctrl+R", "rotate", lambda page: page.case.adjust(turns=1)),
    Tool("Reset the image", "Ctrl+0", "reset", lambda page: page.case.reset()),
    Tool("Original pixels", "Ctrl+1", "", _show_original_pixels),
    Tool("Views side by side", "Ctrl+D", "side-by-side", lambda page: page.viewing.toggle_side_by_side()),
    Tool("Image on a second monitor", "F12", "monitor", lambda page: page.viewing.toggle_monitor()),
    Tool("Full screen", "F11", "full-screen", lambda page: page.viewing.toggle_full_screen()),
)


class ToolBar(QWidget):
    """A small button for each tool that has an icon."""

    def __init__(self, page: "CasePage") -> None:
        super().__init__()
        self.buttons = {tool.title: _tool_button(tool, page) for tool in TOOLS if tool.icon}
        self.setLayout(row(*self.buttons.values(), spacing=0))


def icon_button(name: str, title: str, action: Callable[[], object]) -> QToolButton:
    """Make a flat button that shows an icon, and leaves the keyboard with the page."""
    button = QToolButton(autoRaise=True)
    button.setIcon(icon(name, theme.QUIET))
    button.setIconSize(ICON_SIZE)
    button.setAccessibleName(title)
    button.setToolTip(title)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.clicked.connect(lambda: action())
    return button


def _tool_button(tool: Tool, page: "CasePage") -> QToolButton:
    button = icon_button(tool.icon, tool.title, partial(tool.use, page))
    button.setToolTip(f"{tool.title} ({spelled(tool.shortcut)})")
    return button
