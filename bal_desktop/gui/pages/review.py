"""Deciding openly what the answers left split."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent

from bal_desktop.gui import keys
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.answers import AnswerButtons
from bal_desktop.gui.widgets.basics import column, row, scrolling, text
from bal_desktop.gui.widgets.case_viewer import CaseViewer
from bal_desktop.gui.widgets.key_page import KeyPage
from bal_desktop.gui.widgets.table import Table
from bal_desktop.reports.cases import Case
from bal_desktop.text import wording

ANSWER_FIRST = "Images that are still disputed after your own answer will be listed here."
NOTHING_DISPUTED = "Nothing is disputed.\nAn image comes here when its answers stay split, or two readers disagree."


class ReviewPage(KeyPage):
    def __init__(self, live: StudyModel) -> None:
        super().__init__()
        self._live, self._study = live, live.study
        self._cases: list[Case] = []
        self._disputed = 0
        self.list = Table(["Image", "Decision"])
        self.list.setMaximumWidth(250)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.viewer, self.answers = CaseViewer(), text(wrap=True)
        self.buttons = AnswerButtons(self._study.settings)
        self.buttons.search.hide()
        side = scrolling(column(text("Your decision", "heading"), self.buttons, None, margin=8))
        side.setFixedWidth(self.buttons.wanted_width)
        layout = row(self.list, column(self.viewer, self.answers), side, spacing=4, margin=8)
        layout.setStretch(0, 1)
        layout.setStretch(1, 3)
        self.setLayout(layout)
        self.list.selectionModel().currentRowChanged.connect(self._show_case)
        self.buttons.answered.connect(self._decide)

    def showEvent(self, event: QShowEvent) -> None:
        self._list_cases()
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        name = keys.key_name(event)
        if answer := self.buttons.answer_of(name):
            self._decide(answer)
        elif not name and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.list.selectRow(self.list.currentIndex().row() + (1 if event.key() == Qt.Key.Key_Down else -1))

    def _list_cases(self) -> None:
        self._live.submit(self, lambda study, _: (study.review.disputed(), study.review.decided()), self._show_cases)

    def _show_cases(self, cases: tuple[list[Case], list[Case]]) -> None:
        disputed = cases[0]
        self._cases, self._disputed = disputed + cases[1], len(disputed)
        decisions = ["To decide"] * len(disputed)
        decisions += [
            wording.answer_title(case.answers[-1].value, self._study.classes) for case in self._cases[len(disputed) :]
        ]
        self.list.show_rows(
            [[f"No. {case.answers[0].order}", decision] for case, decision in zip(self._cases, decisions, strict=True)]
        )
        if disputed:
            self.list.selectRow(0)
        else:
            self._show_case()

    def _show_case(self) -> None:
        case = self.list.chosen(self._cases)
        self.viewer.show_case(case, ANSWER_FIRST if self._study.only_disputed else NOTHING_DISPUTED)
        self.answers.setText(wording.answers_so_far(case, self._study.classes) if case else "")
        decided = case and self.list.currentIndex().row() >= self._disputed
        self.buttons.show_state(case.answers[-1].value if case and decided else None, enabled=case is not None)

    def _decide(self, answer: str) -> None:
        case = self.list.chosen(self._cases)
        if case and self.viewer.shown_at and self._live.try_action(lambda: self._study.review.decide(case, answer)):
            self._list_cases()
        else:
            self._show_case()
