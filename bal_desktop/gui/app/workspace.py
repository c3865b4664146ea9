"""The pages of an open study, below the top bar."""

from collections.abc import Callable
from functools import cached_property
from html import escape

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from bal_desktop.arrays import Ints
from bal_desktop.errors import ImagesMissingError, StudyDamagedError, WeightsMissingError
from bal_desktop.gui.app import layout_memory
from bal_desktop.gui.app.file_actions import FileActions
from bal_desktop.gui.app.navigation import Navigation
from bal_desktop.gui.app.page_table import PAGES, Side
from bal_desktop.gui.app.reader_actions import ReaderActions
from bal_desktop.gui.app.sitting_actions import SittingActions
from bal_desktop.gui.colleagues.actions import ColleagueActions
from bal_desktop.gui.desk.answer_page import AnswerPage
from bal_desktop.gui.desk.case_page import CasePage
from bal_desktop.gui.desk.viewing import Viewing
from bal_desktop.gui.help.tour import Tour
from bal_desktop.gui.image_loader import ImageLoader
from bal_desktop.gui.pages.controls import ControlsPage
from bal_desktop.gui.pages.expert.page import ExpertPage
from bal_desktop.gui.pages.inspect.page import InspectPage
from bal_desktop.gui.pages.label.page import LabelPage
from bal_desktop.gui.pages.my_answers.page import MyAnswersPage
from bal_desktop.gui.pages.progress import ProgressPage
from bal_desktop.gui.pages.readers.page import ReadersPage
from bal_desktop.gui.pages.results.page import ResultsPage
from bal_desktop.gui.pages.review import ReviewPage
from bal_desktop.gui.pages.settings.page import SettingsPage
from bal_desktop.gui.problems import explain
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.banner import Banner
from bal_desktop.gui.widgets.basics import column
from bal_desktop.study import Study, Summary
from bal_desktop.text.colleagues import cases_left_line

PLOT_AFTER_MS = 50
"""The plots wait this long, so that the next image is painted first."""
LOOK_AGAIN_MS = 2000
"""How often a missing image folder is looked for."""
PAUSED = "Learning is paused."
NO_MODEL = "Sent cases need no model."


class Workspace(QWidget):
    """Holds an open study's pages. All but the Label page are built when first wanted, as together they are slow."""

    page_changed = Signal()
    """Another page is in view."""
    damage_found = Signal(object)
    """Carries a `StudyDamagedError`, whose remedy needs the study closed."""

    def __init__(self, study: Study, banner: Banner) -> None:
        super().__init__()
        self.study = study
        self.model = StudyModel(study, self)
        self.files = FileActions(self.model, self, is_blinded=lambda: self.navigation.side is Side.CLINICIAN)
        self.colleagues = ColleagueActions(self.model, self)
        self._banner = banner
        self._is_first_scan = not study.answers
        self._missing_message = ""
        self._device = ""

        self.viewing = Viewing(self)
        self.label = LabelPage(self.model, self.viewing)
        self.desk = QStackedWidget()
        """The first page: the Label page, or around a sitting a page that stands in for it."""
        self.desk.addWidget(self.label)

        self.navigation = Navigation(self.model, lambda page: getattr(self, page.attribute), self)
        self.bar = self.navigation.bar
        self.pages = self.navigation.pages
        self.pages.addWidget(self.desk)
        self.activity = self.bar.activity
        self.reader = ReaderActions(self)
        self.sitting = SittingActions(self, banner)
        self.bar.add_reader(self.reader.button)
        self.setLayout(column(self.bar, self.pages, spacing=0))

        self._plot_soon = QTimer(self, singleShot=True, interval=PLOT_AFTER_MS)
        self._look_again = QTimer(self, interval=LOOK_AGAIN_MS)
        self._connect()

    def _connect(self) -> None:
        self.bar.pause_asked.connect(self.toggle_pause)
        self.navigation.page_changed.connect(self.page_changed)
        self.desk.currentChanged.connect(self.page_changed)
        # The plots and the counts follow whole batches: one that stood still after one answer would mark a control.
        self.label.batch_changed.connect(self._plot_soon.start)
        self.label.batch_changed.connect(self.navigation.count_soon)
        self.label.answered.connect(self._banner.count_answer)
        self.navigation.page_changed.connect(self._banner.note_other_page)
        self._plot_soon.timeout.connect(self._show_plots)
        self._look_again.timeout.connect(self._look_for_images)

        model = self.model
        model.flags_changed.connect(self.navigation.count_flags)
        model.revised.connect(self._plot_soon.start)
        model.round_applied.connect(self._show_plots)
        model.progressed.connect(self.activity.report)
        model.scan_ended.connect(self._end_scan)
        model.pool_changed.connect(self._stop_looking)
        model.model_idle.connect(self._show_idle)
        model.device_found.connect(self._show_device)
        model.notice.connect(self._banner.show_notice)
        model.saving_works.connect(self._banner.withdraw)
        model.problem.connect(self._show_problem)

    @property
    def case_page(self) -> CasePage | None:
        """The page in view, if it shows a case."""
        return next((page for page in self.findChildren(CasePage) if page.isVisibleTo(self)), None)

    @property
    def answer_page(self) -> AnswerPage | None:
        """The page in view, if a case is answered on it."""
        page = self.case_page
        return page if isinstance(page, AnswerPage) else None

    @cached_property
    def my_answers(self) -> MyAnswersPage:
        """The My answers page."""
        page = MyAnswersPage(self.model, self.viewing, lambda: self.files.export("follow-up"))
        page.currentChanged.connect(self.page_changed)
        return page

    @cached_property
    def progress(self) -> ProgressPage:
        """The Progress page."""
        return ProgressPage(self.model)

    @cached_property
    def expert(self) -> ExpertPage:
        """The Expert page."""
        return ExpertPage(self.model)

    @cached_property
    def review(self) -> ReviewPage:
        """The Review page."""
        return ReviewPage(self.model, self.viewing)

    @cached_property
    def readers(self) -> ReadersPage:
        """The Readers page."""
        return ReadersPage(self.model)

    @cached_property
    def controls(self) -> ControlsPage:
        """The Controls page."""
        return ControlsPage(self.model, self.files)

    @cached_property
    def inspect(self) -> InspectPage:
        """The Inspect page, with its panes as they were left."""
        page = InspectPage(self.model)
        layout_memory.restore_panes(page)
        page.queued.connect(self._show_queued)
        return page

    @cached_property
    def results(self) -> ResultsPage:
        """The Results page."""
        page = ResultsPage(self.model, self.files)
        page.cases_chosen.connect(self._show_cases)
        return page

    @cached_property
    def settings(self) -> SettingsPage:
        """The Settings page."""
        return SettingsPage(self.model, self.files)

    def start(self) -> None:
        """Start the study's loop, and show the first question."""
        self.model.start()
        self.label.advance()
        self.sitting.resume()
        self.navigation.count_soon()
        self._show_plots()
        if self.study.settings.is_sent:
            self.bar.pause.hide()
            if left := self.study.colleagues.cases_left:
                self._banner.show_notice(cases_left_line(left, self.study.expert))

    def shut(self) -> None:
        """Save what the pages still hold, end their threads, and close the study."""
        self._plot_soon.stop()
        self._look_again.stop()
        for answer_page in self.findChildren(AnswerPage):
            answer_page.save_note()
        self.label.shut()
        if self.viewing.monitor:
            self.viewing.monitor.close()
        for page in self.findChildren(InspectPage):
            page.log_shown()
        layout_memory.remember_panes(self)
        for loader in self.findChildren(ImageLoader):
            loader.close()
        self.model.close()

    def show_page(self, page: QWidget, then: Callable[[], object] | None = None) -> None:
        """Turn to one of the pages and call `then`, as `Navigation.go_to` does."""
        # `vars` holds only the pages that are built, and so builds no other.
        self.navigation.go_to(next(entry for entry in PAGES if vars(self).get(entry.attribute) is page), then)

    def show_on_desk(self, page: QWidget) -> None:
        """Turn to the first page, with the Label page or one that stands in for it."""
        if self.desk.indexOf(page) < 0:
            self.desk.addWidget(page)
        self.desk.setCurrentWidget(page)
        self.show_page(self.desk)

    def show_tour(self) -> None:
        """Put the tour on the desk, and afterwards what was there before."""
        before = self.desk.currentWidget() or self.label
        if isinstance(before, Tour):
            self.show_page(self.desk)
            return
        tour = Tour()
        tour.ended.connect(lambda: self.show_on_desk(before))
        tour.ended.connect(tour.deleteLater)
        self.desk.addWidget(tour)
        self.show_on_desk(tour)

    def toggle_pause(self) -> None:
        """Pause learning, or let it go on."""
        paused = not self.study.loop.is_paused
        self.study.loop.set_paused(paused)
        self.bar.show_paused(paused)

    def _show_plots(self) -> None:
        self.label.plots.show_study(self.study)

    # From one page to another

    def _show_queued(self, count: int) -> None:
        if count:
            self._banner.show_notice(f"Images that come first, as you asked: {count:,}.")
            self.show_page(self.desk)
        else:
            self._banner.show_notice("Those are references, whose classes are already known.")

    def _show_cases(self, images: Ints, controls: int) -> None:
        """Show images of the Results page on the Inspect page. If that retires controls, ask first."""

        def unblind() -> None:
            self.inspect.unblind(images.tolist())
            self.inspect.show_only(images)

        if controls:
            warning = f"Seeing these with their class retires them as controls: {controls:,}."
            self._banner.show_notice(warning, {"Show them": lambda: self.show_page(self.inspect, unblind)})
        else:
            self.show_page(self.inspect, unblind)

    # Problems

    def _show_problem(self, error: Exception) -> None:
        if isinstance(error, StudyDamagedError):
            self.damage_found.emit(error)
            return
        message = explain(error)
        remedies = {}
        if self.study.loop.model_has_failed or self.label.question is None:
            remedies["Try again"] = self.study.loop.try_again
        if isinstance(error, WeightsMissingError):
            remedies["Weights folder…"] = self.files.choose_weights
        if isinstance(error, ImagesMissingError):
            remedies["Try again"] = self._try_for_images_again
            remedies["Locate images…"] = self.files.locate_images
            self._missing_message = message
            self._look_again.start()
        self._banner.show_problem(message, remedies)

    def _try_for_images_again(self) -> None:
        # The loop tells of a missing folder only once, so its banner stays until a scan finds the folder.
        self._banner.show()
        self.study.loop.try_again()

    def _look_for_images(self) -> None:
        if not self.study.loop.is_scanning:
            self.study.loop.rescan()

    def _stop_looking(self) -> None:
        if self._look_again.isActive() and not self.study.loop.images_are_missing:
            self._look_again.stop()
            self._banner.withdraw(self._missing_message)

    # What the model is doing

    def _show_device(self, name: str, reason: str) -> None:
        self._device = name
        self.activity.setToolTip(escape(f"The model runs on: {name}. {reason}".strip()))

    def _show_idle(self) -> None:
        loop = self.study.loop
        if loop.model_has_failed:
            self.activity.rest("The model is not running. Labelling goes on.")
        elif loop.images_are_missing:
            self.activity.rest("The image folder is missing.")
        elif self.study.settings.is_sent:
            self.activity.rest(NO_MODEL)
        else:
            self.activity.rest(PAUSED if loop.is_paused else f"The model is ready ({self._device}).")

    def _end_scan(self) -> None:
        self._stop_looking()
        if not self.study.settings.is_sent:
            self.activity.rest(PAUSED if self.study.loop.is_paused else "Starting the model…")
        if self._is_first_scan and not self.study.loop.images_are_missing:
            self._is_first_scan = False
            self.model.submit(self, lambda study, _: study.summary(whole_batches=True), self._report_first_scan)

    def _report_first_scan(self, summary: Summary) -> None:
        sentences = summary.warnings[:1]
        if summary.skipped:
            sentences.insert(0, f"Skipped files: {len(summary.skipped):,}. The Progress page says why.")
        # The banner about a folder that has gone since has remedies, and must stay.
        if sentences and not self.study.loop.images_are_missing:
            self._banner.show_notice(" ".join(sentences))
