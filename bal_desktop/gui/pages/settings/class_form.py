"""Adding, renaming and merging classes, and choosing their keys."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLineEdit, QMessageBox, QWidget

from bal_desktop.core.classes import MAX_NAME
from bal_desktop.core.keys import answer_keys
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, choice, column, field, row, text
from bal_desktop.text.wording import answer_title

KEYS_A_ROW = 2


class ClassForm(QWidget):
    def __init__(self, live: StudyModel) -> None:
        super().__init__()
        self._live, study = live, live.study
        self.added, self.new_name = (
            QLineEdit(placeholderText=hint, maxLength=MAX_NAME) for hint in ("Name", "New name")
        )
        self.renamed, self.merged, self.into = (choice({name: name for name in study.classes}) for _ in range(3))
        self.into.setCurrentIndex(1)
        self.keys, grid = dict[str, QLineEdit](), QGridLayout()
        for index, (answer, key) in enumerate(answer_keys(study.classes, study.settings.keys).items()):
            entry = self.keys[answer] = QLineEdit(key, maxLength=1)
            entry.setFixedWidth(36)
            entry.setAccessibleName(title := answer_title(answer, study.classes))
            grid.addLayout(row(entry, text(title, wrap=True)), *divmod(index, KEYS_A_ROW))
        self.add = button("Add", lambda: self._change(lambda: study.edit.add_class(self.added.text())))
        self.rename = button(
            "Rename",
            lambda: self._change(lambda: study.edit.rename_class(self.renamed.currentData(), self.new_name.text())),
        )
        self.merge, self.save_keys = button("Merge…", self._confirm_merge), button("Save keys", self._save_keys)
        self.setLayout(
            column(
                field("Add a class", row(self.added, self.add)),
                field("Rename a class", row(self.renamed, self.new_name, self.rename)),
                field("Merge two classes", row(self.merged, text("into"), self.into, self.merge, None)),
                field("Keys", column(grid, row(None, self.save_keys))),
                spacing=16,
            )
        )

    def _save_keys(self) -> None:
        self._change(
            lambda: self._live.study.change(keys={answer: entry.text() for answer, entry in self.keys.items()})
        )

    def _confirm_merge(self) -> None:
        merged, into = self.merged.currentData(), self.into.currentData()
        question = (
            f"Count every “{merged}” as “{into}” from now on? They cannot be parted again, though the answers "
            "export keeps each answer as it was given."
        )
        box = QMessageBox(
            QMessageBox.Icon.Question,
            "Merge classes",
            question,
            QMessageBox.StandardButton.Ok | QMessageBox.StandardButton.Cancel,
            self,
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.accepted.connect(lambda: self._change(lambda: self._live.study.edit.merge_classes(merged, into)))
        box.finished.connect(box.deleteLater)
        box.open()

    def _change(self, change: Callable[[], object]) -> None:
        self._live.apply_and_reload(change)
