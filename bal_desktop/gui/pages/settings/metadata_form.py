"""Choosing what is shown with each question."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QWidget

from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.gui.widgets.table_dialog import TABLE_FILES
from bal_desktop.text import wording

ADVICE = "Columns such as age and site can stand beside the image. What would give a control away stays hidden."


class MetadataForm(QWidget):
    def __init__(self, live: StudyModel) -> None:
        super().__init__()
        self._live, self._study = live, live.study
        self.boxes: dict[str | None, QCheckBox] = {}
        self._list = column()
        self.load = button("Take columns from a table…", self._load)
        self.setLayout(column(text(ADVICE, "quiet", wrap=True), self._list, row(self.load, None), spacing=12))

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _show(self) -> None:
        context, settings = self._study.metadata, self._study.settings
        while self.boxes:
            self.boxes.popitem()[1].deleteLater()
        for name in (None, *context.columns):
            title, objection = name or "The lesion's other views", context.objection(name)
            box = self.boxes[name] = QCheckBox(
                (title + (f" (hidden: {wording.objection_phrase(objection)})" if objection else "")).replace("&", "&&")
            )
            box.setChecked(name in settings.shown_columns if name else settings.show_views)
            box.setEnabled(not objection or box.isChecked())
            box.toggled.connect(self._apply)
            self._list.addWidget(box)

    def _load(self) -> None:
        if table := QFileDialog.getOpenFileName(self, "Table with a row for each image", "", TABLE_FILES)[0]:
            self._live.try_action(lambda: self._study.edit.add_columns(table))
            self._show()

    def _apply(self) -> None:
        columns = [name for name, box in self.boxes.items() if name and box.isChecked()]
        self._live.try_action(
            lambda: self._study.change(shown_columns=columns, show_views=self.boxes[None].isChecked())
        )
