"""Everything about a study that can be changed, and the log of every change."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from bal_desktop.gui.pages.settings.class_form import ClassForm
from bal_desktop.gui.pages.settings.metadata_form import MetadataForm
from bal_desktop.gui.pages.settings.method_form import MethodForm
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import centred, column
from bal_desktop.gui.widgets.table import Table
from bal_desktop.text import wording


class SettingsPage(QWidget):
    def __init__(self, live: StudyModel) -> None:
        super().__init__()
        self._study = live.study
        self.method, self.classes, self.metadata_for = MethodForm(live), ClassForm(live), MetadataForm(live)
        self.log = Table(["When", "Answers", "By", "Change"])
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.tabBar().setExpanding(False)
        for title, form in (
            ("Method", self.method),
            ("Classes and keys", self.classes),
            ("Beside each question", self.metadata_for),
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
