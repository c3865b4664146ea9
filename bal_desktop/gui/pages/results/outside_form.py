"""Choosing the outside images that are to measure the model, and their tables."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QMenu, QPushButton, QWidget

from bal_desktop.errors import InputError
from bal_desktop.gui.importing.table_list import TableList
from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.paths import absolute
from bal_desktop.progress import Progress
from bal_desktop.study import Evaluation, Study, full_name, malignant_classes

OTHER_CLINIC = "They are another clinic's, so ids that the study has too are other patients"


class OutsideForm(QWidget):
    """A folder, its tables, and the two choices that few need."""

    def __init__(self, classes: Sequence[str]) -> None:
        super().__init__()
        self._classes = classes
        self._folder: Path | None = None
        self.choose = button("Choose a folder of images…", self._ask_for_folder)
        self._folder_name = text(look="quiet", wrap=True)
        self.tables = TableList(lambda: (self._folder, classes) if self._folder else None, is_outside=True)
        self.tables.setEnabled(False)
        self.other_clinic = QCheckBox(OTHER_CLINIC)

        menu = QMenu(self)
        self.malignant = {name: menu.addAction(full_name(name).replace("&", "&&")) for name in classes}
        usual = malignant_classes(classes)
        for name, action in self.malignant.items():
            action.setCheckable(True)
            action.setChecked(name in usual)
        malignant_button = QPushButton("Malignant classes")
        malignant_button.setMenu(menu)

        folder_row = row(self.choose, self._folder_name)
        folder_row.setStretchFactor(self._folder_name, 1)
        self.setLayout(column(folder_row, self.tables, row(malignant_button, 12, self.other_clinic, None)))

    def work(self) -> Callable[[Study, Progress], Evaluation]:
        """Return the evaluation as it is now set up, for another thread. Raise `InputError` if something is missing."""
        folder = self._folder
        if folder is None:
            raise InputError("Choose the folder of images first.")
        tables = self.tables.tables(self._classes)
        truth = next((table for table in tables if table.class_use), None)
        if truth is None:
            raise InputError("Add a table with the true diagnoses of these images.")
        tables.remove(truth)
        malignant = [name for name, action in self.malignant.items() if action.isChecked()]
        other_clinic = self.other_clinic.isChecked()
        return lambda study, progress: study.evaluate(
            folder, truth, tables=tables, malignant=malignant, other_clinic=other_clinic, progress=progress
        )

    def _ask_for_folder(self) -> None:
        folder = QFileDialog.getExistingDirectory(self, "Folder of images with known diagnoses")
        if folder and absolute(folder) != self._folder:
            self._folder = absolute(folder)
            self._folder_name.setText(str(self._folder))
            self.tables.clear()
            self.tables.setEnabled(True)
