"""Choosing what is shown with each question."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.study import Objection
from bal_desktop.text import wording

ADVICE = "Columns such as age and site can stand beside the image. What would give a control away stays hidden."
VIEWS = None
"""It stands for the lesion's other views, where a column's name would."""


class MetadataForm(QWidget):
    """A check box for the other views and for each column. A change holds at once."""

    def __init__(self, model: StudyModel, add_table: Callable[[], None]) -> None:
        super().__init__()
        self._model = model
        self._study = model.study
        self.boxes: dict[str | None, QCheckBox] = {}
        self._list = column()
        self.load = button("Take columns from a table…", add_table)
        self.setLayout(column(text(ADVICE, "quiet", wrap=True), self._list, row(self.load, None), spacing=12))
        model.revised.connect(self._show_new_columns)

    def showEvent(self, event: QShowEvent) -> None:
        """List what the study could show now."""
        self._show_boxes()

    def _show_boxes(self) -> None:
        for box in self.boxes.values():
            box.deleteLater()
        metadata = self._study.metadata
        settings = self._study.settings
        views = self._add_box("The lesion's other views", metadata.objection(VIEWS), checked=settings.show_views)
        self.boxes = {VIEWS: views}
        for name in metadata.columns:
            self.boxes[name] = self._add_box(name, metadata.objection(name), checked=name in settings.shown_columns)

    def _add_box(self, title: str, objection: Objection | None, *, checked: bool) -> QCheckBox:
        if objection:
            title += f" (hidden: {wording.objection_phrase(objection)})"
        box = QCheckBox(title.replace("&", "&&"))  # Qt reads a single one as the mark of a shortcut.
        box.setChecked(checked)
        box.setEnabled(checked or not objection)
        box.toggled.connect(self._apply)
        self._list.addWidget(box)
        return box

    def _show_new_columns(self) -> None:
        if not self.isVisible():
            return
        ticked = {name for name, box in self.boxes.items() if box.isChecked()} - {VIEWS}
        if self.boxes.keys() != {VIEWS, *self._study.metadata.columns} or ticked != {
            *self._study.settings.shown_columns
        }:
            self._show_boxes()

    def _apply(self) -> None:
        columns = [name for name, box in self.boxes.items() if name is not VIEWS and box.isChecked()]
        show_views = self.boxes[VIEWS].isChecked()
        self._model.try_action(lambda: self._study.change(shown_columns=columns, show_views=show_views))
