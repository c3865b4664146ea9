"""Everything about a study that can be changed, and the log of every change."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from bal_desktop.gui.live_study import LiveStudy
from bal_desktop.gui.widgets.basics import centred, column
from bal_desktop.gui.widgets.beside_form import BesideForm
from bal_desktop.gui.widgets.class_form import ClassForm
from bal_desktop.gui.widgets.method_form import MethodForm
from bal_desktop.gui.widgets.table import Table
from bal_desktop.study import wording


class SettingsPage(QWidget):
    def __init__(self, live: LiveStudy) -> None:
        super().__init__()
        self._study = live.study
        self.method, self.classes, self.beside = MethodForm(live), ClassForm(live), BesideForm(live)
        self.log = Table(["When", "Answers", "By", "Change"])
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.tabBar().setExpanding(False)
        for title, form in (
            ("Method", self.method),
            ("Classes and keys", self.classes),
            ("Beside each question", self.beside),
        ):
            self.tabs.addTab(page := QWidget(), title)
            page.setLayout(centred(column(form), 760, from_top=True))
        self.tabs.addTab(self.log, "Changes")
        self.setLayout(column(self.tabs, margin=8))
        self.tabs.currentChanged.connect(self._show_log)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_log()

    def _show_log(self) -> None:
        self.log.show_rows(
            [
                [
                    change.time[:16].replace("T", " "),
                    str(change.answers_so_far),
                    change.expert,
                    wording.change_line(change),
                ]
                for change in reversed(self._study.changes)
            ]
        )
