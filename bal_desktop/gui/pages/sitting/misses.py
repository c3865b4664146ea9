"""The controls that the reader missed, one at a time, with their diagnoses."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal

from bal_desktop.gui.desk.case_page import PANEL_WIDTH, CasePage
from bal_desktop.gui.desk.viewing import Viewing
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, holding, row, text
from bal_desktop.study import Miss
from bal_desktop.text import desk, wording


class MissesPage(CasePage):
    """Shows a miss beside its confirmed diagnosis and the reader's answer."""

    closed = Signal()

    def __init__(self, model: StudyModel, viewing: Viewing) -> None:
        super().__init__(model, viewing)
        self._misses: Sequence[Miss] = ()
        self._place = 0
        self.diagnosis = text(look="subtitle", wrap=True)
        self._definition = text(look="quiet", wrap=True)
        self.given = text(look="subtitle", wrap=True)
        self.previous = button("Previous", lambda: self.step(-1))
        self.next = button("Next", lambda: self.step(1))
        done = button("Done", self.go_back)
        for command in (self.previous, self.next, done):
            command.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        content = column(
            text("Confirmed diagnosis", "figure"),
            self.diagnosis,
            self._definition,
            16,
            text("You answered", "quiet"),
            self.given,
            None,
            row(self.previous, self.next, done, spacing=3),
            spacing=4,
            margin=10,
        )
        panel = holding(content)
        panel.setFixedWidth(PANEL_WIDTH)
        self.columns.addWidget(panel)

    def show_misses(self, misses: Sequence[Miss]) -> None:
        """Show the first of these."""
        self._misses = misses
        self._turn_to(0)

    def step(self, steps: int) -> None:
        """Turn to the next miss, or the one before."""
        if 0 <= self._place + steps < len(self._misses):
            self._turn_to(self._place + steps)

    def go_back(self) -> None:
        """Return to the summary."""
        self.closed.emit()

    def _turn_to(self, place: int) -> None:
        classes = self._study.classes
        miss = self._misses[place]
        self._place = place
        self.show_case(miss)
        self.case.look_ahead([self.views_of(following) for following in self._misses[place + 1 : place + 2]])
        self.diagnosis.setText(wording.answer_title(miss.diagnosis, classes))
        self._definition.setText(desk.definition_of(miss.diagnosis, classes))
        self.given.setText(wording.answer_title(miss.answer, classes))
        self.previous.setEnabled(place > 0)
        self.next.setEnabled(place + 1 < len(self._misses))
        self.show_line(f"Miss {place + 1} of {len(self._misses)}  ·  Left and Right turn the cases, and Esc goes back.")
