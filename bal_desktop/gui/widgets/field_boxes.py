"""A check box for each built-in field."""

from collections.abc import Collection

from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from bal_desktop.study import BUILT_IN
from bal_desktop.text.desk import field_title

ACROSS = 2
MOST_OPTIONS_NAMED = 3


class FieldBoxes(QWidget):
    """Lets the user choose among the built-in fields."""

    def __init__(self, chosen: Collection[str] = ()) -> None:
        super().__init__()
        self.boxes: dict[str, QCheckBox] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for index, (name, field) in enumerate(BUILT_IN.items()):
            has_few_options = 0 < len(field.options) <= MOST_OPTIONS_NAMED
            box = QCheckBox(
                f"{field_title(name)} ({', '.join(field.options)})" if has_few_options else field_title(name)
            )
            box.setChecked(name in chosen)
            grid.addWidget(box, *divmod(index, ACROSS))
            self.boxes[name] = box

    @property
    def chosen(self) -> list[str]:
        """The names of the fields that are ticked."""
        return [name for name, box in self.boxes.items() if box.isChecked()]
