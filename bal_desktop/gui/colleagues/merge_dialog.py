"""Showing what a merge would bring, and asking what it must not guess."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFrame, QLineEdit, QVBoxLayout, QWidget

from bal_desktop.gui.widgets.basics import button, choice, column, named, row, scrolling, text
from bal_desktop.study import MAX_NAME, Match, MergeReport, Settings
from bal_desktop.text import colleagues
from bal_desktop.text.wording import answer_titles, counted

WIDTH = 560
MOST_HEIGHT = 460
MARGIN = 16
OTHER_STUDY = (
    "This is another study: it is no copy of this one, and was not sent from it. Only its answers on pictures that "
    "this study has too would be taken."
)
ANEW = "These answers were merged before, and that merge is discarded. They would come in anew, and count."
CLASH = (
    "Somebody of that name has worked here too. If it is the same person, choose that name. If not, type another one."
)
CAN_BE_DISCARDED = "A merge can be discarded again, under Earlier merges in the File menu."


class MergeDialog(QDialog):
    """Lists the new answers by reader. It suggests nothing for a name that clashes, or for a class that differs."""

    def __init__(
        self, preview: MergeReport, settings: Settings, experts: Sequence[str], parent: QWidget, *, anew: bool
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Merge a colleague’s answers")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.reader_boxes: dict[str, QComboBox] = {}
        self.class_boxes: dict[str, QComboBox] = {}
        self.ok = button("Merge", self.accept, "primary")
        self.ok.setDefault(not preview.is_other_study)
        self.ok.setAutoDefault(not preview.is_other_study)

        parts = column(spacing=10)
        if preview.is_other_study:
            parts.addWidget(text(OTHER_STUDY, "problem", wrap=True))
        if anew:
            parts.addWidget(text(ANEW, "problem", wrap=True))
        for reader in preview.readers:
            parts.addLayout(self._ask_name(reader, experts))
        for match in preview.classes:
            if match.ours is None:
                parts.addLayout(self._ask_class(match, settings))
        parts.addWidget(text(" ".join([*colleagues.merge_remarks(preview), CAN_BE_DISCARDED]), "quiet", wrap=True))
        area = scrolling(parts)
        area.setFrameShape(QFrame.Shape.NoFrame)
        area.setFixedHeight(min(MOST_HEIGHT, parts.totalHeightForWidth(WIDTH - 2 * MARGIN)))

        heading = text(f"{counted(preview.answers, 'new answer')} in {preview.source.name}", "subtitle", wrap=True)
        buttons = row(None, button("Cancel", self.reject), self.ok)
        self.setLayout(column(heading, area, buttons, spacing=12, margin=MARGIN))
        self.setFixedSize(WIDTH, self.heightForWidth(WIDTH))
        self._enable_ok()

    @property
    def readers(self) -> dict[str, str]:
        """The name here for each reader there."""
        return {theirs: box.currentText().strip() for theirs, box in self.reader_boxes.items()}

    @property
    def classes(self) -> dict[str, str]:
        """The answer here for each class that was asked about."""
        return {theirs: box.currentData() for theirs, box in self.class_boxes.items()}

    def _ask_name(self, reader: Match, experts: Sequence[str]) -> QVBoxLayout:
        box = named(f"The name for {reader.theirs}", QComboBox())
        box.setLineEdit(QLineEdit(maxLength=MAX_NAME, placeholderText="Choose or type a name"))
        box.addItems(list(experts))
        box.setCurrentText(reader.ours or "")
        box.currentTextChanged.connect(self._enable_ok)
        self.reader_boxes[reader.theirs] = box
        title = text(f"{counted(reader.answers, 'answer')} by {reader.theirs}, to count under the name", wrap=True)
        warning = [] if reader.ours else [text(CLASH, "problem", wrap=True)]
        return column(title, box, *warning, spacing=4)

    def _ask_class(self, match: Match, settings: Settings) -> QVBoxLayout:
        titles = answer_titles(settings.classes)
        box = named(f"The class for {match.theirs}", choice(titles))
        box.setPlaceholderText("Choose…")
        box.setCurrentIndex(-1)
        box.currentIndexChanged.connect(self._enable_ok)
        self.class_boxes[match.theirs] = box
        question = f"What does their class “{match.theirs}” count as here? To keep it, cancel and add it."
        return column(text(question, "problem", wrap=True), box, spacing=4)

    def _enable_ok(self) -> None:
        self.ok.setEnabled(all(self.readers.values()) and all(self.classes.values()))
