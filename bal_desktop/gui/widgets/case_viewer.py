"""A viewer that loads its own image, for pages where nothing needs loading ahead."""

from PySide6.QtCore import Qt

from bal_desktop.gui.image_loader import ImageLoader, full_picture
from bal_desktop.gui.widgets.viewer import Viewer
from bal_desktop.study import Case, View


class CaseViewer(Viewer):
    """Is told which file to show, and stays blank until that is decoded."""

    def __init__(self) -> None:
        super().__init__()
        self._wanted: View | None = None
        self._loader = ImageLoader(full_picture, self)
        self._loader.loaded.connect(self._show_loaded, Qt.ConnectionType.QueuedConnection)

    def show_case(self, case: Case | None, otherwise: str) -> None:
        """Show a case's image, or without a case the message `otherwise`."""
        self.show_source(View(case.path, case.sha256) if case else None, otherwise)

    def show_source(self, source: View | None, otherwise: str) -> None:
        """Show a file, or without one the message `otherwise`."""
        self._wanted = source
        self.show_message("" if source else otherwise)
        self._loader.want([source] if source else [])
        self._show_loaded()

    def _show_loaded(self) -> None:
        picture = self._loader.get(self._wanted) if self._wanted else None
        if picture and picture is not self.picture:
            self.show_picture(picture, f"This image cannot be shown: {picture.problem}.")
