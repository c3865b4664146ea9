"""Choosing what is recorded with each answer."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, choice, column, field, row, text
from bal_desktop.gui.widgets.field_boxes import FieldBoxes
from bal_desktop.study import BUILT_IN, MAX_NAME, Field, FieldKind

ADVICE = "A field is set before the class’s key, and can be left empty. Removing one keeps what was recorded."
KINDS = {FieldKind.CHOICE.value: "One of several", FieldKind.TICKS.value: "Tick boxes", FieldKind.TEXT.value: "Text"}


class FieldForm(QWidget):
    """The form of the fields. The pages are built around them, so each change has the pages built again."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self._study = model.study
        self._own = [entry for entry in self._study.fields if entry.name not in BUILT_IN]
        self.built_in = FieldBoxes([entry.name for entry in self._study.fields])
        self.save = button("Save", lambda: self._apply(self._own))

        self.name = QLineEdit(placeholderText="Name, such as Image quality", maxLength=MAX_NAME)
        self.name.setAccessibleName("Name of the field")
        self.kind = choice(KINDS)
        self.kind.setAccessibleName("Kind of field")
        self.kind.setMinimumContentsLength(14)
        self.options = QLineEdit(placeholderText="Options, separated by commas: good, fair, poor")
        self.options.setAccessibleName("Options")
        self.add = button("Add", self._add)
        self.kind.currentIndexChanged.connect(self._show_kind)

        listed = [row(text(_described(entry), wrap=True), self._remover(entry)) for entry in self._own]
        for line in listed:
            line.setStretch(0, 1)
        layout = column(
            text(ADVICE, "quiet", wrap=True),
            field("Record with each answer", column(self.built_in, row(self.save, None))),
            field("Your own fields", column(*listed, row(self.name, self.kind), row(self.options, self.add))),
            spacing=16,
        )
        self.setLayout(layout)

    def _remover(self, removed: Field) -> QWidget:
        remover = button("Remove", partial(self._apply, [entry for entry in self._own if entry != removed]))
        remover.setAccessibleName(f"Remove {removed.name}")
        return remover

    def _show_kind(self) -> None:
        self.options.setEnabled(self.kind.currentData() != FieldKind.TEXT)

    def _add(self) -> None:
        typed = self.options.text().split(",") if self.options.isEnabled() else []
        added = Field(self.name.text(), self.kind.currentData(), [option for option in typed if option.strip()])
        self._apply([*self._own, added])

    def _apply(self, own: list[Field]) -> None:
        self._model.apply_and_reload(lambda: self._study.change(fields=[*self.built_in.chosen, *own]))


def _described(own: Field) -> str:
    kind = KINDS[own.kind].lower()
    return f"{own.name} ({kind}): {', '.join(own.options)}" if own.options else f"{own.name} ({kind})"
