"""The form that starts a study."""

import os
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import platformdirs
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QLayout, QLineEdit, QScrollArea, QWidget

from bal_desktop.gui.widgets.basics import button, centred, column, field, row, text
from bal_desktop.study.classes import full_name, presets
from bal_desktop.study.creation import prepare_study

TYPED = "My own classes"
TABLE_FILES = "Tables (*.csv *.tsv *.txt *.xlsx);;All files (*)"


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
        self.problem = text(look="problem", wrap=True)
        self.start = button("Start labelling", self._start, "primary")
        form = column(
            text("New study", "title"),
            field("Folder of images", self._browsing(self.images, self._pick_images)),
            field("Classes", column(self.preset, self._preset_classes, self.typed, self.turn, spacing=4)),
            field("Confirmed diagnoses (optional)", self._browsing(self.reference, self._pick_table)),
            field("Lesion or patient ids (optional)", self._browsing(self.groups, self._pick_table)),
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
        images, folder, reference, groups = map(_path_in, (self.images, self.folder, self.reference, self.groups))
        if not images or not folder:
            self.show_problem("Choose a folder of images." if not images else "Choose where to keep the study.")
            return
        classes = list(presets().get(self.preset.currentText(), self.typed.text().split(",")))
        self.show_problem("")
        self.start.setEnabled(False)
        self.start.setText("Looking through the folder…")
        job = partial(
            prepare_study,
            folder,
            images,
            classes,
            reference=reference,
            groups=groups,
            turn_repeats=self.turn.isChecked(),
            expert=self.expert.text(),
        )
        self.start_asked.emit(lambda progress: job(progress=progress))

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

    def _browsing(self, entry: QLineEdit, pick: Callable[[], str]) -> QLayout:
        def browse() -> None:
            if picked := pick():
                entry.setText(picked)
                entry.setModified(True)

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
