"""The frame of every page that shows one case at a time."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui import keys
from bal_desktop.gui.desk.case_view import CaseView
from bal_desktop.gui.desk.side_panel import SidePanel
from bal_desktop.gui.desk.tools import ToolBar
from bal_desktop.gui.desk.viewing import Viewing
from bal_desktop.gui.image_loader import Picture
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import ElidedLabel, column, row, set_look
from bal_desktop.gui.widgets.key_page import KeyPage
from bal_desktop.study import Identified, Presentation, View

IMAGE_SHARE = 0.6
"""The least share of the page's width that the image gets."""
PANEL_WIDTH = 280
"""That of the column to the right of the image."""
NARROWEST_SIDE = 72
WIDEST_SIDE = 280
NO_CASE = Presentation(views=(), facts=(), is_whole_case=False)


class CasePage(KeyPage):
    """Shows a case between its side panel and whatever a page puts to its right, and takes the keys for looking at it.

    A page adds its own parts to `below` and `columns`, and overrides `step` and `go_back` to move between cases.
    """

    def __init__(self, model: StudyModel, viewing: Viewing) -> None:
        super().__init__()
        self._model = model
        self._study = model.study
        self.viewing: Viewing = viewing
        self.presentation = NO_CASE
        self.panel_width = PANEL_WIDTH
        self.case: CaseView = CaseView(viewing)
        self.viewer = self.case.viewer
        self.side = SidePanel(self.case)
        self.line = ElidedLabel("quiet")
        self.tools = ToolBar(self)

        self.below = column(spacing=4)
        """What stands between the image and the last line."""
        self.below.setContentsMargins(6, 0, 0, 0)
        self.last_line = row(6, self.line, self.tools, spacing=4)
        self.last_line.setStretchFactor(self.line, 1)
        middle = row(self.side, self.case, spacing=0)
        middle.setStretchFactor(self.case, 1)
        left = column(middle, 4, self.below, self.last_line, spacing=0)
        left.setStretchFactor(middle, 1)
        self.columns = row(left, spacing=0)
        self.setLayout(self.columns)
        self.case.case_failed.connect(self.show_failure)

    def show_case(self, case: Identified | None, otherwise: str = "") -> None:
        """Show a case with all that may be shown with it, or without one the message `otherwise`."""
        self.presentation = self._study.presentation(case) if case else NO_CASE
        self.case.show_case(self.presentation.views, otherwise)
        had_room = self.side.shows_case
        self.side.show_facts(self.presentation.facts)
        if self.side.shows_case != had_room:
            self.fit_side()

    def views_of(self, case: Identified) -> tuple[View, ...]:
        """Return a case's views, the one that stands for it first."""
        return self._study.presentation(case).views

    def show_line(self, message: str, *, stands_out: bool = False) -> None:
        """Write the line under the image."""
        self.line.setText(message)
        self.line.setToolTip(f"<p>{escape(message)}</p>")  # A narrow window cuts it short.
        set_look(self.line, "notice" if stands_out else "quiet")

    def add_to_last_line(self, widget: QWidget) -> None:
        """Put a widget between the line and the tools."""
        self.last_line.insertWidget(self.last_line.indexOf(self.tools), widget)

    def show_failure(self, picture: Picture) -> None:
        """Say why no view of the case can be shown."""
        self.viewer.show_picture(picture, f"This image cannot be shown: {picture.problem}.")

    def step(self, steps: int) -> None:
        """Go to the next case, or with -1 to the one before."""

    def go_back(self) -> None:
        """Do what Esc does on this page."""

    def press_character(self, name: str) -> None:
        """Act on a digit or a letter."""

    def press_other(self, key: int) -> None:
        """Act on a key that is neither."""
        if key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.step(1 if key == Qt.Key.Key_Right else -1)
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.case.step_view(1 if key == Qt.Key.Key_Down else -1)
        elif key == Qt.Key.Key_Escape:
            self.go_back()
        for viewer in self.case.zoomed_viewers():
            if key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal):
                viewer.zoom_by(1)
            elif key == Qt.Key.Key_Minus:
                viewer.zoom_by(-1)
            elif key == Qt.Key.Key_Space:
                viewer.toggle_zoom()

    def room_beside_image(self) -> int:
        """Return the width that the image's share leaves for the panels on both sides."""
        return int(self.width() * (1 - IMAGE_SHARE)) - 1

    def side_room(self) -> int:
        """Return the width that the side panel can have beside the image's share."""
        return min(max(self.room_beside_image() - self.panel_width, NARROWEST_SIDE), WIDEST_SIDE)

    def fit_side(self) -> None:
        """Give the side panel its width, if it has anything to show."""
        self.side.setFixedWidth(self.side_room() if self.side.shows_case else 0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Pass a key on by its kind."""
        name = keys.key_name(event)
        if name:
            self.press_character(name)
        elif not event.modifiers() & keys.COMMAND:
            self.press_other(event.key())

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Share the width out again."""
        self.fit_side()

    def showEvent(self, event: QShowEvent) -> None:
        """Take the keyboard. The case counts as seen from its next paint."""
        self.viewer.shown_at = None
        self.setFocus()
