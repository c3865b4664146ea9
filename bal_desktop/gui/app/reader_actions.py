"""Signing in, and the button that shows who is answering."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt

from bal_desktop.gui.app.sign_in import SignIn
from bal_desktop.gui.desk.answer_page import AnswerPage
from bal_desktop.gui.widgets.basics import button

if TYPE_CHECKING:
    from bal_desktop.gui.app.workspace import Workspace

NAME_WIDTH = 140


class ReaderActions(QObject):
    """The commands about the reader, and the button that shows their name."""

    def __init__(self, workspace: "Workspace") -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._model = workspace.model
        self._study = workspace.study
        self.button = button("", self.sign_in, "flat")
        self.button.setToolTip("Who is answering. Click to change reader.")
        self._show_name()

    def sign_in(self) -> None:
        """Ask who is answering."""
        study = self._study
        dialog = SignIn(
            study.experts,
            study.expert,
            only_disputed=study.only_disputed,
            overlap=study.overlap,
            parent=self._workspace,
        )
        dialog.signed_in.connect(self._change_reader)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _change_reader(self, name: str, only_disputed: bool, overlap: float) -> None:
        study = self._study
        # Confirming one's own name is no rest.
        if name in ("", study.expert) and (only_disputed, overlap) == (study.only_disputed, study.overlap):
            return
        for page in self._workspace.findChildren(AnswerPage):
            page.save_note()
        self._model.try_action(lambda: study.begin_sitting(name, only_disputed, overlap))
        self._show_name()
        self._workspace.sitting.show_advice()
        self._workspace.sitting.resume()

    def _show_name(self) -> None:
        name = self.button.fontMetrics().elidedText(self._study.expert, Qt.TextElideMode.ElideRight, NAME_WIDTH)
        # A single ampersand would mark a shortcut.
        self.button.setText(f"Reader: {name}".replace("&", "&&"))
