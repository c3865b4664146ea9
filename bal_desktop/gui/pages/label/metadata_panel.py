"""What a study shows with each question: chosen columns, and the lesion's other views."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QWidget

from bal_desktop.core.clinical_metadata import MAX_VIEWS
from bal_desktop.gui.image_loader import THUMBNAIL_SIZE, ImageLoader, Wanted, thumbnail
from bal_desktop.gui.widgets.basics import column, scrolling, text
from bal_desktop.study import Question


class MetadataPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(THUMBNAIL_SIZE[0] + 18)
        self.details, self._title = text(wrap=True), text("Other views", "quiet")
        self.views = [text() for _ in range(MAX_VIEWS)]
        self._wanted: list[Wanted] = []
        self._loader = ImageLoader(thumbnail, self)
        self._loader.loaded.connect(self._show_views, Qt.ConnectionType.QueuedConnection)
        self.setLayout(column(scrolling(column(self.details, self._title, *self.views, None, spacing=4))))

    def show_context(self, details: Sequence[tuple[str, str]], views: Sequence[Question]) -> None:
        self.details.setText("\n".join(f"{name}: {value or 'unknown'}" for name, value in details))
        self._wanted = [Wanted.of(view) for view in views]
        self._loader.want(self._wanted)
        self._title.setVisible(bool(views))
        self._show_views()

    def _show_views(self) -> None:
        for index, view in enumerate(self.views):
            picture = self._loader.get(self._wanted[index]) if index < len(self._wanted) else None
            view.setPixmap(QPixmap.fromImage(picture.levels[0]) if picture and picture.levels else QPixmap())
