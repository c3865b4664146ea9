"""Showing what was understood of a table, and letting the user put it right."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFormLayout, QScrollArea, QWidget

from bal_desktop.gui.problems import explain, without_command_hints
from bal_desktop.gui.widgets.basics import button, choice, column, holding, row, text
from bal_desktop.gui.workers import JobRunner
from bal_desktop.progress import Progress
from bal_desktop.study import Job, full_name, spellings
from bal_desktop.tables import Preview, TableFile, preview_table

TABLE_FILES = "Tables (*.csv *.tsv *.txt *.xlsx);;All files (*)"
COLUMN_TITLES = {
    "image_column": "File names are in",
    "label_column": "Classes are in",
    "lesion_column": "Same lesion, which shares a label",
    "group_column": "Same patient, which only groups",
}
VALUES_SHOWN = 60
CHARACTERS_SHOWN = 45


class TableDialog(QDialog):
    """Previews a table, and reads it again after each correction.

    Args:
        source: The table, with any choices made so far.
        list_paths: Returns the paths of the pool's images. It is called once, on another thread.
        classes: The study's classes, or None for a table of ids.
        parent: The widget that the dialog stands over.
    """

    taken = Signal(object)
    """Carries the `TableFile`, with the user's corrections."""

    def __init__(
        self,
        source: TableFile,
        list_paths: Callable[[Progress], Collection[str]],
        classes: Sequence[str] | None,
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(source.file.name)
        self.source = source
        self._list_paths = list_paths
        self._classes = classes
        self._runner = JobRunner(self, threads=1)
        self._paths: Collection[str] | None = None
        """Only the runner's one thread uses them."""

        self.columns: dict[str, QComboBox] = {}
        """The box for each kind of column, by its name in `TableFile`."""
        self.meanings: dict[str, QComboBox] = {}
        """The box for each value of the table that stands for a class."""
        self.summary = text("Reading the table…", wrap=True)
        self._area = QScrollArea(widgetResizable=True)
        self.skip = QCheckBox("Leave out images with two values, and names that fit two files")
        self.skip.setChecked(source.skip_ambiguous)
        self.problem = text(look="problem", wrap=True)
        self.ok = button("Use this table", self.accept, "primary")
        self.ok.setDefault(True)

        buttons = row(None, button("Cancel", self.reject), self.ok)
        layout = column(self.summary, self._area, self.skip, self.problem, buttons, margin=16)
        layout.setStretchFactor(self._area, 1)
        self.setLayout(layout)
        self.resize(parent.window().size().boundedTo(QSize(680, 560)))

        self.skip.toggled.connect(partial(self._correct, "skip_ambiguous"))
        self.accepted.connect(lambda: self.taken.emit(self.source))
        self.finished.connect(self._end)
        self._start_reading()

    def _correct(self, field: str, value: Any) -> None:
        """Set one field of the `TableFile`, and read the table again."""
        self.source = replace(self.source, **{field: value})
        self._start_reading()

    def _correct_meaning(self, value: str, name: str) -> None:
        self._correct("mapping", {**self.source.mapping, value: name})

    def _start_reading(self) -> None:
        self.ok.setEnabled(False)
        self._runner.submit(Job("preview", partial(self._read, self.source), self._show_preview, self._show_failure))

    def _read(self, source: TableFile, progress: Progress) -> Preview:
        """Read the table, on the runner's thread."""
        if self._paths is None:
            self._paths = self._list_paths(progress)
        return preview_table(source, self._paths, spellings(self._classes) if self._classes else None)

    def _show_failure(self, error: Exception) -> None:
        self.problem.setText(explain(error))

    def _show_preview(self, preview: Preview) -> None:
        self.summary.setText(preview.summary)
        self.problem.setText(without_command_hints(preview.problem))
        self.ok.setEnabled(not preview.problem)
        if not preview.options:
            return
        form = QFormLayout()
        self._add_columns(form, preview)
        self._add_meanings(form, preview)
        scroll_bar = self._area.verticalScrollBar()
        scrolled_to = scroll_bar.value()
        self._area.setWidget(holding(form))
        scroll_bar.setValue(scrolled_to)

    def _add_columns(self, form: QFormLayout, preview: Preview) -> None:
        self.columns = {}
        for kind, names in preview.options.items():
            options = {name: name or "none" for name in names}
            self.columns[kind] = _choice_box(options, preview.chosen.get(kind), partial(self._correct, kind))
            form.addRow(text(COLUMN_TITLES[kind]), self.columns[kind])

    def _add_meanings(self, form: QFormLayout, preview: Preview) -> None:
        options = {name: full_name(name) for name in self._classes or ()}
        options[""] = "Leave out"
        commonest = sorted(preview.values, key=lambda value: -value.rows)[:VALUES_SHOWN]
        self.meanings = {}
        for value in commonest:
            box = _choice_box(options, value.meaning, partial(self._correct_meaning, value.text))
            self.meanings[value.text] = box
            title = f"“{value.text[:CHARACTERS_SHOWN]}”, {value.rows:,} times, is"
            form.addRow(text(title, "problem" if value.meaning is None else "quiet"), box)

    def _end(self) -> None:
        self._runner.close()
        self.deleteLater()


def _choice_box(options: Mapping[str, str], chosen: str | None, changed: Callable[[str], None]) -> QComboBox:
    box = choice(options)
    box.setPlaceholderText("Choose…")
    box.setCurrentIndex(-1 if chosen is None else box.findData(chosen))
    box.currentIndexChanged.connect(lambda: changed(box.currentData()))
    return box
