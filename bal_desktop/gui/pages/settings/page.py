"""Everything about a study that can be changed, and the log of every change."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from bal_desktop.gui.app.file_actions import FileActions
from bal_desktop.gui.pages.settings.class_form import ClassForm
from bal_desktop.gui.pages.settings.field_form import FieldForm
from bal_desktop.gui.pages.settings.metadata_form import MetadataForm
from bal_desktop.gui.pages.settings.method_form import MethodForm
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import centred, column, holding
from bal_desktop.gui.widgets.table import Table
from bal_desktop.text import wording

FORM_WIDTH = 760


class SettingsPage(QWidget):
    """A tab for each form, and one for the log."""

    def __init__(self, model: StudyModel, files: FileActions) -> None:
        super().__init__()
        self._study = model.study
        self.method = MethodForm(model)
        self.classes = ClassForm(model)
        self.fields = FieldForm(model)
        self.metadata = MetadataForm(model, files.add_table)
        self.log = Table(["When", "Answers", "By", "Change"])

        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.tabBar().setExpanding(False)
        self._add_form("Method", self.method)
        self._add_form("Classes and keys", self.classes)
        self._add_form("Fields", self.fields)
        self._add_form("Beside each question", self.metadata)
        self.tabs.addTab(self.log, "Changes")
        self.setLayout(column(self.tabs, margin=8))
        self.tabs.currentChanged.connect(self._show_log)

    def showEvent(self, event: QShowEvent) -> None:
        """Bring the log up to date."""
        self._show_log()

    def _add_form(self, title: str, form: QWidget) -> None:
        self.tabs.addTab(holding(centred(column(form), FORM_WIDTH, from_top=True)), title)

    def _show_log(self) -> None:
        rows = []
        for change in reversed(self._study.changes):
            when = change.time[:16].replace("T", " ")
            rows.append([when, str(change.answers_so_far), change.expert, wording.change_line(change)])
        self.log.show_rows(rows)
