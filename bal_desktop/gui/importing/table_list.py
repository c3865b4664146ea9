"""The tables that a new study starts from."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from bal_desktop.gui.importing.dialog import ImportDialog, ask_for_folders, ask_for_table
from bal_desktop.gui.widgets.basics import button, column, holding, row, text
from bal_desktop.progress import Progress
from bal_desktop.study import list_images
from bal_desktop.tables import ImageFiles, Reading, TableFile, Use, read_tables, with_ids
from bal_desktop.text.tables import USE_TITLES

ADVICE = "Confirmed diagnoses make the hidden controls. Lesion and patient ids keep views together."
OUTSIDE_ADVICE = (
    "Add their true diagnoses. Lesion and patient ids, and columns such as age or site, may be in any table."
)


class TableList(QWidget):
    """Lists tables, each as the user settled it in the import dialog.

    Args:
        study_so_far: Returns the folder of images and the classes, or None once it has told the user to choose them.
        is_outside: Whether the images are to measure the model, and are not the study's.
    """

    def __init__(
        self, study_so_far: Callable[[], tuple[Path, Sequence[str]] | None], *, is_outside: bool = False
    ) -> None:
        super().__init__()
        self._is_outside = is_outside
        self._study_so_far = study_so_far
        self._tables: list[TableFile] = []
        self._seen: set[str] = set()
        """The images that were shown beside a diagnosis, even in a table that was then given up."""
        self._lines: list[QWidget] = []
        self._list = column(spacing=4)
        self.add = button("Add a table…", partial(self._add, ask_for_table))
        self.add_folders = button("Use folder names…", partial(self._add, ask_for_folders))
        buttons = row(self.add, self.add_folders, None)
        advice = OUTSIDE_ADVICE if is_outside else ADVICE
        self.setLayout(column(text(advice, "quiet", wrap=True), self._list, buttons, spacing=4))

    def tables(self, classes: Sequence[str]) -> list[TableFile]:
        """Return the tables, without any mapping to a class that the study no longer has."""
        return [self._for_classes(table, classes) for table in self._tables]

    def clear(self) -> None:
        """Forget every table."""
        self._tables = []
        self._seen = set()
        self._show_lines()

    def change(self, place: int) -> None:
        """Open the dialog on the table at that place in the list."""
        study = self._study_so_far()
        if study:
            self._open(self._tables[place], place, *study)

    def _for_classes(self, table: TableFile, classes: Sequence[str]) -> TableFile:
        mapping = {value: name for value, name in table.mapping.items() if name in ("", *classes)}
        return replace(table, mapping=mapping, revealed=sorted(self._seen))

    def _add(self, ask: Callable[[QWidget, str], TableFile | None]) -> None:
        study = self._study_so_far()
        table = ask(self, str(study[0].parent)) if study else None
        if study and table:
            self._open(table, len(self._tables), *study)

    def _open(self, table: TableFile, place: int, images: Path, classes: Sequence[str]) -> None:
        # Tables of ids are read in their order, and all of them before the others.
        others = self._tables[:place] if Use.IDS in table.uses else self._tables
        id_tables = [replace(other, uses=[Use.IDS], mapping={}) for other in others if Use.IDS in other.uses]
        list_files = partial(_files, images, id_tables)
        dialog = ImportDialog(self._for_classes(table, classes), list_files, classes, self, is_outside=self._is_outside)
        dialog.seen.connect(self._seen.update)
        dialog.taken.connect(partial(self._keep, place))
        dialog.open()

    def _keep(self, place: int, reading: Reading) -> None:
        self._tables[place : place + 1] = [reading.source]
        self._show_lines()

    def _remove(self, place: int) -> None:
        del self._tables[place]
        self._show_lines()

    def _show_lines(self) -> None:
        for line in self._lines:
            line.hide()
            line.deleteLater()
        self._lines = []
        for place, table in enumerate(self._tables):
            uses = ", ".join(USE_TITLES[use] for use in Use if use in table.uses)
            title = text(f"{table.name}: {uses}", wrap=True)
            layout = row(
                title, button("Change…", partial(self.change, place)), button("Remove", partial(self._remove, place))
            )
            layout.setStretchFactor(title, 1)
            self._lines.append(holding(layout))
            self._list.addWidget(self._lines[-1])


def _files(images: Path, id_tables: Sequence[TableFile], progress: Progress) -> ImageFiles:
    files = ImageFiles(images, list_images(images, progress), progress=progress)
    return with_ids(files, read_tables(id_tables, files, classes=()))
