"""Asking for a reference's corrected diagnosis."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from bal_desktop.gui.widgets.basics import button, choice, column, named, row, text
from bal_desktop.study import MAX_REASON, full_name

WIDTH = 460
EXPLANATION = (
    "The new diagnosis trains and measures the model, and every answer on this lesion is held against it. "
    "No later table changes it. The report counts each correction, and each miss that it lifts."
)


class CorrectionDialog(QDialog):
    """Takes a diagnosis and the record that it comes from. It suggests neither, so that both are meant."""

    corrected = Signal(str, str)
    """Carries the class and the reason."""

    def __init__(self, image: str, classes: Sequence[str], *, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Correct a confirmed diagnosis")
        self.setMinimumWidth(WIDTH)
        self.diagnosis = named("Diagnosis", choice({name: full_name(name) for name in classes}))
        self.diagnosis.setPlaceholderText("Choose…")
        self.diagnosis.setCurrentIndex(-1)
        self.reason = named(
            "The record that says so",
            QLineEdit(maxLength=MAX_REASON, placeholderText="Such as: amended pathology report of 3 March"),
        )
        self.ok = button("Correct", self.accept, "primary")
        self.ok.setDefault(True)

        layout = column(
            text(f"The diagnosis of {image}", "heading", wrap=True),
            self.diagnosis,
            text("The record that says so", "heading"),
            self.reason,
            text(EXPLANATION, "quiet", wrap=True),
            row(None, button("Cancel", self.reject), self.ok),
            margin=16,
        )
        self.setLayout(layout)
        self.diagnosis.currentIndexChanged.connect(self._enable_ok)
        self.reason.textChanged.connect(self._enable_ok)
        self.accepted.connect(self._announce)
        self._enable_ok()

    def _enable_ok(self) -> None:
        self.ok.setEnabled(self.diagnosis.currentIndex() >= 0 and bool(self.reason.text().strip()))

    def _announce(self) -> None:
        self.corrected.emit(self.diagnosis.currentData(), self.reason.text())
