"""Making Qt's own file dialog legible on the dark theme. Where the system has a dialog, that one is shown as it is."""

from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSize, QStandardPaths, QUrl
from PySide6.QtWidgets import QFileDialog, QHeaderView, QSplitter, QToolButton, QTreeView

from bal_desktop.gui.icons import icon

SIZE = QSize(900, 560)
SIDEBAR_WIDTH = 170
ICONS = {
    "backButton": "back",
    "forwardButton": "forward",
    "toParentButton": "up",
    "newFolderButton": "new-folder",
    "listModeButton": "list",
    "detailModeButton": "details",
}
"""The icon of each button, by Qt's name for it. Qt's own are black."""
PLACES = (
    QStandardPaths.StandardLocation.HomeLocation,
    QStandardPaths.StandardLocation.DesktopLocation,
    QStandardPaths.StandardLocation.DocumentsLocation,
    QStandardPaths.StandardLocation.PicturesLocation,
    QStandardPaths.StandardLocation.DownloadLocation,
)


class LegibleFileDialog(QObject):
    """Gives a file dialog icons in the colour `ink`, room for long names, and the user's usual folders."""

    def __init__(self, dialog: QFileDialog, ink: str) -> None:
        super().__init__(dialog)
        self._ink = ink
        dialog.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Act as the dialog appears, since until then Qt is still building and sizing it."""
        if event.type() == QEvent.Type.Show and isinstance(watched, QFileDialog):
            _make_legible(watched, self._ink)
        return False


def _make_legible(dialog: QFileDialog, ink: str) -> None:
    dialog.resize(SIZE.boundedTo(dialog.screen().availableSize() * 0.9))
    for button in dialog.findChildren(QToolButton):
        if button.objectName() in ICONS:
            button.setIcon(icon(ICONS[button.objectName()], ink))
    for files in dialog.findChildren(QTreeView):
        files.header().setStretchLastSection(False)
        files.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        files.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        files.header().setResizeContentsPrecision(50)
    for panes in dialog.findChildren(QSplitter):
        panes.setSizes([SIDEBAR_WIDTH, dialog.width() - SIDEBAR_WIDTH])
    folders = [QStandardPaths.writableLocation(place) for place in PLACES]
    usual = [QUrl.fromLocalFile(folder) for folder in folders if Path(folder).is_dir()]
    present = dialog.sidebarUrls()
    dialog.setSidebarUrls(present + [url for url in usual if url not in present])
