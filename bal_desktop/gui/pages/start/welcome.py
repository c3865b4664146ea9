"""The first page."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QLayout, QListWidget, QListWidgetItem, QWidget

from bal_desktop import preferences
from bal_desktop.assets import asset
from bal_desktop.gui.widgets.activity import Activity
from bal_desktop.gui.widgets.basics import button, centred, column, named, row, text

DISCLAIMER = "A research tool, not a medical device. Images and answers stay on this computer."
RECENT_IN_VIEW = 5


class WelcomePage(QWidget):
    """Offers a new study, an existing one, the demo and the recent studies."""

    new_asked = Signal()
    open_asked = Signal()
    demo_asked = Signal()
    recent_chosen = Signal(object)
    """Carries the study's folder."""

    def __init__(self) -> None:
        super().__init__()
        self.new = button("New study…", self.new_asked.emit, "primary")
        self.open = button("Open a study…", self.open_asked.emit)
        self.demo = button("Try the demo", self.demo_asked.emit)
        for choice in (self.new, self.open, self.demo):
            choice.setMinimumHeight(42)
            choice.setAutoDefault(True)
        self.activity = Activity()
        self._recent_title = text("Recent studies", "heading")
        self.recent = named("Recent studies", QListWidget())
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.setCursor(Qt.CursorShape.PointingHandCursor)
        self.recent.itemClicked.connect(self._choose)
        self.recent.itemActivated.connect(self._choose)

        content = column(
            _heading(),
            16,
            row(self.new, self.open, self.demo),
            self.activity,
            self._recent_title,
            self.recent,
            8,
            text(DISCLAIMER, "quiet", wrap=True),
        )
        self.setLayout(centred(content, 600))

    def showEvent(self, event: QShowEvent) -> None:
        """List the recent studies afresh."""
        folders = preferences.recent_studies()
        self.recent.clear()
        for folder in folders:
            item = QListWidgetItem(f"{folder.name}   ·   {folder.parent}", self.recent)
            item.setData(Qt.ItemDataRole.UserRole, str(folder))
        if folders:
            rows = min(RECENT_IN_VIEW, len(folders))
            self.recent.setFixedHeight(rows * self.recent.sizeHintForRow(0) + 4)
        self._recent_title.setVisible(bool(folders))
        self.recent.setVisible(bool(folders))
        self.new.setFocus()

    def _choose(self, item: QListWidgetItem) -> None:
        self.recent_chosen.emit(Path(item.data(Qt.ItemDataRole.UserRole)))


def _heading() -> QLayout:
    icon = text()
    icon.setPixmap(QIcon(str(asset("icon.svg"))).pixmap(64))
    tagline = text("Label the images that matter. The model learns as you go.", "quiet", wrap=True)
    words = column(text("BAL Desktop", "title"), tagline, spacing=2)
    heading = row(icon, words, spacing=16)
    heading.setStretchFactor(words, 1)
    return heading
