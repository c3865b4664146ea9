"""The row above the grid that narrows it down."""

from collections.abc import Collection, Sequence
from datetime import date

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from bal_desktop.gui.pages.my_answers.entries import Filter
from bal_desktop.gui.widgets.basics import choice, row, set_options
from bal_desktop.text import desk, wording

ANY = ""


class FilterBar(QWidget):
    """A search, and a choice of class, day, flag and note."""

    changed = Signal()

    def __init__(self, classes: Sequence[str]) -> None:
        super().__init__()
        self.search = QLineEdit(placeholderText="Search notes, diagnoses and fields (/)", clearButtonEnabled=True)
        self.search.setAccessibleName("Search my answers")
        titles = wording.answer_titles(classes)
        self.answer = choice({ANY: "All classes"} | titles)
        self.answer.setAccessibleName("Class")
        self.answer.setMinimumContentsLength(16)
        self.day = choice({ANY: "All days"})
        self.day.setAccessibleName("Day")
        self.flagged = QCheckBox("Fl&agged")
        self.noted = QCheckBox("With a &note")

        layout = row(self.search, self.answer, self.day, self.flagged, self.noted)
        layout.setStretchFactor(self.search, 1)
        self.setLayout(layout)
        self.search.textChanged.connect(self.changed)
        for box in (self.answer, self.day):
            box.currentIndexChanged.connect(self.changed)
        for tick in (self.flagged, self.noted):
            tick.toggled.connect(self.changed)

    @property
    def filter(self) -> Filter:
        """What is chosen."""
        return Filter(
            search=self.search.text(),
            answer=self.answer.currentData() or None,
            day=date.fromisoformat(self.day.currentData()) if self.day.currentData() else None,
            flagged=self.flagged.isChecked(),
            noted=self.noted.isChecked(),
        )

    def offer_days(self, days: Collection[date]) -> None:
        """List these days, the latest first."""
        titles = {day.isoformat(): desk.day_title(day) for day in sorted(days, reverse=True)}
        set_options(self.day, {ANY: "All days"} | titles)
