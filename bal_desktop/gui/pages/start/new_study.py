"""The form that starts a study."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import platformdirs
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QLineEdit, QScrollArea, QWidget

from bal_desktop.errors import AmbiguousTableError
from bal_desktop.gui.importing.table_list import TableList
from bal_desktop.gui.widgets.basics import button, centred, column, field, row, text
from bal_desktop.gui.widgets.field_boxes import FieldBoxes
from bal_desktop.paths import absolute
from bal_desktop.progress import Progress
from bal_desktop.study import Study, full_name, presets

TYPED = "My own classes"
START = "Start labelling"


class NewStudyPage(QWidget):
    """Asks for the images, the classes, any tables and a place for the study."""

    start_asked = Signal(object)
    """Carries a function that creates the study and returns its folder. It is slow, and takes a `Progress`."""
    cancelled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.images = QLineEdit(placeholderText="Subfolders are included. The images are only read.")
        self.preset = QComboBox()
        self.preset.addItems([*presets(), TYPED])
        self._preset_classes = text(look="quiet", wrap=True)
        self.typed = QLineEdit(placeholderText="Separated by commas: melanoma, nevus, keratosis")
        self.turn = QCheckBox("Show repeats mirrored or upside down, so that they are harder to recognise")
        self.turn.setChecked(True)
        self.fields = FieldBoxes()
        self.tables = TableList(self._study_so_far)
        self.folder = QLineEdit(placeholderText="A new folder for the answers")
        self.expert = QLineEdit(placeholderText="Saved with your answers")
        self.problem = text(look="problem", wrap=True)
        self.start = button(START, self._start, "primary")

        form = column(
            text("New study", "title"),
            field("Folder of images", row(self.images, button("Browse…", self._browse_images))),
            field("Classes", column(self.preset, self._preset_classes, self.typed, self.turn, spacing=4)),
            field("Also record with each answer (optional)", row(self.fields)),
            field("Tables (optional)", row(self.tables)),
            field("Keep the study in", row(self.folder, button("Browse…", self._browse_place))),
            field("Your name (optional)", row(self.expert)),
            self.problem,
            row(None, button("Cancel", self.cancelled.emit), self.start),
            spacing=12,
        )
        self.setLayout(centred(form, 640))

        self.preset.currentTextChanged.connect(self._show_classes)
        self.images.textChanged.connect(self._suggest_folder)
        for entry in (self.images, self.typed, self.folder, self.expert):
            entry.returnPressed.connect(self.start.click)
        self._show_classes()
        self.reset()

    def reset(self, images: Path | None = None) -> None:
        """Empty the paths, perhaps but for a folder of images. The classes and the name stay."""
        for entry in (self.folder, self.images):
            entry.clear()
        self.tables.clear()
        self.images.setText(str(images or ""))
        self.show_problem("")

    def show_problem(self, message: str) -> None:
        """Say what is wrong, or with "" that nothing is, and let the user start again."""
        self.problem.setText(message)
        self.problem.setVisible(bool(message))
        if message:
            QTimer.singleShot(0, self, self._scroll_to_problem)
        self.start.setEnabled(True)
        self.start.setText(START)

    def preview_ambiguous(self, error: AmbiguousTableError) -> None:
        """Preview the table that the study could not be started with."""
        tables = self.tables.tables(self._classes())
        if error.table in tables:
            self.tables.change(tables.index(error.table))

    def _start(self) -> None:
        images = _path_in(self.images)
        folder = _path_in(self.folder)
        if not images:
            self.show_problem("Choose a folder of images.")
            return
        if not folder:
            self.show_problem("Choose where to keep the study.")
            return
        self.show_problem("")
        self.start.setEnabled(False)
        self.start.setText("Looking through the folder…")
        create = partial(
            Study.create,
            folder,
            images,
            self._classes(),
            tables=self.tables.tables(self._classes()),
            fields=self.fields.chosen,
            turn_repeats=self.turn.isChecked(),
            expert=self.expert.text(),
            rescan=False,
        )
        self.start_asked.emit(partial(_create_and_close, create))

    def _scroll_to_problem(self) -> None:
        for area in self.findChildren(QScrollArea):
            area.ensureWidgetVisible(self.start)

    # Classes

    def _classes(self) -> list[str]:
        if self.preset.currentText() != TYPED:
            return list(presets()[self.preset.currentText()])
        names = [name.strip() for name in self.typed.text().split(",")]
        return [name for name in names if name]

    def _show_classes(self) -> None:
        is_preset = self.preset.currentText() != TYPED
        self._preset_classes.setText(" · ".join(full_name(name) for name in self._classes()))
        self._preset_classes.setVisible(is_preset)
        self.typed.setVisible(not is_preset)

    # Tables

    def _study_so_far(self) -> tuple[Path, list[str]] | None:
        images = _path_in(self.images)
        classes = self._classes()
        if not (images and classes):
            self.show_problem("Choose the folder of images and the classes first.")
            return None
        self.show_problem("")
        return absolute(images), classes

    # Folders

    def _browse_images(self) -> None:
        folder = QFileDialog.getExistingDirectory(self, "Folder of images", self.images.text())
        if folder:
            self.images.setText(folder)

    def _browse_place(self) -> None:
        place = QFileDialog.getExistingDirectory(self, "Where to keep the study")
        if not place:
            return
        is_empty = not any(Path(place).iterdir())
        self.folder.setText(place if is_empty else str(self._free_folder_in(Path(place))))
        self.folder.setModified(True)  # So that no suggestion replaces it.

    def _suggest_folder(self) -> None:
        if _path_in(self.images) and not self.folder.isModified():
            self.folder.setText(str(self._free_folder_in(platformdirs.user_documents_path() / "BAL Desktop")))

    def _free_folder_in(self, parent: Path) -> Path:
        """Return a folder that does not exist yet, named after the folder of images."""
        name = f"{Path(_path_in(self.images)).name} study".strip()
        folder = parent / name
        number = 1
        while os.path.lexists(folder):
            number += 1
            folder = parent / f"{name} {number}"
        return folder


def _create_and_close(create: Callable[..., Study], progress: Progress) -> Path:
    with create(progress=progress) as study:
        return study.path


def _path_in(entry: QLineEdit) -> str:
    # Windows puts quotes around a copied path.
    return entry.text().strip().strip('"')
