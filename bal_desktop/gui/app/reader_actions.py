"""Looking after whoever is answering: signing in, break advice and breaks."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt

from bal_desktop.gui.app.sign_in import SignIn
from bal_desktop.gui.widgets.banner import DISMISS, Banner
from bal_desktop.gui.widgets.basics import button
from bal_desktop.text import wording

if TYPE_CHECKING:
    from bal_desktop.gui.app.workspace import Workspace

NAME_WIDTH = 140


class ReaderActions(QObject):
    """The commands about the reader, and the button that shows their name."""

    def __init__(self, workspace: "Workspace", banner: Banner) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._model = workspace.model
        self._study = workspace.study
        self._banner = banner
        self._advice = ""
        """The break advice that has been shown and still holds."""
        self.button = button("", self.sign_in, "flat")
        self.button.setToolTip("Who is answering. Click to change reader.")
        self._show_name()
        self._model.assessed.connect(self._show_advice)
        workspace.rest.ended.connect(self._end_break)

    def sign_in(self) -> None:
        """Ask who is answering."""
        study = self._study
        dialog = SignIn(study.experts, study.expert, only_disputed=study.only_disputed, parent=self._workspace)
        dialog.signed_in.connect(self._change_reader)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def take_break(self) -> None:
        """Put the image away until the reader comes back."""
        self._workspace.rest.begin()
        self._workspace.show_on_desk(self._workspace.rest)

    def _change_reader(self, name: str, only_disputed: bool) -> None:
        study = self._study
        # Confirming one's own name is no rest.
        if name in ("", study.expert) and only_disputed == study.only_disputed:
            return
        self._model.try_action(lambda: study.begin_sitting(name, only_disputed=only_disputed))
        self._show_name()
        self._show_advice()
        self._workspace.show_on_desk(self._workspace.label)

    def _end_break(self, rested: bool) -> None:
        if rested:
            self._model.try_action(self._study.begin_sitting)
        elif self._study.break_advised:
            self._study.dismiss_break_advice()
        self._show_advice()
        self._workspace.show_on_desk(self._workspace.label)

    def _show_advice(self) -> None:
        """Show break advice once when it begins, and take it down when it ends."""
        grounds = self._study.break_advice()
        if grounds and not self._advice:
            self._advice = wording.break_reason(grounds)
            remedies = {"Take a break": self.take_break, DISMISS: self._study.dismiss_break_advice}
            self._banner.show_notice(self._advice, remedies)
        elif self._advice and not grounds:
            self._banner.withdraw(self._advice)
            self._advice = ""

    def _show_name(self) -> None:
        name = self.button.fontMetrics().elidedText(self._study.expert, Qt.TextElideMode.ElideRight, NAME_WIDTH)
        # A single ampersand would mark a shortcut.
        self.button.setText(f"Reader: {name}".replace("&", "&&"))
