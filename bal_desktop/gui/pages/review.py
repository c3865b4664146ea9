"""The Review page, where the reader decides openly what the answers left split."""

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent

from bal_desktop.gui import keys
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.answers import AnswerButtons
from bal_desktop.gui.widgets.basics import column, row, scrolling, text
from bal_desktop.gui.widgets.case_viewer import CaseViewer
from bal_desktop.gui.widgets.key_page import KeyPage
from bal_desktop.gui.widgets.table import Table
from bal_desktop.progress import Progress
from bal_desktop.study import Case, Study
from bal_desktop.text import wording

ANSWER_FIRST = "Images that are still disputed after your own answer will be listed here."
NOTHING_DISPUTED = (
    "Nothing is disputed.\nAn image comes here when its answers stay split, or two readers or tables disagree."
)


class _Dispute(NamedTuple):
    """An image that is or was disputed, and its decision if it has one."""

    case: Case
    decision: str | None


class ReviewPage(KeyPage):
    """Lists the disputed images and then the decided ones, and shows each with the answers about it."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self._study = model.study
        self._disputes: list[_Dispute] = []
        self.list = Table(["Image", "Decision"])
        self.list.setMaximumWidth(250)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.viewer = CaseViewer()
        self.answers = text(wrap=True)
        self.buttons = AnswerButtons(self._study.settings)
        self.buttons.search.hide()

        middle = column(self.viewer, self.answers)
        side = scrolling(column(text("Your decision", "heading"), self.buttons, None, margin=8))
        side.setFixedWidth(self.buttons.wanted_width)
        layout = row(self.list, middle, side, spacing=4, margin=8)
        layout.setStretchFactor(self.list, 1)
        layout.setStretchFactor(middle, 3)
        self.setLayout(layout)

        self.list.selectionModel().currentRowChanged.connect(self._show_chosen)
        self.buttons.answered.connect(self._decide)
        model.revised.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """List the disputes afresh, and take the keyboard."""
        self._refresh()
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Decide with an answer's key, or move through the list with the arrows."""
        name = keys.key_name(event)
        chosen_row = self.list.currentIndex().row()
        if name:
            answer = self.buttons.answer_of(name)
            if answer:
                self._decide(answer)
        elif event.key() == Qt.Key.Key_Up:
            self.list.selectRow(chosen_row - 1)
        elif event.key() == Qt.Key.Key_Down:
            self.list.selectRow(chosen_row + 1)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        # Until the new list is there, the old one must be neither decided again nor shown to another reader.
        self._disputes = []
        self.list.show_rows([])
        self._show_dispute(None, otherwise="")
        self._model.submit(self, _list_disputes, self._show_list)

    def _show_list(self, disputes: list[_Dispute]) -> None:
        self._disputes = disputes
        rows = []
        for case, decision in disputes:
            title = "To decide" if decision is None else wording.answer_title(decision, self._study.classes)
            rows.append([f"No. {case.answers[0].order}" if case.answers else "From tables", title])
        self.list.show_rows(rows)
        if disputes and disputes[0].decision is None:
            self.list.selectRow(0)
        else:
            self._show_chosen()

    def _show_chosen(self) -> None:
        otherwise = ANSWER_FIRST if self._study.only_disputed else NOTHING_DISPUTED
        self._show_dispute(self.list.chosen(self._disputes), otherwise)

    def _show_dispute(self, dispute: _Dispute | None, otherwise: str) -> None:
        if dispute is None:
            self.viewer.show_case(None, otherwise)
            self.answers.clear()
            self.buttons.show_state(None, enabled=False)
        else:
            self.viewer.show_case(dispute.case, otherwise)
            self.answers.setText(wording.answers_so_far(dispute.case, self._study.classes))
            self.buttons.show_state(dispute.decision, enabled=True)

    def _decide(self, answer: str) -> None:
        """Save a decision on an image that has been on screen. The study then announces a revision."""
        dispute = self.list.chosen(self._disputes)
        if dispute is None:
            return
        self.buttons.show_state(dispute.decision, enabled=True)  # A click that decides nothing has checked its button.
        if self.viewer.shown_at:
            self._model.try_action(lambda: self._study.review.decide(dispute.case, answer))


def _list_disputes(study: Study, progress: Progress) -> list[_Dispute]:
    open_disputes = [_Dispute(case, decision=None) for case in study.review.disputed()]
    decided = [_Dispute(case, decision=case.answers[-1].value) for case in study.review.decided()]
    return open_disputes + decided
