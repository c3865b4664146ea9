"""The doctor's check, with a button to copy what it says."""

from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from bal_desktop.doctor import Checkup, check_up
from bal_desktop.gui.problems import explain
from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.gui.workers import JobRunner
from bal_desktop.study import Job

CHECKUP = "checkup"


class CheckupDialog(QDialog):
    """Runs the check on the window's runner, so that closing the dialog never waits for it."""

    def __init__(self, runner: JobRunner, parent: QWidget) -> None:
        super().__init__(parent)
        self._runner = runner
        self.setWindowTitle("Check this computer")
        self.output = QPlainTextEdit("Running a round on demo images…")
        self.output.setAccessibleName("Result of the check")
        self.output.setReadOnly(True)
        self.output.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._note = text("It names no person, study or file, so it is safe to send to IT.", "quiet")
        bottom = row(self._note, None, button("Copy", self._copy), button("Close", self.reject))
        self.setLayout(column(self.output, bottom, margin=12))
        self.resize(min(860, parent.width()), 320)

        self.finished.connect(self._end)
        runner.submit(Job(CHECKUP, check_up, self._show_checkup, self._show_failure, uses_model=True))

    def _show_checkup(self, checkup: Checkup) -> None:
        self.output.setPlainText(str(checkup))

    def _show_failure(self, error: Exception) -> None:
        self.output.setPlainText(f"The check could not be finished. {explain(error)}")
        self._note.clear()  # The explanation names the log's file.

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.output.toPlainText())

    def _end(self) -> None:
        self._runner.cancel(CHECKUP)
        self.deleteLater()
