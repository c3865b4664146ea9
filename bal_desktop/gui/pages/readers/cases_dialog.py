"""The cases on which two readers gave a certain pair of answers."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import column, splitter, text
from bal_desktop.gui.widgets.case_viewer import CaseViewer
from bal_desktop.gui.widgets.table import Table
from bal_desktop.study import SharedCase, View
from bal_desktop.text.wording import counted

LOGGED = "Each case that you look at is logged, and your later answers on it do not count as blind."
NONE_SHOWN = "None of these cases can be shown."


class SharedCasesDialog(QDialog):
    """Lists each view of each case, beside the image of the chosen one."""

    def __init__(self, model: StudyModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model
        self._views: list[tuple[SharedCase, View]] = []
        self.setWindowTitle("Who said what")
        self.heading = text(look="heading", wrap=True)
        self.detail = text(look="quiet", wrap=True)
        self.table = Table(["Case"])
        self.viewer = CaseViewer()
        panes = splitter("shared cases", Qt.Orientation.Horizontal, {self.table: 180, self.viewer: 720})
        layout = column(self.heading, self.detail, panes, margin=12)
        layout.setStretchFactor(panes, 1)
        self.setLayout(layout)
        self.resize(920, 620)
        self.table.selectionModel().currentRowChanged.connect(self._show_image)

    def show_cases(self, heading: str, cases: Sequence[SharedCase]) -> None:
        """Open on the first of these cases. Those without a view to show are only counted."""
        shown = [case for case in cases if case.views]
        rows = []
        self._views = []
        for number, case in enumerate(shown, start=1):
            for place, view in enumerate(case.views, start=1):
                rows.append([f"Case {number}, view {place}" if len(case.views) > 1 else f"Case {number}"])
                self._views.append((case, View(view.path, view.sha256)))
        sentences = [f"{counted(len(cases), 'case')}."]
        if hidden := len(cases) - len(shown):
            sentences.append(f"Not shown, as they can still serve as controls or their files are gone: {hidden:,}.")
        self.heading.setText(heading)
        self.detail.setText(" ".join([*sentences, LOGGED]))
        self.table.show_rows(rows)
        self.table.selectRow(0)
        self._show_image()
        self.open()

    def _show_image(self) -> None:
        chosen = self.table.chosen(self._views)
        if chosen is None:
            self.viewer.show_source(None, NONE_SHOWN)
            return
        case, source = chosen
        is_logged = self._model.try_action(lambda: self._model.study.review.reveal(view.image for view in case.views))
        self.viewer.show_source(source if is_logged else None, "This case is not shown, as that could not be logged.")
