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
    def __init__(self, space: "Workspace", banner: Banner) -> None:
        super().__init__(space)
        self._space, self._study, self._banner = space, space.study, banner
        self._advice = ""
        self.button = button("", self.sign_in, "flat")
        self.button.setToolTip("Who is answering. Click to change reader.")
        self._show_name()
        space.live.assessed.connect(self._advise)
        space.rest.ended.connect(self._end_break)

    def sign_in(self) -> None:
        study = self._study
        dialog = SignIn(study.experts, study.expert, study.only_disputed, self._space)

        def accept() -> None:
            name, only_disputed = dialog.name.currentText().strip(), dialog.only_disputed.isChecked()
            # Confirming one's own name is no rest.
            if (name or study.expert, only_disputed) != (study.expert, study.only_disputed):
                self._space.live.try_action(lambda: study.begin_sitting(name, only_disputed=only_disputed))
                self._show_name()
                self._advise()
                self._space.desk.setCurrentWidget(self._space.label)
                self._space.tabs.setCurrentIndex(0)

        dialog.accepted.connect(accept)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def take_break(self) -> None:
        self._space.rest.begin()
        self._space.desk.setCurrentWidget(self._space.rest)
        self._space.tabs.setCurrentIndex(0)

    def _end_break(self, rested: bool) -> None:
        if rested:
            self._space.live.try_action(self._study.begin_sitting)
        elif self._study.break_advised:
            self._study.dismiss_break_advice()
        self._advise()
        self._space.desk.setCurrentWidget(self._space.label)

    def _advise(self) -> None:
        grounds = self._study.break_advice()
        if grounds and not self._advice:
            self._advice = wording.break_reason(grounds)
            self._banner.show_notice(
                self._advice, {"Take a break": self.take_break, DISMISS: self._study.dismiss_break_advice}
            )
        elif self._advice and not grounds:
            if self._banner.message.text() == self._advice:
                self._banner.hide()
            self._advice = ""

    def _show_name(self) -> None:
        name = self.button.fontMetrics().elidedText(self._study.expert, Qt.TextElideMode.ElideRight, NAME_WIDTH)
        self.button.setText(f"Reader: {name}".replace("&", "&&"))
