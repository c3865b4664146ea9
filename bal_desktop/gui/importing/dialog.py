"""Showing what was understood of a table, and letting the user put it right."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QFileDialog, QScrollArea, QWidget

from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.gui.importing.choices_form import ChoicesForm
from bal_desktop.gui.importing.first_rows import FirstRows
from bal_desktop.gui.problems import explain
from bal_desktop.gui.widgets.basics import button, column, row, scrolling, text
from bal_desktop.gui.workers import JobRunner
from bal_desktop.progress import Progress
from bal_desktop.study import Job
from bal_desktop.tables import ImageFiles, Preview, TableFile, Use, preview_table
from bal_desktop.text.tables import report_lines

TABLE_FILES = "Tables (*.csv *.tsv *.txt *.xlsx *.xlsm *.xls *.ods);;All files (*)"
SIZE = QSize(1120, 700)
FORM_WIDTH = 450
REPORT_HEIGHT = 150
SHOW_DIAGNOSES = "Show the diagnoses too. These images can then not serve as controls."
SAY_WHAT_THEY_ARE = "Say what this table's diagnoses are: confirmed, as by histology, or labels made elsewhere."
SAY_WHAT_TO_TAKE = "Say what to take from this table: ids, diagnoses, or columns to show."


def ask_for_table(parent: QWidget, start_in: str = "") -> TableFile | None:
    """Let the user pick a table's file."""
    file, _ = QFileDialog.getOpenFileName(parent, "Choose a table", start_in, TABLE_FILES)
    return TableFile(file) if file else None


def ask_for_folders(parent: QWidget, start_in: str = "") -> TableFile | None:
    """Let the user pick a folder whose subfolders are named for classes, lesions or patients."""
    folder = QFileDialog.getExistingDirectory(parent, "Folder with a subfolder for each class or patient", start_in)
    return TableFile(folder) if folder else None


class ImportDialog(QDialog):
    """Previews a table, and reads it again after each choice.

    Args:
        source: The table, with any choices made so far. If it has no uses, its ids are taken and the rest is asked.
        list_files: Returns what the table can name. It is called once, on another thread.
        classes: The study's classes.
        parent: The widget that the dialog stands over.
        can_correct: Whether earlier tables may have given diagnoses.
        is_outside: Whether the images are to measure the model, and are not the study's.
    """

    taken = Signal(object)
    """Carries the `Reading`, whose `source` has the user's choices."""
    seen = Signal(list)
    """Carries the paths of the images just shown beside their diagnoses, whether the table is taken or not."""

    def __init__(
        self,
        source: TableFile,
        list_files: Callable[[Progress], ImageFiles],
        classes: Sequence[str],
        parent: QWidget,
        *,
        can_correct: bool = False,
        is_outside: bool = False,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(source.name)
        self.source = source
        self._list_files = list_files
        self._classes = classes
        self._can_correct = can_correct
        self._is_outside = is_outside
        self._runner = JobRunner(self, threads=1)
        self._files: ImageFiles | None = None
        """Only the runner's one thread uses them."""
        self._preview: Preview | None = None
        self._suggests_uses = not source.uses
        self._class_use: str | None = source.class_use or ""
        """What the diagnoses are taken as. It is None while the table has some and the user has not said."""

        self.form: ChoicesForm | None = None
        self._form_area = QScrollArea(widgetResizable=True)
        self._form_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._form_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._form_area.setFixedWidth(FORM_WIDTH)
        self.rows = FirstRows()
        self.show_diagnoses = QCheckBox(SHOW_DIAGNOSES)
        self.problem = text(look="problem", wrap=True)
        self.report = text(wrap=True)
        self.ok = button("Use this table", self.accept, "primary")
        self.ok.setDefault(True)

        account = scrolling(column(self.problem, self.report, None))
        account.setFixedHeight(REPORT_HEIGHT)
        middle = row(self._form_area, column(self.rows, self.show_diagnoses, account), spacing=12)
        cancel = button("Cancel", self.reject)
        cancel.setAutoDefault(False)
        self.setLayout(column(middle, row(None, cancel, self.ok), margin=16))
        self.resize(parent.window().size().boundedTo(SIZE))

        self.show_diagnoses.toggled.connect(self._show_rows)
        self.accepted.connect(self._take)
        self.finished.connect(self._end)
        self._start_reading()

    def _change(self, source: TableFile) -> None:
        """Take the user's new choice, and read the table again."""
        assert self.form
        self._suggests_uses |= source.sheet != self.source.sheet
        self._class_use = self.form.class_use
        self.source = source
        self._start_reading()

    def _start_reading(self) -> None:
        self.ok.setEnabled(False)
        self._show_account("", "Reading the table…")
        self._runner.submit(Job("preview", partial(self._read, self.source), self._show_preview, self._show_failure))

    def _read(self, source: TableFile, progress: Progress) -> Preview:
        """Read the table, on the runner's thread."""
        if self._files is None:
            self._files = self._list_files(progress)
        return preview_table(source, replace(self._files, progress=progress), self._classes)

    def _show_failure(self, error: Exception) -> None:
        self._show_account(explain(error), "")

    def _show_preview(self, preview: Preview) -> None:
        if self._suggests_uses and preview.is_matched:
            self._suggests_uses = False
            self.source = replace(self.source, uses=self._plain_uses(preview))
            self._class_use = self.source.class_use or (None if preview.has_classes else "")
            if self.source.uses:
                self._start_reading()
                return
        self._preview = preview
        self._show_form(preview)
        self._show_rows()

        if preview.problem:
            problem = self._worded(preview.problem)
        elif self._class_use is None:
            problem = SAY_WHAT_THEY_ARE
        else:
            problem = "" if preview.reading else SAY_WHAT_TO_TAKE
        reports = preview.reading.reports if preview.reading else []
        self._show_account(problem, "\n\n".join("\n".join(report_lines(report)) for report in reports))
        self.ok.setEnabled(not problem)

    def _plain_uses(self, preview: Preview) -> list[Use]:
        """Return the uses that need no question. Outside images have only true diagnoses, and columns to divide by."""
        uses = [Use.IDS] if preview.lesion_column or preview.group_column else []
        if self._is_outside and preview.has_classes:
            uses.append(Use.REFERENCES)
        return [Use.COLUMNS] if self._is_outside and not uses else uses

    def _worded(self, problem: InputError) -> str:
        if isinstance(problem, AmbiguousTableError) and problem.without_rows and not self.show_diagnoses.isChecked():
            return problem.without_rows
        return explain(problem)

    def _show_account(self, problem: str, report: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))
        self.report.setText(report)

    def _show_form(self, preview: Preview) -> None:
        """Replace the form, and keep the user's place in it."""
        focused = self.focusWidget()
        name = focused.objectName() if focused else ""
        scroll_bar = self._form_area.verticalScrollBar()
        scrolled_to = scroll_bar.value()
        self.form = ChoicesForm(
            self.source,
            preview,
            self._classes,
            self._class_use,
            can_correct=self._can_correct,
            is_outside=self._is_outside,
        )
        self.form.changed.connect(self._change)
        self._form_area.setWidget(self.form)
        scroll_bar.setValue(scrolled_to)
        same = self.form.lists.get(name) or self.form.boxes.get(name)
        if same:
            same.setFocus()

    def _show_rows(self) -> None:
        preview = self._preview
        if preview is None:
            return
        # An outside image may be a copy of a control, and that is not known yet.
        self.show_diagnoses.setVisible(bool(preview.telling_columns) and not self._is_outside)
        with_diagnoses = self.show_diagnoses.isChecked()
        if with_diagnoses and preview.telling_columns:
            self.seen.emit([path for row in preview.rows for path in row.paths])
        self.rows.show_preview(preview, with_diagnoses=with_diagnoses)

    def _take(self) -> None:
        assert self._preview and self._preview.reading
        self.taken.emit(self._preview.reading)

    def _end(self) -> None:
        self._runner.close()
        self.rows.close_loader()
        self.deleteLater()
