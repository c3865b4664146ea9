"""The course of a sitting: its target, break advice, breaks, and its end."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt

from bal_desktop.gui.pages.sitting.closing import ClosingPage
from bal_desktop.gui.pages.sitting.misses import MissesPage
from bal_desktop.gui.pages.sitting.rest import RestPage
from bal_desktop.gui.pages.sitting.target_dialog import TargetDialog
from bal_desktop.gui.widgets.banner import DISMISS, Banner
from bal_desktop.gui.widgets.basics import button
from bal_desktop.study import Target
from bal_desktop.text import wording

if TYPE_CHECKING:
    from bal_desktop.gui.app.workspace import Workspace


class SittingActions(QObject):
    """The commands about a sitting, and the pages that stand in for the Label page around it."""

    def __init__(self, workspace: "Workspace", banner: Banner) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._model = workspace.model
        self._study = workspace.study
        self._banner = banner
        self._advice = ""
        """The break advice that has been shown and still holds."""
        self.target_button = button("Target…", self.choose_target, "flat")
        self.target_button.setToolTip("Choose after how many cases or minutes a sitting ends (Ctrl+T)")
        self.target_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        workspace.label.add_to_last_line(self.target_button)
        workspace.label.answered.connect(self._finish_at_target)
        self._model.assessed.connect(self.show_advice)

    @cached_property
    def rest(self) -> RestPage:
        """The page of a break."""
        page = RestPage(self._study)
        page.ended.connect(self._end_break)
        return page

    @cached_property
    def closing(self) -> ClosingPage:
        """The summary."""
        page = ClosingPage(self._study)
        page.misses_asked.connect(lambda: self._model.try_action(self._study_misses))
        page.go_on_asked.connect(self.resume)
        page.undo_asked.connect(self._undo_last_answer)
        page.break_asked.connect(self.take_break)
        page.answers_asked.connect(self._show_own_answers)
        return page

    @cached_property
    def misses(self) -> MissesPage:
        """The page of the controls that were missed."""
        page = MissesPage(self._model, self._workspace.viewing)
        page.closed.connect(lambda: self._workspace.show_on_desk(self.closing))
        return page

    def resume(self) -> None:
        """Show the Label page, or the break if the reader is taking one."""
        is_resting = self._study.sitting.break_seconds is not None
        self._workspace.show_on_desk(self.rest if is_resting else self._workspace.label)
        self._workspace.label.show_state()

    def choose_target(self) -> None:
        """Ask when a sitting should end."""
        dialog = TargetDialog(self._study.sitting.target, self._workspace)
        dialog.chosen.connect(self._set_target)
        dialog.open()

    def take_break(self) -> None:
        """Put the image away until the reader comes back."""
        if self._model.try_action(self._study.sitting.begin_break):
            self.resume()

    def finish(self, *, reached_target: bool = False) -> None:
        """End the sitting, and sum it up."""

        def end() -> None:
            self.closing.show_summary(self._study.sitting.end(), reached_target=reached_target)

        if self._model.try_action(end):
            self._workspace.show_on_desk(self.closing)

    def show_advice(self) -> None:
        """Show break advice once when it begins, and take it down when it ends."""
        grounds = self._study.break_advice()
        if grounds and not self._advice:
            self._advice = wording.break_reason(grounds)
            remedies = {"Take a break": self.take_break, DISMISS: self._study.dismiss_break_advice}
            self._banner.show_notice(self._advice, remedies)
        elif self._advice and not grounds:
            self._banner.withdraw(self._advice)
            self._advice = ""

    def _set_target(self, target: Target) -> None:
        self._model.try_action(lambda: self._study.sitting.set_target(answers=target.answers, minutes=target.minutes))
        self._workspace.label.show_state()

    def _finish_at_target(self) -> None:
        sitting = self._study.sitting
        if any(sitting.target) and sitting.workload().is_reached:
            self.finish(reached_target=True)

    def _end_break(self) -> None:
        self._model.try_action(self._study.sitting.end_break)
        # A break that was too short to count has still been the reader's reply to the advice.
        if self._study.break_advised:
            self._study.dismiss_break_advice()
        self.show_advice()
        self.resume()

    def _undo_last_answer(self) -> None:
        self.resume()
        self._workspace.label.undo()

    def _study_misses(self) -> None:
        if misses := self._study.sitting.study_misses():
            self.misses.show_misses(misses)
            self._workspace.show_on_desk(self.misses)
        else:
            self.closing.show_no_misses()

    def _show_own_answers(self) -> None:
        self.resume()
        self._workspace.show_page(self._workspace.my_answers)
