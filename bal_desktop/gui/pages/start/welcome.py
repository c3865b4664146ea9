"""The first page."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from bal_desktop import preferences
from bal_desktop.assets import asset
from bal_desktop.gui.widgets.activity import Activity
from bal_desktop.gui.widgets.basics import button, centred, column, row, text

DISCLAIMER = "A research tool, not a medical device. Images and answers stay on this computer."


class WelcomePage(QWidget):
    new_asked = Signal()
    open_asked = Signal()
    demo_asked = Signal()
    recent_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        icon = text()
        icon.setPixmap(QIcon(str(asset("icon.svg"))).pixmap(64))
        self.new = button("New study…", self.new_asked.emit, "primary")
        self.open = button("Open a study…", self.open_asked.emit)
        self.demo = button("Try the demo", self.demo_asked.emit)
        for choice in (self.new, self.open, self.demo):
            choice.setMinimumHeight(42)
            choice.setAutoDefault(True)
        self.activity = Activity()
        self._recent_title = text("Recent studies", "heading")
        self.recent = QListWidget()
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.setCursor(Qt.CursorShape.PointingHandCursor)
        self.recent.itemClicked.connect(self._choose)
        self.recent.itemActivated.connect(self._choose)
        tagline = text("Label the images that matter. The model learns as you go.", "quiet", wrap=True)
        heading = row(icon, column(text("BAL Desktop", "title"), tagline, spacing=2), spacing=16)
        heading.setStretch(1, 1)
        parts = heading, 16, row(self.new, self.open, self.demo), self.activity, self._recent_title, self.recent
        self.setLayout(centred(column(*parts, 8, text(DISCLAIMER, "quiet", wrap=True)), 600))

    def showEvent(self, event: QShowEvent) -> None:
        self.recent.clear()
        for folder in preferences.recent_studies():
            item = QListWidgetItem(f"{folder.name}   ·   {folder.parent}", self.recent)
            item.setData(Qt.ItemDataRole.UserRole, str(folder))
        self.recent.setFixedHeight(max(0, self.recent.sizeHintForRow(0)) * min(5, self.recent.count()) + 4)
        for part in (self._recent_title, self.recent):
            part.setVisible(self.recent.count() > 0)
        self.new.setFocus()

    def _choose(self, item: QListWidgetItem) -> None:
        self.recent_chosen.emit(Path(item.data(Qt.ItemDataRole.UserRole)))
