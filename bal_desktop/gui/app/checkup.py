"""The doctor's check, with a button to copy what it says."""

from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from bal_desktop.doctor import check_up
from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.gui.workers import JobRunner
from bal_desktop.study import Job


class CheckupDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Check this computer")
        self.output = QPlainTextEdit("Running a round on demo images…")
        self.output.setReadOnly(True)
        self.output.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        copy = button("Copy", lambda: QGuiApplication.clipboard().setText(self.output.toPlainText()))
        note = text("It names no person, study or file, so it is safe to send to IT.", "quiet")
        self.setLayout(column(self.output, row(note, None, copy, button("Close", self.reject)), margin=12))
        self.resize(min(860, parent.width()), 320)
        self._runner = JobRunner(self)
        self.finished.connect(self._end)
        self._runner.submit(Job("check", check_up, self._show, self._show))

    def _show(self, checkup: object) -> None:
        self.output.setPlainText(str(checkup))

    def _end(self) -> None:
        self._runner.close()
        self.deleteLater()
