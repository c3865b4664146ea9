"""A table's first rows, each with the picture that it was matched to."""

from PIL import ImageOps
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QAbstractItemView, QTableWidget, QTableWidgetItem

from bal_desktop.gui import theme
from bal_desktop.gui.image_loader import ImageLoader, Picture, to_qt
from bal_desktop.images import load
from bal_desktop.study import View
from bal_desktop.tables import Preview

THUMBNAIL_SIZE = (80, 60)
VIEWS_SHOWN = 3
COLUMNS_SHOWN = 60
CHARACTERS_SHOWN = 80
WIDEST_COLUMN = 220
HIDDEN = "hidden"


class FirstRows(QTableWidget):
    """Shows a preview's rows. Close it before it is destroyed."""

    def __init__(self) -> None:
        super().__init__()
        self.setWordWrap(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.verticalHeader().setDefaultSectionSize(THUMBNAIL_SIZE[1] + 4)
        self._wanted: dict[tuple[int, int], View] = {}
        """The picture of each cell that has one, by its row and its column."""
        self._loader = ImageLoader(_thumbnail, self)
        self._loader.loaded.connect(self._show_pictures, Qt.ConnectionType.QueuedConnection)

    def show_preview(self, preview: Preview, *, with_diagnoses: bool) -> None:
        """Show the rows. Without diagnoses, no picture stands beside a cell that may give its class away."""
        views = min(VIEWS_SHOWN, max((len(row.paths) for row in preview.rows), default=1) or 1)
        # The names stand next to their pictures.
        columns = sorted(
            range(len(preview.titles)), key=lambda column: preview.titles[column] not in preview.image_columns
        )
        columns = columns[:COLUMNS_SHOWN]
        titles = [preview.titles[column] for column in columns]
        self.clear()
        self.setRowCount(len(preview.rows))
        self.setColumnCount(views + len(titles))
        self.setHorizontalHeaderLabels(["Image", *[""] * (views - 1), *(title[:CHARACTERS_SHOWN] for title in titles)])
        self.setVerticalHeaderLabels([str(row.line) for row in preview.rows])
        self._wanted = {}
        for number, row in enumerate(preview.rows):
            for view, path in enumerate(row.paths[:views]):
                self._wanted[number, view] = View(preview.root / path, sha256="")
            if preview.is_matched and not row.paths:
                self.setItem(number, 0, _item("unmatched", theme.WARNING))
            hidden = set() if with_diagnoses or not row.paths else preview.telling_columns
            for place, column in enumerate(columns, start=views):
                cell = _item(HIDDEN, theme.DISABLED) if column in hidden else _item(row.cells[column], theme.TEXT)
                self.setItem(number, place, cell)

        self.resizeColumnsToContents()
        for column in range(self.columnCount()):
            width = THUMBNAIL_SIZE[0] + 8 if column < views else min(self.columnWidth(column), WIDEST_COLUMN)
            self.setColumnWidth(column, width)
        self._loader.want(list(self._wanted.values()))
        self._show_pictures()

    def close_loader(self) -> None:
        """End the thread that decodes the pictures."""
        self._loader.close()

    def _show_pictures(self) -> None:
        for (number, view), wanted in self._wanted.items():
            picture = self._loader.get(wanted)
            if picture is None or self.item(number, view):
                continue
            item = _item("unreadable" if picture.problem else "", theme.WARNING)
            item.setSizeHint(QSize(*THUMBNAIL_SIZE))
            if picture.levels:
                item.setData(Qt.ItemDataRole.DecorationRole, QPixmap.fromImage(picture.levels[0]))
            self.setItem(number, view, item)


def _item(content: str, colour: str) -> QTableWidgetItem:
    item = QTableWidgetItem(content[:CHARACTERS_SHOWN])
    item.setForeground(QColor(colour))
    return item


def _thumbnail(wanted: View) -> Picture:
    image = load(wanted.path, at_least=THUMBNAIL_SIZE[0])
    return Picture(levels=(to_qt(ImageOps.contain(image, THUMBNAIL_SIZE)),))
