"""The lists and boxes with which the user says how a table is read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QLabel, QWidget

from bal_desktop.clinical_columns import Topic, topic_of
from bal_desktop.errors import AmbiguousTableError
from bal_desktop.gui.widgets.basics import button, choice, column, row, text
from bal_desktop.paths import absolute
from bal_desktop.study import full_name
from bal_desktop.tables import LEVELS, ONE_HOT, DoubtfulIds, Preview, TableFile, Use

VALUES_SHOWN = 60
COLUMNS_OFFERED = 40
CHARACTERS_SHOWN = 64
LABEL_WIDTH = 160
CLASS_USES = {
    Use.REFERENCES.value: "Confirmed diagnoses, for controls",
    Use.LABELS.value: "Labels made elsewhere",
    "": "Not taken",
}
LAYOUTS = {ONE_HOT: "A column for each class", LEVELS: "The finest of several levels"}
OUTSIDE_CLASS_USES = {Use.REFERENCES.value: "The true diagnoses", "": "Not taken"}
DOUBTFUL_IDS = {
    DoubtfulIds.APART.value: "Keep their images apart",
    DoubtfulIds.JOIN.value: "Each is one lesion: join them",
}
ENCODINGS = {
    "": "Automatic",
    "utf-8": "Unicode (UTF-8)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1254": "Turkish",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "mac-roman": "Western European (Mac)",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
}


class ChoicesForm(QWidget):
    """The choices that fit one preview. Each preview gets a new form.

    Args:
        source: The table, with the choices so far.
        preview: How it was read with them.
        classes: The study's classes.
        class_use: What its diagnoses are taken as, "" for nothing, or None while the user has not said.
        can_correct: Whether earlier tables may have given diagnoses.
        is_outside: Whether the images are to measure the model, and are not the study's.
    """

    changed = Signal(object)
    """Carries the `TableFile` with the new choice."""

    def __init__(
        self,
        source: TableFile,
        preview: Preview,
        classes: Sequence[str],
        class_use: str | None,
        *,
        can_correct: bool,
        is_outside: bool,
    ) -> None:
        super().__init__()
        self._source = source
        self._preview = preview
        self.class_use = class_use
        self.lists: dict[str, QComboBox] = {}
        """Each drop-down list, by its title. That of a value is the value in quotation marks."""
        self.boxes: dict[str, QCheckBox] = {}
        self._form = column(spacing=6)
        self._form.setContentsMargins(0, 0, 12, 0)
        self.setLayout(self._form)

        self._add_rows()
        if preview.is_matched:
            self._add_ids()
            self._add_classes(classes, OUTSIDE_CLASS_USES if is_outside else CLASS_USES, can_correct=can_correct)
        if preview.is_matched and not is_outside:
            self._add_shown_columns()
        self._form.addStretch()

    # Which row is about which image

    def _add_rows(self) -> None:
        preview = self._preview
        source = self._source
        self._add_heading("Rows and images")
        if len(preview.sheets) > 1:
            self._add_list("Sheet", _same(preview.sheets), preview.sheet or None, self._choose_sheet)
        if preview.encoding or source.encoding:
            self._add_list("Encoding", ENCODINGS, source.encoding or "", self._setter("encoding"))
        if preview.titles:
            self._add_image_columns()
        if preview.folder_column or self._is_at_issue("folder_column"):
            options = {"": "none", **_same(preview.titles)}
            chosen = preview.folder_column or source.folder_column
            self._add_list("Column of folders", options, chosen, self._setter("folder_column"))
        if self._is_at_issue("within"):
            title = absolute(source.within).name if source.within else "Choose a folder…"
            self._add_row(text("Folder that it covers"), button(title.replace("&", "&&"), self._choose_within))
        if self._is_at_issue("match_names"):
            self._add_box("Go by the names alone", source.match_names, self._setter("match_names"))
        if self._is_at_issue("skip_ambiguous"):
            self._add_box("Leave out the rows in doubt", source.skip_ambiguous, self._setter("skip_ambiguous"))

    def _add_image_columns(self) -> None:
        chosen = self._preview.image_columns or self._source.image_columns
        titles = _same(self._preview.titles)
        self._image_lists = [self._add_list("Image or lesion", titles, next(iter(chosen), None), self._choose_images)]
        for number, title in enumerate([*chosen[1:], ""] if chosen else [], start=2):
            self._image_lists.append(
                self._add_list(f"View {number}", {"": "none", **titles}, title, self._choose_images)
            )

    def _choose_images(self, _: str) -> None:
        columns = dict.fromkeys(box.currentData() for box in self._image_lists)
        self._change(image_column=[title for title in columns if title])

    def _choose_sheet(self, sheet: str) -> None:
        # The columns that were chosen are another sheet's.
        self._source = TableFile(self._source.path)
        self._change(sheet=sheet)

    def _choose_within(self) -> None:
        folder = QFileDialog.getExistingDirectory(self, "Folder that the table is about", str(self._preview.root))
        if folder:
            self._change(within=folder)

    # What is taken

    def _add_ids(self) -> None:
        preview = self._preview
        is_used = Use.IDS in self._source.uses
        options = {"": "none", **_same(preview.id_options)}
        self._add_heading("Ids")
        lesions = preview.lesion_column if is_used else ""
        groups = preview.group_column if is_used else ""
        self._add_list("Same lesion", options, lesions, self._choose_ids)
        self._add_list("Same patient", options, groups, self._choose_ids)
        if self._is_at_issue("doubtful_ids"):
            self._add_list("Ids in doubt", DOUBTFUL_IDS, self._source.doubtful_ids, self._setter("doubtful_ids"))
        self._form.addWidget(
            text("Images of one lesion share a label. A patient's only belong together.", "small", wrap=True)
        )

    def _choose_ids(self, _: str) -> None:
        lesions = self.lists["Same lesion"].currentData()
        groups = self.lists["Same patient"].currentData()
        uses = self._uses_with(Use.IDS, is_used=bool(lesions or groups))
        self._change(lesion_column=lesions, group_column=groups, uses=uses)

    def _add_classes(self, classes: Sequence[str], uses: Mapping[str, str], *, can_correct: bool) -> None:
        preview = self._preview
        source = self._source
        self._add_heading("Diagnoses")
        self._add_list("They are", uses, self.class_use, self._choose_class_use)
        if not self.class_use:
            return
        layouts = {title: LAYOUTS.get(title, title) for title in preview.class_options}
        self._add_list("Column", layouts, preview.class_column, self._setter("label_column"))
        if can_correct:
            self._add_box("They correct earlier tables", source.corrects, self._setter("corrects"))

        options = {**{name: full_name(name) for name in classes}, "": "Leave out"}
        # Those in question come first, and stay in their places once they are answered.
        values = sorted(preview.values, key=lambda value: (_is_known(value.text, value.meaning, source), -value.rows))
        for value in values[:VALUES_SHOWN]:
            label = text(
                f"{value.text[:CHARACTERS_SHOWN] or 'Empty'} ({value.rows:,})",
                "problem" if value.meaning is None else "quiet",
            )
            self._add_list(f"“{value.text}”", options, value.meaning, partial(self._map, value.text), label)
        if len(values) > VALUES_SHOWN:
            self._form.addWidget(text(f"There are {len(values) - VALUES_SHOWN:,} more values.", "small"))

    def _choose_class_use(self, use: str) -> None:
        self.class_use = use
        others = [other for other in self._source.uses if other != self._source.class_use]
        self._change(uses=[*others, use] if use else others)

    def _map(self, value: str, name: str) -> None:
        self._change(mapping={**self._source.mapping, value: name})

    def _add_shown_columns(self) -> None:
        preview = self._preview
        taken = {preview.titles[number] for number in preview.telling_columns}
        taken |= {preview.lesion_column, preview.group_column}
        free = [title for title in preview.other_columns if title not in taken and topic_of(title) != Topic.VIEW]
        offered = sorted(free, key=lambda title: topic_of(title) is None)[:COLUMNS_OFFERED]
        chosen = self._source.shown_columns

        def choose(_: bool) -> None:
            columns = [title for title in offered if self.boxes[title].isChecked()]
            self._change(shown_columns=columns, uses=self._uses_with(Use.COLUMNS, is_used=bool(columns)))

        if offered:
            self._add_heading("Show beside each question")
        for title in offered:
            self._add_box(title, bool(topic_of(title)) if chosen is None else title in chosen, choose)

    # Parts

    def _is_at_issue(self, field: str) -> bool:
        """Return whether a choice that most tables do not need has been made, or would settle the problem."""
        problem = self._preview.problem
        return getattr(self._source, field) not in (None, False) or (
            isinstance(problem, AmbiguousTableError) and field in problem.choices
        )

    def _change(self, **choices: Any) -> None:
        self._source = replace(self._source, **choices)
        self.changed.emit(self._source)

    def _setter(self, field: str) -> Callable[[object], None]:
        return lambda value: self._change(**{field: value})

    def _uses_with(self, use: Use, *, is_used: bool) -> list[str]:
        others = [other for other in self._source.uses if other != use]
        return [*others, use] if is_used else others

    def _add_heading(self, title: str) -> None:
        heading = text(title, "heading")
        heading.setContentsMargins(0, 10 if self._form.count() else 0, 0, 0)
        self._form.addWidget(heading)

    def _add_list(
        self,
        title: str,
        options: Mapping[str, str],
        chosen: str | None,
        choose: Callable[[str], object],
        label: QLabel | None = None,
    ) -> QComboBox:
        box = choice(options)
        box.setObjectName(title)
        box.setPlaceholderText("Choose…")
        box.setCurrentIndex(-1 if chosen is None else box.findData(str(chosen)))
        box.currentIndexChanged.connect(lambda: choose(box.currentData()))
        self.lists[title] = box
        self._add_row(label or text(title), box)
        return box

    def _add_row(self, label: QLabel, field: QWidget) -> None:
        label.setWordWrap(True)
        label.setFixedWidth(LABEL_WIDTH)
        line = row(label, field)
        line.setStretchFactor(field, 1)
        self._form.addLayout(line)

    def _add_box(self, title: str, checked: bool, toggled: Callable[[bool], object]) -> None:
        box = QCheckBox(title[:CHARACTERS_SHOWN].replace("&", "&&"))  # Qt reads one as the mark of a shortcut.
        box.setObjectName(title)
        box.setChecked(checked)
        box.toggled.connect(toggled)
        self.boxes[title] = box
        self._form.addWidget(box)


def _same(titles: Sequence[str]) -> dict[str, str]:
    return {title: title for title in titles}


def _is_known(value: str, meaning: str | None, source: TableFile) -> bool:
    return meaning is not None and value not in source.mapping
