"""Choosing the least confidence of the labels to export."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QFormLayout, QSpinBox, QWidget

from bal_desktop.gui.problems import explain
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, choice, column, row, text
from bal_desktop.study import EXPORTS, LabelQuality
from bal_desktop.text import readers
from bal_desktop.text.wording import counted

TITLE = "Export the more certain labels"
ABOUT = (
    "A label's confidence is the chance that it is the true class. A higher cut leaves fewer wrong labels, but also "
    "fewer hard cases and fewer of the rare classes."
)
FIRST_PERCENT = 70
WIDTH = 520
TEXT_HEIGHT = 72


class CutDialog(QDialog):
    """Asks for an export of labels and a confidence, and shows what that cut would keep."""

    chosen = Signal(str, float)
    """Carries the kind of export and the least confidence."""

    def __init__(self, model: StudyModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model
        self.setWindowTitle(TITLE)
        self.kind = choice({kind: export.title for kind, export in EXPORTS.items() if export.holds_labels})
        self.percent = QSpinBox(minimum=0, maximum=100, singleStep=5, value=FIRST_PERCENT, suffix="%")
        self.kept = text(look="heading")
        self.quality = text(wrap=True)
        self.quality.setMinimumHeight(TEXT_HEIGHT)
        self.quality.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.export = button("Export…", self._export, "primary")
        self.export.setDefault(True)

        form = QFormLayout()
        form.addRow("Export", self.kind)
        form.addRow("Least confidence", self.percent)
        buttons = row(None, button("Cancel", self.reject), self.export)
        self.setLayout(column(text(ABOUT, "quiet", wrap=True), form, self.kept, self.quality, buttons, margin=16))
        self.setMinimumWidth(WIDTH)
        self.percent.valueChanged.connect(self._count)
        self.finished.connect(self._end)
        self._count()

    @property
    def _min_confidence(self) -> float:
        return self.percent.value() / 100

    def _count(self) -> None:
        cut = self._min_confidence
        self.kept.setText("Counting…")
        self.export.setEnabled(False)
        self._model.submit(self, lambda study, _: study.label_quality(cut), self._show, self._show_problem)

    def _show(self, quality: LabelQuality) -> None:
        self.kept.setText(f"Keeps {quality.images:,} of {counted(quality.images + quality.below_cut, 'settled image')}")
        self.quality.setText(readers.quality_line(quality))
        self.export.setEnabled(quality.images > 0)

    def _show_problem(self, error: Exception) -> None:
        self.kept.clear()
        self.quality.setText(explain(error))

    def _export(self) -> None:
        self.hide()
        self.chosen.emit(self.kind.currentData(), self._min_confidence)
        self.accept()

    def _end(self) -> None:
        self._model.study.cancel(self)
        self.deleteLater()
