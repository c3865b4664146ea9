"""What a study shows with each question: chosen columns, and the lesion's other views."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QWidget

from bal_desktop.gui.image_loader import THUMBNAIL_SIZE, ImageLoader, Wanted, thumbnail
from bal_desktop.gui.widgets.basics import column, scrolling, text
from bal_desktop.study import MAX_VIEWS, View

SCROLL_BAR_ROOM = 18


class MetadataPanel(QWidget):
    """A narrow column beside the image, with a line for each cell and a thumbnail for each other view."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(THUMBNAIL_SIZE[0] + SCROLL_BAR_ROOM)
        self.details = text(wrap=True)
        self._views_title = text("Other views", "quiet")
        self.views = [text() for _ in range(MAX_VIEWS)]
        content = column(self.details, self._views_title, *self.views, None, spacing=4)
        self.setLayout(column(scrolling(content)))

        self._wanted: list[Wanted] = []
        self._loader = ImageLoader(thumbnail, self)
        self._loader.loaded.connect(self._show_views, Qt.ConnectionType.QueuedConnection)

    def show_metadata(self, cells: Sequence[tuple[str, str]], views: Sequence[View]) -> None:
        """Show what `Study.presentation` returns."""
        self.details.setText("\n".join(f"{name}: {cell or 'unknown'}" for name, cell in cells))
        self._views_title.setVisible(bool(views))
        self._wanted = [Wanted(*view) for view in views]
        self._loader.want(self._wanted)
        self._show_views()

    def _show_views(self) -> None:
        for label in self.views:
            label.setPixmap(QPixmap())
        for label, source in zip(self.views, self._wanted, strict=False):
            picture = self._loader.get(source)
            if picture and picture.levels:
                label.setPixmap(QPixmap.fromImage(picture.levels[0]))
