"""The pages of an open study, with the line that says what the model is doing."""

from functools import cached_property
from html import escape

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from bal_desktop.arrays import Ints
from bal_desktop.errors import ImagesMissingError, WeightsMissingError
from bal_desktop.gui.app import layout_memory
from bal_desktop.gui.app.file_actions import FileActions
from bal_desktop.gui.app.reader_actions import ReaderActions
from bal_desktop.gui.image_loader import ImageLoader
from bal_desktop.gui.pages.controls import ControlsPage
from bal_desktop.gui.pages.expert.page import ExpertPage
from bal_desktop.gui.pages.inspect.page import InspectPage
from bal_desktop.gui.pages.label.page import LabelPage
from bal_desktop.gui.pages.label.rest import RestPage
from bal_desktop.gui.pages.progress import ProgressPage
from bal_desktop.gui.pages.results.page import ResultsPage
from bal_desktop.gui.pages.review import ReviewPage
from bal_desktop.gui.pages.settings.page import SettingsPage
from bal_desktop.gui.problems import explain
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.activity import Activity
from bal_desktop.gui.widgets.banner import Banner
from bal_desktop.gui.widgets.basics import button, column, row, text
from bal_desktop.study import Study

AFTER_PAINT_MS, LOOK_AGAIN_MS = 50, 2000
PAGES = ("desk", "progress", "expert", "review", "controls", "inspect", "results", "settings")
ROOMY_WIDTH = 1180
"""Below it, the line at the bottom leaves out what the menus also offer."""


class Workspace(QWidget):
    def __init__(self, study: Study, banner: Banner) -> None:
        super().__init__()
        self.study, self._banner = study, banner
        self.live = StudyModel(study, self)
        self.label, self.files = LabelPage(self.live), FileActions(self.live, self)
        self.rest, self.desk, self.pages = RestPage(), QStackedWidget(), QStackedWidget()
        self.desk.addWidget(self.label)
        self.desk.addWidget(self.rest)
        self.pages.addWidget(self.desk)
        self.tabs = QTabBar(drawBase=False, expanding=False)
        for name in PAGES:
            self.tabs.addTab("Label" if name == "desk" else name.capitalize())
        self.reader = ReaderActions(self, banner)
        self.activity, self.device = Activity(), text(look="quiet")
        self.pause = button("Pause learning", self.toggle_pause, "flat")
        self.paused = False
        self._first_scan = not study.answers
        for part in (self.tabs, self.reader.button, self.pause):
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._refresh_soon = QTimer(self, singleShot=True, interval=AFTER_PAINT_MS)
        self._look_again, self._missing = QTimer(self, interval=LOOK_AGAIN_MS), ""
        bottom = row(4, self.tabs, 12, self.activity, self.device, self.pause, self.reader.button, 4)
        bottom.setStretch(3, 1)
        self.setLayout(column(self.pages, bottom, spacing=0))
        self._connect()

    # A page is built when it is first wanted. All at once would stall the window.

    @cached_property
    def progress(self) -> ProgressPage:
        return ProgressPage(self.live)

    @cached_property
    def expert(self) -> ExpertPage:
        return ExpertPage(self.live)

    @cached_property
    def review(self) -> ReviewPage:
        return ReviewPage(self.live)

    @cached_property
    def controls(self) -> ControlsPage:
        return ControlsPage(self.live, self.files)

    @cached_property
    def inspect(self) -> InspectPage:
        layout_memory.restore_panes(page := InspectPage(self.live))
        page.queued.connect(self._show_queued)
        return page

    @cached_property
    def results(self) -> ResultsPage:
        (page := ResultsPage(self.live, self.files)).cases_chosen.connect(self._show_cases)
        return page

    @cached_property
    def settings(self) -> SettingsPage:
        return SettingsPage(self.live)

    def _turn_to(self, index: int) -> None:
        if self.pages.indexOf(page := getattr(self, PAGES[index])) < 0:
            self.pages.addWidget(page)
        self.pages.setCurrentWidget(page)

    def _connect(self) -> None:
        live = self.live
        self.tabs.currentChanged.connect(self._turn_to)
        # Figures follow whole batches: a count that stood still after one answer would mark a control.
        self.label.batch_changed.connect(self._refresh_soon.start)
        self._refresh_soon.timeout.connect(self._show_plots)
        self._look_again.timeout.connect(lambda: self.study.loop.scanner.scan())
        live.revised.connect(self.label.start_afresh)
        live.revised.connect(self._refresh_soon.start)
        live.round_applied.connect(self._show_plots)
        live.progressed.connect(self.activity.report)
        live.scan_ended.connect(self._scan_ended)
        live.notice.connect(self._banner.show_notice)
        live.problem.connect(self._show_problem)
        live.pool_changed.connect(self._go_on)
        live.model_idle.connect(self._rest)
        live.device_found.connect(self._show_device)

    def start(self) -> None:
        self.live.start()
        self.label.advance()
        self._show_plots()

    def shut(self) -> None:
        self._refresh_soon.stop()
        self._look_again.stop()
        self.label.shut()
        for page in self.findChildren(InspectPage):
            page.log_shown()
        layout_memory.remember_panes(self)
        for loader in self.findChildren(ImageLoader):
            loader.close()
        self.live.close()

    def resizeEvent(self, event: QResizeEvent) -> None:
        for extra in (self.device, self.pause):
            extra.setVisible(self.width() >= ROOMY_WIDTH)

    def show_page(self, page: QWidget) -> None:
        self.tabs.setCurrentIndex(next(index for index, name in enumerate(PAGES) if vars(self).get(name) is page))

    def next_page(self) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + 1) % self.tabs.count())

    def toggle_pause(self) -> None:
        self.paused = not self.paused
        self.pause.setText("Resume learning" if self.paused else "Pause learning")
        self.study.loop.set_paused(self.paused)

    def _show_queued(self, count: int) -> None:
        if count:
            self._banner.show_notice(f"Images that come first, as you asked: {count:,}.")
            self.show_page(self.desk)
        else:
            self._banner.show_notice("Those are references, whose classes are already known.")

    def _show_cases(self, images: Ints, controls: int) -> None:
        def show() -> None:
            self.show_page(self.inspect)
            self.inspect.unveil(images.tolist())
            self.inspect.show_only(images)

        if controls:
            self._banner.show_notice(
                f"Seeing these with their class retires them as controls: {controls:,}.", {"Show them": show}
            )
        else:
            show()

    def _show_problem(self, error: Exception) -> None:
        remedies = (
            {"Try again": self.study.loop.try_again}
            if self.study.loop.model_has_failed or self.label.question is None
            else {}
        )
        if isinstance(error, WeightsMissingError):
            remedies["Weights folder…"] = self.files.choose_weights
        if isinstance(error, ImagesMissingError):
            remedies |= {"Try again": self.study.loop.try_again, "Locate images…": self.files.locate_images}
            self._look_again.start()
            self._missing = explain(error)
        self._banner.show_problem(explain(error), remedies)

    def _go_on(self) -> None:
        if self._look_again.isActive():
            self._look_again.stop()
            if self._banner.message.text() == self._missing:
                self._banner.hide()

    def _show_device(self, name: str, reason: str) -> None:
        line = f"{name}: {reason}" if reason else name
        self.device.setText(self.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, self.width() // 3))
        self.device.setToolTip(escape(line))

    def _scan_ended(self) -> None:
        self.activity.rest("Learning is paused." if self.paused else "Starting the model…")
        if self._first_scan and ((summary := self.study.summary(whole_batches=True)).skipped or summary.warnings):
            skipped = [f"Skipped files: {len(summary.skipped):,}. The Progress page says why."] * bool(summary.skipped)
            self._banner.show_notice(" ".join(skipped + summary.warnings[:1]))
        self._first_scan = False

    def _rest(self) -> None:
        if self.study.loop.model_has_failed:
            self.activity.rest("The model is not running. Labelling goes on.")
        elif not self.study.loop.scanner.is_busy:
            self.activity.rest("Learning is paused." if self.paused else "The model is ready.")

    def _show_plots(self) -> None:
        self.label.plots.show_study(self.study)
