"""Showing what was understood of a table, and letting the user put it right."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial

from PySide6.QtCore import QSignalBlocker, QSize, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFormLayout, QScrollArea, QWidget

from bal_desktop.core.classes import full_name, spellings
from bal_desktop.gui.problems import explain, without_command_hints
from bal_desktop.gui.widgets.basics import button, choice, column, holding, row, text
from bal_desktop.gui.workers import JobRunner
from bal_desktop.study import Job
from bal_desktop.tables import TableFile
from bal_desktop.tables.preview import Preview, preview

TABLE_FILES = "Tables (*.csv *.tsv *.txt *.xlsx);;All files (*)"
TITLES = {
    "image_column": "File names are in",
    "label_column": "Classes are in",
    "lesion_column": "Same lesion, which shares a label",
    "group_column": "Same patient, which only groups",
}
VALUES_SHOWN = 60


class TableDialog(QDialog):
    taken = Signal(object)
    """With the `TableFile`."""

    def __init__(
        self, source: TableFile, paths: Callable[[], Collection[str]], classes: Sequence[str] | None, parent: QWidget
    ) -> None:
        """Without classes, it is a table of ids. `paths` is called on another thread."""
        super().__init__(parent)
        self.setWindowTitle(source.file.name)
        self.source, self._paths, self._classes = source, cache(paths), classes
        self.columns: dict[str, QComboBox] = {}
        self.meanings: dict[str, QComboBox] = {}
        self.summary, self.problem = text("Reading the table…", wrap=True), text(look="problem", wrap=True)
        self._area = QScrollArea(widgetResizable=True)
        self.skip = QCheckBox("Leave out images with two values, and names that fit two files")
        self.skip.setChecked(source.skip_ambiguous)
        self.ok = button("Use this table", self.accept, "primary")
        self.ok.setDefault(True)
        layout = column(
            self.summary,
            self._area,
            self.skip,
            self.problem,
            row(None, button("Cancel", self.reject), self.ok),
            margin=16,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.resize(parent.window().size().boundedTo(QSize(680, 560)))
        self.skip.toggled.connect(lambda skips: self._read(replace(self.source, skip_ambiguous=skips)))
        self.accepted.connect(lambda: self.taken.emit(self.source))
        self.finished.connect(self._end)
        self._runner = JobRunner(self)
        self._read(source)

    def _read(self, source: TableFile) -> None:
        self.source, known = source, spellings(self._classes) if self._classes else None
        self.ok.setEnabled(False)
        self._runner.submit(
            Job("preview", lambda _: preview(source, self._paths(), known), self._show, self._show_failure)
        )

    def _show_failure(self, error: Exception) -> None:
        self.problem.setText(explain(error))

    def _show(self, seen: Preview) -> None:
        self.summary.setText(seen.summary)
        self.problem.setText(without_command_hints(seen.problem))
        self.ok.setEnabled(not seen.problem)
        if not seen.options:
            return
        form, self.meanings = QFormLayout(), {}
        for kind, options in seen.options.items():
            self.columns[kind] = self._box(
                {name: name or "none" for name in options}, seen.chosen.get(kind), partial(self._choose, kind)
            )
            form.addRow(text(TITLES[kind]), self.columns[kind])
        classes = {name: full_name(name) for name in self._classes or ()} | {"": "Leave out"}
        for value in sorted(seen.values, key=lambda value: -value.rows)[:VALUES_SHOWN]:
            self.meanings[value.text] = self._box(classes, value.meaning, partial(self._map, value.text))
            title = f"“{value.text[:45]}”, {value.rows:,} times, is"
            form.addRow(text(title, "quiet" if value.meaning is not None else "problem"), self.meanings[value.text])
        place = self._area.verticalScrollBar().value()
        self._area.setWidget(holding(form))
        self._area.verticalScrollBar().setValue(place)

    def _box(self, options: dict[str, str], chosen: str | None, change: Callable[[str], None]) -> QComboBox:
        box = choice(options)
        with QSignalBlocker(box):
            box.setPlaceholderText("Choose…")
            box.setCurrentIndex(-1 if chosen is None else box.findData(chosen))
        box.currentIndexChanged.connect(lambda: change(box.currentData()))
        return box

    def _choose(self, kind: str, name: str) -> None:
        self._read(replace(self.source, **{kind: name}))  # type: ignore[arg-type]

    def _map(self, value: str, name: str) -> None:
        self._read(replace(self.source, mapping={**self.source.mapping, value: name}))

    def _end(self) -> None:
        self._runner.close()
        self.deleteLater()
