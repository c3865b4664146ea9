"""The form that starts a study."""

import os
from collections.abc import Callable
from itertools import count
from pathlib import Path

import platformdirs
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QLayout, QLineEdit, QScrollArea, QWidget

from bal_desktop.core.classes import full_name, presets
from bal_desktop.core.scanning import list_images
from bal_desktop.errors import AmbiguousTableError
from bal_desktop.gui.widgets.basics import button, centred, column, field, row, text
from bal_desktop.gui.widgets.table_dialog import TABLE_FILES, TableDialog
from bal_desktop.paths import absolute
from bal_desktop.progress import Progress, silent
from bal_desktop.study import Study
from bal_desktop.tables import TableFile

TYPED = "My own classes"


class NewStudyPage(QWidget):
    start_asked = Signal(object)
    """With the job that prepares the study."""
    cancelled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.images = QLineEdit(placeholderText="Subfolders are included. The images are only read.")
        self.preset = QComboBox()
        self.preset.addItems([*presets(), TYPED])
        self.typed = QLineEdit(placeholderText="Separated by commas: melanoma, nevus, keratosis")
        self._preset_classes = text(look="quiet", wrap=True)
        self.turn = QCheckBox("Show repeats mirrored or upside down, so that they are harder to recognise")
        self.turn.setChecked(True)
        self.reference = QLineEdit(placeholderText="A table of file names and diagnoses, for hidden controls")
        self.groups = QLineEdit(placeholderText="A table of file names with lesion_id or patient_id")
        self.folder = QLineEdit(placeholderText="A new folder for the answers")
        self.expert = QLineEdit(placeholderText="Saved with your answers")
        self._tables: dict[QLineEdit, TableFile] = {}
        self.problem = text(look="problem", wrap=True)
        self.start = button("Start labelling", self._start, "primary")
        form = column(
            text("New study", "title"),
            field("Folder of images", self._browsing(self.images, self._pick_images)),
            field("Classes", column(self.preset, self._preset_classes, self.typed, self.turn, spacing=4)),
            field("Confirmed diagnoses (optional)", self._table_row(self.reference)),
            field("Lesion or patient ids (optional)", self._table_row(self.groups)),
            field("Keep the study in", self._browsing(self.folder, self._pick_place)),
            field("Your name (optional)", row(self.expert)),
            self.problem,
            row(None, button("Cancel", self.cancelled.emit), self.start),
            spacing=12,
        )
        self.setLayout(centred(form, 640))
        self.preset.currentTextChanged.connect(self._show_classes)
        self.images.textChanged.connect(self._suggest_folder)
        for entry in (self.images, self.typed, self.reference, self.groups, self.folder, self.expert):
            entry.returnPressed.connect(self.start.click)
        self._show_classes()
        self.reset()

    def reset(self, images: Path | None = None) -> None:
        for entry in (self.folder, self.reference, self.groups, self.images):
            entry.clear()
        self._tables.clear()
        self.images.setText(str(images or ""))
        self.show_problem("")

    def show_problem(self, message: str) -> None:
        self.problem.setText(message)
        self.problem.setVisible(bool(message))
        if message:
            QTimer.singleShot(0, self, self._scroll_to_problem)
        self.start.setEnabled(True)
        self.start.setText("Start labelling")

    def _scroll_to_problem(self) -> None:
        for area in self.findChildren(QScrollArea):
            area.ensureWidgetVisible(self.start)

    def _start(self) -> None:
        images, folder, reference, groups = (
            _path_in(self.images),
            _path_in(self.folder),
            self._table(self.reference),
            self._table(self.groups),
        )
        if not images or not folder:
            self.show_problem("Choose a folder of images." if not images else "Choose where to keep the study.")
            return
        classes = self._classes()
        self.show_problem("")
        self.start.setEnabled(False)
        self.start.setText("Looking through the folder…")
        turn_repeats, expert = self.turn.isChecked(), self.expert.text()

        def job(progress: Progress) -> Path:
            with Study.create(
                folder,
                images,
                classes,
                reference=reference,
                groups=groups,
                turn_repeats=turn_repeats,
                expert=expert,
                rescan=False,
                progress=progress,
            ) as study:
                return study.path

        self.start_asked.emit(lambda progress: job(progress=progress))

    def resolve(self, error: AmbiguousTableError) -> None:
        """Open the table that the study could not be started with."""
        for entry in (self.reference, self.groups):
            if (
                (table := self._table(entry))
                and table.file.name in str(error)
                and (entry is self.groups) == (" ids" in str(error))
            ):
                self._preview(entry)
                return

    def _classes(self) -> list[str]:
        typed = [name.strip() for name in self.typed.text().split(",") if name.strip()]
        return list(presets().get(self.preset.currentText(), typed))

    def _table(self, entry: QLineEdit) -> TableFile | None:
        path, known = _path_in(entry), self._tables.get(entry)
        return (known if known and known.path == path else TableFile(path)) if path else None

    def _table_row(self, entry: QLineEdit) -> QLayout:
        layout = self._browsing(
            entry, self._pick_table, lambda: self._preview(entry) if _path_in(self.images) else None
        )
        layout.addWidget(button("Preview…", lambda: self._preview(entry)))
        return layout

    def _preview(self, entry: QLineEdit) -> None:
        table, images, classes = self._table(entry), _path_in(self.images), self._classes()
        if not (table and images and classes):
            self.show_problem("Choose the folder of images, the classes and the table first.")
            return
        dialog = TableDialog(
            table, lambda: list_images(absolute(images), silent), classes if entry is self.reference else None, self
        )
        dialog.taken.connect(lambda chosen: self._tables.update({entry: chosen}))
        dialog.accepted.connect(lambda: self.show_problem(""))
        dialog.open()

    def _show_classes(self) -> None:
        classes = presets().get(self.preset.currentText(), {})
        self._preset_classes.setText(" · ".join(map(full_name, classes)))
        self._preset_classes.setVisible(bool(classes))
        self.typed.setVisible(not classes)

    def _suggest_folder(self) -> None:
        if _path_in(self.images) and not self.folder.isModified():
            self.folder.setText(str(self._free_name(platformdirs.user_documents_path() / "BAL Desktop")))

    def _free_name(self, parent: Path) -> Path:
        name = f"{Path(_path_in(self.images)).name} study".strip()
        names = (name if number == 1 else f"{name} {number}" for number in count(1))
        return next(parent / name for name in names if not os.path.lexists(parent / name))

    def _browsing(self, entry: QLineEdit, pick: Callable[[], str], then: Callable[[], None] = lambda: None) -> QLayout:
        def browse() -> None:
            if picked := pick():
                entry.setText(picked)
                entry.setModified(True)
                then()

        return row(entry, button("Browse…", browse))

    def _pick_images(self) -> str:
        return QFileDialog.getExistingDirectory(self, "Folder of images", self.images.text())

    def _pick_table(self) -> str:
        return QFileDialog.getOpenFileName(self, "Choose a table", str(Path(self.images.text()).parent), TABLE_FILES)[0]

    def _pick_place(self) -> str:
        place = QFileDialog.getExistingDirectory(self, "Where to keep the study")
        return str(self._free_name(Path(place))) if place and any(Path(place).iterdir()) else place


def _path_in(entry: QLineEdit) -> str:
    # Windows puts quotes around a copied path.
    return entry.text().strip().strip('"')
