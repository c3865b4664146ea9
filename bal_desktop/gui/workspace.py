"""The pages of an open study, with the line that says what the model is doing."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QStackedWidget, QTabBar, QWidget

from bal_desktop import preferences
from bal_desktop.errors import ImagesMissingError, WeightsMissingError
from bal_desktop.gui.live_study import LiveStudy
from bal_desktop.gui.pages.label import LabelPage
from bal_desktop.gui.pages.progress import ProgressPage
from bal_desktop.gui.problems import explain
from bal_desktop.gui.widgets.activity import Activity
from bal_desktop.gui.widgets.banner import Banner
from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.study import Study

AFTER_PAINT_MS = 50


class Workspace(QWidget):
    def __init__(self, study: Study, banner: Banner) -> None:
        super().__init__()
        self.study, self._banner = study, banner
        self.live = LiveStudy(study, self)
        self.label, self.progress = LabelPage(self.live), ProgressPage(len(study.classes))
        self.pages = QStackedWidget()
        self.tabs = QTabBar(drawBase=False, expanding=False)
        for title, page in (("Label", self.label), ("Progress", self.progress)):
            self.tabs.addTab(title)
            self.pages.addWidget(page)
        self.activity, self.device = Activity(), text(look="quiet")
        self.pause = button("Pause learning", self.toggle_pause, "flat")
        self.paused = False
        self._first_scan = not study.answers
        for part in (self.tabs, self.pause):
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._refresh_soon = QTimer(self, singleShot=True, interval=AFTER_PAINT_MS)
        bottom = row(4, self.tabs, 12, self.activity, self.device, self.pause, 4)
        bottom.setStretch(3, 1)
        self.setLayout(column(self.pages, bottom, spacing=0))
        self._connect()

    def _connect(self) -> None:
        live, learning = self.live, self.live.learning
        self.tabs.currentChanged.connect(self.pages.setCurrentIndex)
        # Figures follow whole batches: a count that stood still after one answer would mark a control.
        self.label.batch_changed.connect(self._refresh_soon.start)
        self._refresh_soon.timeout.connect(self._refresh)
        live.round_applied.connect(self._show_plots)
        live.scan_progressed.connect(self.activity.report)
        live.scan_ended.connect(self._scan_ended)
        live.notice.connect(self._banner.show_notice)
        live.problem.connect(self._show_problem)
        learning.progressed.connect(self.activity.report)
        learning.idle.connect(self._rest)
        learning.device_found.connect(self._show_device)

    def start(self) -> None:
        self.live.start()
        self.label.advance()
        self._show_plots()

    def shut(self) -> None:
        self._refresh_soon.stop()
        self.label.shut()
        self.live.close()

    def next_page(self) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + 1) % self.tabs.count())

    def toggle_pause(self) -> None:
        self.paused = not self.paused
        self.pause.setText("Resume learning" if self.paused else "Pause learning")
        self.live.learning.set_paused(self.paused)

    def export_labels(self) -> None:
        if file := self._ask_csv("Export labels", "labels"):
            self.live.export(lambda study: study.export_labels(file, overwrite=True), file)

    def export_answers(self) -> None:
        if file := self._ask_csv("Export answers", "answers"):
            self.live.export(lambda study: study.export_answers(file, overwrite=True), file)

    def predict(self) -> None:
        folder = QFileDialog.getExistingDirectory(self, "Folder of images to predict")
        if folder and (file := self._ask_csv("Save predictions", "predictions")):
            self._banner.show_notice("Predicting, once the pool has been read. You can go on labelling.")
            self.live.predict(Path(folder), file)

    def choose_weights(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder that holds model.safetensors"):
            preferences.remember_weights_folder(Path(folder))
            self.live.try_again()

    def locate_images(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Where the study's images are now"):
            self.study.relocate(folder)
            self.live.try_again()

    def _ask_csv(self, title: str, name: str) -> Path | None:
        suggested = self.study.path.with_name(f"{self.study.path.name} {name}.csv")
        file = QFileDialog.getSaveFileName(self, title, str(suggested), "CSV (*.csv)")[0]
        return Path(file) if file else None

    def _show_problem(self, error: Exception) -> None:
        remedies = {"Try again": self.live.try_again} if self.live.model_failed or self.label.question is None else {}
        if isinstance(error, WeightsMissingError):
            remedies["Weights folder…"] = self.choose_weights
        if isinstance(error, ImagesMissingError):
            remedies |= {"Try again": self.live.try_again, "Locate images…": self.locate_images}
        self._banner.show_problem(explain(error), remedies)

    def _scan_ended(self) -> None:
        self.activity.rest("Learning is paused." if self.paused else "Starting the model…")
        summary = self.study.summary()
        self.progress.show_summary(summary)
        if self._first_scan and (summary.skipped or summary.warnings):
            skipped = [f"Skipped files: {len(summary.skipped):,}. The Progress page says why."] * bool(summary.skipped)
            self._banner.show_notice(" ".join(skipped + summary.warnings[:1]))
        self._first_scan = False

    def _rest(self) -> None:
        if self.live.model_failed:
            self.activity.rest("The model is not running. Labelling goes on.")
        elif not self.live.scanning:
            self.activity.rest("Learning is paused." if self.paused else "The model is ready.")

    def _show_device(self, name: str) -> None:
        self.device.setText(f"Model on {name}")

    def _refresh(self) -> None:
        self._show_plots()
        if not self.live.scanning:
            self.progress.show_summary(self.study.summary())

    def _show_plots(self) -> None:
        figures = self.study.rounds(), self.study.feedback(), self.study.has_references
        for plots in (self.label.plots, self.progress.plots):
            plots.show_study(*figures)
