"""Asking who is to be sent which cases."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QRadioButton, QSpinBox, QWidget

from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, named, row, text
from bal_desktop.progress import Progress
from bal_desktop.study import ANSWERED, DISPUTED, MAX_NAME, Study
from bal_desktop.text.colleagues import BURNT_IN_TEXT, WHAT_IS_SENT

WIDTH = 540
USUAL_NUMBER = 60
MOST_CASES = 1_000_000
HOW_IT_WORKS = "They open the folder in BAL Desktop, answer blind, and send it back. Any controls go along, hidden."
NOTHING_TO_SEND = "There is no such case that this reader has yet to see."


class SendDialog(QDialog):
    """Takes a colleague's name and a choice of cases, and counts how many there are for that name."""

    chosen = Signal(str, object)
    """Carries the name, and the cases as `Colleagues.send` takes them."""

    def __init__(self, model: StudyModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model
        self._available = {ANSWERED: 0, DISPUTED: 0}
        self.setWindowTitle("Send cases to a colleague")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.name = named("The colleague’s name", QComboBox())
        self.name.setLineEdit(QLineEdit(maxLength=MAX_NAME, placeholderText="Their answers count under this name"))
        self.name.addItems([reader for reader in model.study.experts if reader != model.study.expert])
        self.name.setCurrentText("")
        self.answered = QRadioButton("All answered cases")
        self.answered.setChecked(True)
        self.some = QRadioButton("Some of them, drawn at random:")
        self.number = named("How many", QSpinBox(minimum=1, maximum=MOST_CASES, value=USUAL_NUMBER))
        self.disputed = QRadioButton("The disputed cases")
        self.count = text(look="notice")
        self.ok = button("Choose a folder…", self.accept, "primary")
        self.ok.setDefault(True)

        layout = column(
            text("The colleague’s name", "heading"),
            self.name,
            4,
            text("Cases", "heading"),
            self.answered,
            row(self.some, self.number, None),
            self.disputed,
            self.count,
            text(f"{WHAT_IS_SENT} {HOW_IT_WORKS}", "quiet", wrap=True),
            text(BURNT_IN_TEXT, "problem", wrap=True),
            row(None, button("Cancel", self.reject), self.ok),
            margin=16,
        )
        self.setLayout(layout)
        self.setFixedSize(WIDTH, self.heightForWidth(WIDTH))

        self.name.currentTextChanged.connect(self._count_cases)
        self.number.valueChanged.connect(lambda: self.some.setChecked(True))
        self.number.valueChanged.connect(self._show_count)
        for option in (self.answered, self.some, self.disputed):
            option.toggled.connect(self._show_count)
        self.finished.connect(lambda: model.study.cancel(self))
        self.accepted.connect(lambda: self.chosen.emit(self._reader, self._cases))
        self._count_cases()

    @property
    def _reader(self) -> str:
        return " ".join(self.name.currentText().split())

    @property
    def _cases(self) -> str | int:
        if self.some.isChecked():
            return self.number.value()
        return DISPUTED if self.disputed.isChecked() else ANSWERED

    def _count_cases(self) -> None:
        reader = self._reader

        def count(study: Study, progress: Progress) -> dict[str, int]:
            return {cases: study.colleagues.count_cases(reader, cases) for cases in (ANSWERED, DISPUTED)}

        self.ok.setEnabled(bool(reader))
        self._model.submit(self, count, self._take_counts)

    def _take_counts(self, available: dict[str, int]) -> None:
        self._available = available
        self._show_count()

    def _show_count(self) -> None:
        cases = self._cases
        count = self._available[cases] if isinstance(cases, str) else min(cases, self._available[ANSWERED])
        self.count.setText(f"Cases to send: {count:,}" if count else NOTHING_TO_SEND)
        self.ok.setEnabled(bool(self._reader and count))
