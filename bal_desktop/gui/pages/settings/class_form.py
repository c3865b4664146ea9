"""Adding, renaming and merging classes, and choosing their keys."""

from PySide6.QtWidgets import QGridLayout, QLayout, QLineEdit, QWidget

from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, choice, column, field, named, row, text
from bal_desktop.gui.widgets.confirmation import Confirmation
from bal_desktop.study import MAX_NAME, answer_keys
from bal_desktop.text.wording import answer_title

KEYS_A_ROW = 2


class ClassForm(QWidget):
    """The form of the classes. The pages are built around them, so each change has the pages built again."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self._study = model.study
        names = {name: name for name in self._study.classes}

        self.added = QLineEdit(placeholderText="Name", maxLength=MAX_NAME)
        self.add = button("Add", self._add)

        self.renamed = choice(names)
        self.new_name = named("New name", QLineEdit(placeholderText="New name", maxLength=MAX_NAME))
        self.rename = button("Rename", self._rename)

        self.merged = choice(names)
        self.into = named("Into", choice(names))
        self.into.setCurrentIndex(1)
        self.merge = button("Merge…", self._confirm_merge)

        keys = answer_keys(self._study.classes, self._study.settings.keys)
        self.keys = {answer: QLineEdit(key, maxLength=1) for answer, key in keys.items()}
        self.save_keys = button("Save keys", self._save_keys)

        layout = column(
            field("Add a class", row(self.added, self.add)),
            field("Rename a class", row(self.renamed, self.new_name, self.rename)),
            field("Merge two classes", row(self.merged, text("into"), self.into, self.merge, None)),
            field("Keys", column(self._arrange_keys(), row(None, self.save_keys))),
            spacing=16,
        )
        self.setLayout(layout)

    def _arrange_keys(self) -> QLayout:
        grid = QGridLayout()
        for index, (answer, entry) in enumerate(self.keys.items()):
            title = answer_title(answer, self._study.classes)
            entry.setFixedWidth(36)
            entry.setAccessibleName(title)
            line, place = divmod(index, KEYS_A_ROW)
            grid.addLayout(row(entry, text(title, wrap=True)), line, place)
        return grid

    def _add(self) -> None:
        self._model.apply_and_reload(lambda: self._study.edit.add_class(self.added.text()))

    def _rename(self) -> None:
        old = self.renamed.currentData()
        new = self.new_name.text()
        self._model.apply_and_reload(lambda: self._study.edit.rename_class(old, new))

    def _save_keys(self) -> None:
        keys = {answer: entry.text() for answer, entry in self.keys.items()}
        self._model.apply_and_reload(lambda: self._study.change(keys=keys))

    def _confirm_merge(self) -> None:
        merged = self.merged.currentData()
        into = self.into.currentData()

        def merge() -> None:
            self._model.apply_and_reload(lambda: self._study.edit.merge_classes(merged, into))

        what_it_does = [
            f"Every “{merged}” will count as “{into}” from now on. They cannot be parted again, though the answers "
            "export keeps each answer as it was given."
        ]
        Confirmation("Merge two classes?", what_it_does, go_on="&Merge", stay="Keep both", parent=self).ask(merge)
