"""Asking who is answering, and which cases they are to get."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QRadioButton, QSpinBox, QWidget

from bal_desktop.gui.widgets.basics import button, column, named, row, text
from bal_desktop.study import MAX_NAME

WIDTH = 460
EXPLANATION = (
    "Each name is another person, who is measured on their own. To go on yourself, keep your name. Other readers’ "
    "cases come blind, and in an order of your own."
)


class SignIn(QDialog):
    """Offers the names that have signed in before, and takes a new one."""

    signed_in = Signal(str, bool, float)
    """Carries the arguments of `Study.begin_sitting`."""

    def __init__(
        self, experts: Sequence[str], current: str, *, only_disputed: bool, overlap: float, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Who is answering?")
        editor = QLineEdit(maxLength=MAX_NAME)
        self.name = named("Name", QComboBox())
        self.name.setLineEdit(editor)
        self.name.addItems(list(experts))
        self.name.setCurrentText(current)
        editor.selectAll()

        self.pool = QRadioButton("New cases from the pool")
        self.overlap = QRadioButton("The cases that others have answered:")
        self.percent = named("The share of those cases", QSpinBox(minimum=1, maximum=100, singleStep=5, suffix="%"))
        self.percent.setValue(round(100 * overlap) or 100)
        self.only_disputed = QRadioButton("Only the disputed cases")
        self._has_chosen_cases = False
        sign_in = button("Sign in", self.accept, "primary")
        sign_in.setDefault(True)

        layout = column(
            text("Name", "heading"),
            self.name,
            4,
            text("Cases", "heading"),
            self.pool,
            row(self.overlap, self.percent, None),
            self.only_disputed,
            text(EXPLANATION, "quiet", wrap=True),
            row(None, button("Cancel", self.reject), sign_in),
            margin=16,
        )
        self.setLayout(layout)
        # Only now do the three have one parent, and so exclude each other.
        self.pool.setChecked(True)
        self.overlap.setChecked(overlap > 0)
        self.only_disputed.setChecked(only_disputed)
        self.setFixedSize(WIDTH, self.heightForWidth(WIDTH))

        for option in (self.pool, self.overlap, self.only_disputed):
            option.clicked.connect(self._note_choice)
        self.percent.valueChanged.connect(self.overlap.click)
        self.name.currentTextChanged.connect(self._offer_pool)
        self.accepted.connect(self._announce)

    def _note_choice(self) -> None:
        self._has_chosen_cases = True

    def _offer_pool(self) -> None:
        """Keep one reader's choice of cases from passing unnoticed to the next."""
        if not self._has_chosen_cases:
            self.pool.setChecked(True)

    def _announce(self) -> None:
        overlap = self.percent.value() / 100 if self.overlap.isChecked() else 0.0
        self.signed_in.emit(self.name.currentText().strip(), self.only_disputed.isChecked(), overlap)
