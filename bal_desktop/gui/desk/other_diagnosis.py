"""Asking which diagnosis "other" stands for."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QWidget

from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.study import MAX_NAME, NoClass, search_diagnoses
from bal_desktop.text.wording import answer_title

ADVICE = "Type part of its name and press Enter. To leave it unnamed, just press Enter."
SIZE = (480, 420)


class _Choice(NamedTuple):
    """One line of the list, and what choosing it answers."""

    title: str
    answer: str
    diagnosis: str


class OtherDiagnosisDialog(QDialog):
    """Searches the ISIC hierarchy. A diagnosis that one of the study's classes covers answers with that class."""

    chosen = Signal(str, str)
    """Carries the answer, and the diagnosis if the reader named one."""

    def __init__(self, classes: Sequence[str], earlier: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Other diagnosis")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._classes = classes
        self._choices: list[_Choice] = []
        self.search = QLineEdit(earlier, placeholderText="Such as: poroma", maxLength=MAX_NAME)
        self.search.setAccessibleName("Diagnosis")
        self.search.selectAll()
        self.list = QListWidget()
        self.list.setAccessibleName("Matching diagnoses")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.ok = button("Answer", self.accept, "primary")
        self.ok.setDefault(True)

        heading = column(text("Which diagnosis?", "subtitle"), text(ADVICE, "quiet", wrap=True), spacing=2)
        buttons = row(None, button("Cancel", self.reject), self.ok)
        self.setLayout(column(heading, self.search, self.list, buttons, margin=16))
        self.search.setFocus()
        self.resize(*SIZE)
        # At the right, over the buttons, where it hides the least of the lesion.
        self.move(parent.mapToGlobal(QPoint(parent.width() - self.width(), 0)))
        self.search.textChanged.connect(self._show_choices)
        self.list.itemActivated.connect(self.accept)
        self.accepted.connect(self._announce)
        self._show_choices()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Move through the list with the arrows, while the search keeps the keyboard."""
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            step = 1 if event.key() == Qt.Key.Key_Down else -1
            self.list.setCurrentRow((self.list.currentRow() + step) % self.list.count())
        else:
            super().keyPressEvent(event)

    def _show_choices(self) -> None:
        typed = self.search.text().strip()
        self._choices = []
        for name, covering_class in search_diagnoses(typed, self._classes):
            if covering_class:
                title = f"{name}\n    counts as {answer_title(covering_class, self._classes)}"
                self._choices.append(_Choice(title, covering_class, name))
            else:
                self._choices.append(_Choice(name, NoClass.OTHER.value, name))
        self._choices.append(_Choice(f"“{typed}”, as typed" if typed else "Not named", NoClass.OTHER.value, typed))
        self.list.clear()
        self.list.addItems([choice.title for choice in self._choices])
        self.list.setCurrentRow(0)

    def _announce(self) -> None:
        choice = self._choices[self.list.currentRow()]
        self.chosen.emit(choice.answer, choice.diagnosis)
