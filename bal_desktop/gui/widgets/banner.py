"""A message across the top of the window. It never takes the keyboard from the expert."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy

from bal_desktop.gui.widgets.basics import button, row, text

DISMISS = "Dismiss"
Remedies = Mapping[str, Callable[[], object]]


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.message = text(wrap=True)
        self._buttons: list[QPushButton] = []
        self._row = row(self.message, margin=8)
        self._row.setStretch(0, 1)
        self.setLayout(self._row)
        self.hide()

    def show_problem(self, message: str, remedies: Remedies | None = None) -> None:
        self._show(message, remedies or {}, problem=True)

    def show_notice(self, message: str, remedies: Remedies | None = None) -> None:
        """A remedy named DISMISS takes the place of the plain button."""
        self._show(message, remedies or {}, problem=False)

    def _show(self, message: str, remedies: Remedies, *, problem: bool) -> None:
        self.message.setText(message)
        for old in self._buttons:
            old.hide()
            old.deleteLater()
        remedies = {**remedies, DISMISS: remedies.get(DISMISS, self.hide)}
        self._buttons = [button(title, partial(self._take, remedy)) for title, remedy in remedies.items()]
        for new in self._buttons:
            new.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self._row.addWidget(new)
        self.setProperty("problem", problem)
        self.style().polish(self)
        self.show()

    def _take(self, remedy: Callable[[], object]) -> None:
        self.hide()
        remedy()
