"""Asking how long a sitting should be."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QRadioButton, QSpinBox, QWidget

from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.study import MAX_TARGET, Target

ADVICE = "It counts from now, goes on across breaks, and is kept for your later sittings."
USUAL_ANSWERS = 100
USUAL_MINUTES = 20


class TargetDialog(QDialog):
    """Offers a number of cases, a number of minutes, or no end."""

    chosen = Signal(object)
    """Carries a `Target`."""

    def __init__(self, target: Target, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Target for a sitting")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.by_answers = QRadioButton("After this many &cases")
        self.by_minutes = QRadioButton("After this many &minutes")
        self.never = QRadioButton("&Only when I choose")
        self.answers = _number("Cases", target.answers or USUAL_ANSWERS, self.by_answers)
        self.minutes = _number("Minutes", target.minutes or USUAL_MINUTES, self.by_minutes)
        self.ok = button("Set the target", self.accept, "primary")
        self.ok.setDefault(True)

        layout = column(
            text("When should a sitting end?", "subtitle"),
            row(self.by_answers, None, self.answers),
            row(self.by_minutes, None, self.minutes),
            self.never,
            text(ADVICE, "quiet", wrap=True),
            row(None, button("Cancel", self.reject), self.ok),
            spacing=10,
            margin=20,
        )
        self.setLayout(layout)
        self.setFixedSize(400, self.heightForWidth(400))
        option, number = (self.by_minutes, self.minutes) if target.minutes else (self.by_answers, self.answers)
        option.setChecked(True)
        number.setFocus()
        number.selectAll()
        self.accepted.connect(self._announce)

    def _announce(self) -> None:
        answers = self.answers.value() if self.by_answers.isChecked() else None
        minutes = self.minutes.value() if self.by_minutes.isChecked() else None
        self.chosen.emit(Target(answers, minutes))


def _number(name: str, value: int, option: QRadioButton) -> QSpinBox:
    """Make a box for a number. Changing it chooses its option."""
    box = QSpinBox(minimum=1, maximum=MAX_TARGET)
    box.setAccessibleName(name)
    box.setValue(value)
    box.valueChanged.connect(lambda: option.setChecked(True))
    return box
