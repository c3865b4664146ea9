"""The Review page, where the reader decides openly what the answers left split."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QShowEvent

from bal_desktop.gui.desk.browsing_page import BrowsingPage
from bal_desktop.gui.desk.viewing import Viewing
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.progress import Progress
from bal_desktop.study import Answer, Case, FieldValue, Study
from bal_desktop.text import desk

ANSWER_FIRST = "Cases that are still disputed after your own answer will be listed here."
NOTHING_DISPUTED = (
    "Nothing is disputed.\nA case comes here when its answers stay split, or two readers or tables disagree."
)
ALL_DECIDED = "No dispute waits for your decision.\nTo change a decision, press Left or click its case below."


class _Dispute(NamedTuple):
    """A case that is or was disputed, and its decision if it has one."""

    case: Case
    decision: Answer | None
    flagged: bool


class ReviewPage(BrowsingPage):
    """Goes through the decided cases and then the disputed ones, and shows each with the answers about it."""

    def __init__(self, model: StudyModel, viewing: Viewing) -> None:
        super().__init__(model, viewing)
        self.disputes: list[_Dispute] = []
        model.revised.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """List the disputes afresh."""
        super().showEvent(event)
        self._refresh()

    def answer_on(self, place: int) -> tuple[str | None, bool]:
        """Return a case's decision, and whether the reader has flagged it."""
        _, decision, flagged = self.disputes[place]
        return decision.value if decision else None, flagged

    def open_current(self) -> None:
        """Show the reader's note, and the fields of any decision."""
        assert self.place is not None
        decision = self.disputes[self.place].decision
        self.show_entries(self.own.note if self.own else "", self._study.fields_of(decision))

    def read_own_entry(self) -> None:
        """Take in a new flag or note."""
        super().read_own_entry()
        if self.place is not None and self.own:
            self.disputes[self.place] = self.disputes[self.place]._replace(flagged=self.own.flagged)

    def record(self, answer: str, fields: Mapping[str, FieldValue]) -> None:
        """Decide the case on screen. The study then announces a revision."""
        assert self.place is not None
        case = self.disputes[self.place].case
        whole_case = self.presentation.is_whole_case
        if not self._model.try_action(lambda: self._study.review.decide(case, answer, fields, whole_case=whole_case)):
            self.show_state()

    def undo(self) -> None:
        """Withdraw the reader's last decision, and show its case."""
        if self.save_note():
            self._model.try_action(lambda: self._refresh(self._study.review.undo()))

    def step(self, steps: int) -> None:
        """Turn to a neighbouring case. Once all are decided, Left leads to the last one."""
        if self.place is None and self.cases and steps < 0:
            self.turn_to(len(self.cases) - 1)
        else:
            super().step(steps)

    def show_state(self) -> None:
        """Show the answers about the case on screen, and how many cases are left."""
        self._log_what_is_shown()
        super().show_state()
        case = None if self.place is None else self.disputes[self.place].case
        self.answers.setText(desk.said_so_far(case, self._study.classes, self._study.expert) if case else "")
        self.panel.undo.setEnabled(self._study.review.can_undo())
        left = sum(dispute.decision is None for dispute in self.disputes)
        counts = f"{left:,} to decide  ·  {len(self.disputes) - left:,} decided"
        self.show_line(f"{counts}  ·  Your decision is final until you change it." if self.disputes else "")

    def _log_what_is_shown(self) -> None:
        """Log the case on screen, and those whose decisions the strip names."""
        places = [place for place in self.strip_places() if place == self.place or self.disputes[place].decision]
        if places:
            self._model.try_action(lambda: self._study.my_answers.note_opened(*(self.cases[at] for at in places)))

    def _refresh(self, wanted: Path | None = None) -> None:
        # Until the new list is there, the old one must be neither decided again nor shown to another reader.
        self.turn_to(None)
        self._take_list([])
        self.show_state()
        if self.isVisible():
            self._model.submit(self, _list_disputes, partial(self._show_list, wanted))

    def _take_list(self, disputes: list[_Dispute]) -> None:
        self.place = None
        self.disputes = disputes
        self.cases = [dispute.case for dispute in disputes]

    def _show_list(self, wanted: Path | None, disputes: list[_Dispute]) -> None:
        self._take_list(disputes)
        asked_for = [place for place, dispute in enumerate(disputes) if dispute.case.path == wanted]
        undecided = [place for place, dispute in enumerate(disputes) if dispute.decision is None]
        otherwise = ANSWER_FIRST if self._study.only_disputed or self._study.overlap else NOTHING_DISPUTED
        self.turn_to(next(iter(asked_for or undecided), None), ALL_DECIDED if disputes else otherwise)


def _list_disputes(study: Study, progress: Progress) -> list[_Dispute]:
    flagged = {case.sha256 for case in study.my_answers.cases() if case.flagged}
    decided = [_Dispute(case, case.decision, case.sha256 in flagged) for case in study.review.decided()]
    decided.sort(key=lambda dispute: dispute.decision.order if dispute.decision else 0)
    return decided + [_Dispute(case, None, case.sha256 in flagged) for case in study.review.disputed()]
