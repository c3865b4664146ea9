"""The main window, which opens and closes studies and wires the pages together."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QMainWindow, QStackedWidget

from bal_desktop import preferences
from bal_desktop.demo.practice import prepare_demo
from bal_desktop.errors import AmbiguousTableError, BalError, OpenElsewhereError, StudyDamagedError
from bal_desktop.gui.app import layout_memory
from bal_desktop.gui.app.checkup import CheckupDialog
from bal_desktop.gui.app.menus import Menus
from bal_desktop.gui.keys import LatinShortcuts
from bal_desktop.gui.pages.start.new_study import NewStudyPage
from bal_desktop.gui.pages.start.welcome import WelcomePage
from bal_desktop.gui.preloading import preload_study_libraries
from bal_desktop.gui.problems import explain
from bal_desktop.gui.widgets.banner import Banner, Remedies
from bal_desktop.gui.widgets.basics import column, holding
from bal_desktop.gui.widgets.confirmation import Confirmation
from bal_desktop.gui.workers import JobRunner
from bal_desktop.paths import absolute
from bal_desktop.progress import Progress
from bal_desktop.study import Job, Study, is_study
from bal_desktop.text.wording import recovery_line, restored_line

if TYPE_CHECKING:
    from bal_desktop.gui.app.workspace import Workspace

TITLE = "BAL Desktop"
LARGEST_FIRST_SIZE = QSize(1600, 1000)
OPENING = "opening"
"""The key of every job that creates, restores or opens a study, so that a new one cancels the last."""
PRELOADING = "preloading"
STILL_EXPORTING = "An export is not finished"
WHAT_STOPPING_DOES = (
    "Closing the study now stops the export, and you would have to start it again. No answer is lost.",
)

AfterOpening = Callable[["Workspace"], object]


class Window(QMainWindow):
    """Shows the welcome page, the form for a new study or an open study, with one banner floating over them."""

    def __init__(self) -> None:
        super().__init__()
        self.workspace: Workspace | None = None
        # With one thread, a cancelled opening has given up the study's lock before the next one asks for it.
        self._runner = JobRunner(self, threads=1)
        self.welcome = WelcomePage()
        self.new_study = NewStudyPage()
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.new_study)
        centre = holding(column(self.pages))
        self.setCentralWidget(centre)
        self.banner = Banner(centre)

        self._menus = Menus(self)
        LatinShortcuts(self)
        self.setWindowTitle(TITLE)
        self.resize(self.screen().availableSize().boundedTo(LARGEST_FIRST_SIZE))

        self.welcome.new_asked.connect(self.show_new_study)
        self.welcome.open_asked.connect(self.choose_study)
        self.welcome.demo_asked.connect(self.start_demo)
        self.welcome.recent_chosen.connect(self.open_study)
        self.new_study.start_asked.connect(self.prepare)
        self.new_study.cancelled.connect(self.show_welcome)

    def preload(self) -> None:
        """Load what a study will need, while the user is still choosing one. Opening it reports any failure."""
        self._runner.submit(Job(PRELOADING, lambda _: preload_study_libraries(), lambda _: None, lambda _: None))

    def show_welcome(self) -> None:
        """Close any study, and show the first page."""
        if self._asks_about_exports(self.show_welcome):
            return
        self._leave()
        self.pages.setCurrentWidget(self.welcome)

    def show_new_study(self, images: Path | None = None) -> None:
        """Close any study, and show the form for a new one, perhaps with its folder of images filled in."""
        if self._asks_about_exports(partial(self.show_new_study, images)):
            return
        self._leave()
        self.new_study.reset(images)
        self.pages.setCurrentWidget(self.new_study)
        self.new_study.images.setFocus()

    def choose_study(self) -> None:
        """Ask for a study's folder, and open it."""
        recent = preferences.recent_studies()
        start_in = str(recent[0].parent) if recent else ""
        folder = QFileDialog.getExistingDirectory(self, "Open a study", start_in)
        if folder:
            self.open_study(Path(folder))

    def open_path(self, path: Path) -> None:
        """Open the study that a folder or a file belongs to. Any other folder is taken as the images of a new one."""
        folder = absolute(path if path.is_dir() else path.parent)
        if is_study(folder):
            self.open_study(folder)
        else:
            self.show_new_study(folder)

    def open_study(self, folder: Path, *, take_over: bool = False, then: AfterOpening | None = None) -> None:
        """Open a study on another thread, as a large one takes a second, and show it in place of any other.

        Args:
            folder: The study's folder.
            take_over: Take the study from another computer that has not closed it.
            then: Gets the study's pages once they are shown.
        """
        if self.workspace and self.workspace.study.path == absolute(folder):
            return
        if self._asks_about_exports(partial(self.open_study, folder, take_over=take_over, then=then)):
            return
        self._start_job(
            work=lambda _: _open_for_window(folder, take_over=take_over),
            done=partial(self._show_study, then=then),
            failed=partial(self._show_problem, folder=folder),
            release=Study.close,
        )

    def prepare(self, create: Callable[[Progress], Path]) -> None:
        """Create a study on another thread, and open it. `create` returns its folder, with the study closed."""
        self._start_job(create, done=self._open_created, failed=self._show_creation_problem)

    def start_demo(self) -> None:
        """Create a practice study, and open it."""
        self.prepare(prepare_demo)

    def check_computer(self) -> None:
        """Run the doctor's check in a dialog."""
        CheckupDialog(self._runner, self).open()

    def stop_exports(self) -> None:
        """Cancel any export that is under way, so that the study can close without a question."""
        if self.workspace:
            self.workspace.model.stop_exports()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Remember the window's place, close any study, and wait for the threads."""
        if self._asks_about_exports(self.close):
            event.ignore()
            return
        if self.isVisible():
            layout_memory.remember_geometry(self)
        self.hide()
        self._leave()
        self._runner.close()

    def _asks_about_exports(self, again: Callable[[], object]) -> bool:
        """Return whether an export is under way. If so, ask whether to stop it, and then try `again`."""
        if not (self.workspace and self.workspace.model.is_exporting):
            return False
        question = Confirmation(
            STILL_EXPORTING, WHAT_STOPPING_DOES, go_on="&Stop it", stay="Let it finish", parent=self
        )
        self.workspace.model.exports_ended.connect(question.reject)
        question.accepted.connect(self.stop_exports)
        question.ask(again)
        return True

    def _start_job(
        self,
        work: Callable[[Progress], Any],
        *,
        done: Callable[[Any], object],
        failed: Callable[[Exception], object],
        release: Callable[[Any], object] | None = None,
    ) -> None:
        activity = self.welcome.activity

        def fail(error: Exception) -> None:
            activity.rest()
            failed(error)

        activity.rest()
        self._runner.submit(Job(OPENING, work, done, fail, progress=activity.report, release=release))

    def _show_study(self, study: Study, then: AfterOpening | None) -> None:
        from bal_desktop.gui.app.workspace import Workspace

        self._leave()
        workspace = Workspace(study, self.banner)
        self.workspace = workspace
        self.pages.addWidget(workspace)
        self.pages.setCurrentWidget(workspace)
        self.setWindowTitle(f"{study.path.name} – {TITLE}")
        self._menus.update_enabled()

        workspace.page_changed.connect(self._menus.update_enabled)
        workspace.model.reload_needed.connect(self._reload)
        workspace.model.slow_change_asked.connect(self._change_while_closed, Qt.ConnectionType.QueuedConnection)
        workspace.damage_found.connect(partial(self._show_problem, folder=study.path))
        if study.recovery:
            self.banner.pin_notice(recovery_line(study.recovery))
        workspace.start()
        if not preferences.has_seen_tour():
            workspace.show_tour()
        with suppress(BalError):
            preferences.remember_study(study.path)
            preferences.remember_tour_seen()
        if then:
            then(workspace)

    def _show_problem(self, error: Exception, folder: Path) -> None:
        """Explain why the study in `folder` cannot be used, with a button for the remedy if there is one."""
        remedies: Remedies = {}
        if isinstance(error, OpenElsewhereError):
            remedies = {"Take over": partial(self.open_study, folder, take_over=True)}
        elif isinstance(error, StudyDamagedError):
            remedies = {"Restore from the backups": partial(self._restore, folder)}
        self.banner.show_problem(explain(error), remedies)

    def _restore(self, folder: Path) -> None:
        def open_restored(outcome: str) -> None:
            self.open_study(folder, then=lambda _: self.banner.pin_notice(outcome))

        if self._asks_about_exports(partial(self._restore, folder)):
            return
        self.show_welcome()
        self._start_job(
            work=lambda _: restored_line(Study.restore(folder)),
            done=open_restored,
            failed=lambda error: self.banner.show_problem(explain(error)),
        )

    def _reload(self) -> None:
        """Close the study and open it again, at the same tab of its settings."""
        assert self.workspace
        tab = self.workspace.settings.tabs.currentIndex()

        def show_tab(workspace: "Workspace") -> None:
            workspace.settings.tabs.setCurrentIndex(tab)
            self.banner.show_notice("The change is saved.")

        reopen = self._close_for_a_moment()
        reopen(show_tab)

    def _change_while_closed(self, change: Callable[[Study, Progress], str]) -> None:
        """Close the study, make a slow change to it on another thread, and open it again to say how that went."""
        assert self.workspace
        folder = self.workspace.study.path

        def work(progress: Progress) -> str:
            with Study.open(folder, rescan=False) as study:
                return change(study, progress)

        reopen = self._close_for_a_moment()
        self._start_job(
            work,
            done=lambda outcome: reopen(lambda _: self.banner.show_notice(outcome)),
            failed=lambda error: reopen(lambda _: self.banner.show_problem(explain(error))),
        )

    def _close_for_a_moment(self) -> Callable[[AfterOpening], None]:
        """Close the study, and return a function that opens it at the same page again."""
        assert self.workspace
        folder = self.workspace.study.path
        page = self.workspace.navigation.current
        was_paused = self.workspace.study.loop.is_paused

        def put_as_it_was(then: AfterOpening, workspace: "Workspace") -> None:
            workspace.navigation.turn_to(page)
            if was_paused:
                workspace.toggle_pause()
            then(workspace)

        self.show_welcome()
        return lambda then: self.open_study(folder, then=partial(put_as_it_was, then))

    def _open_created(self, folder: Path) -> None:
        self.new_study.show_problem("")
        self.open_study(folder)

    def _show_creation_problem(self, error: Exception) -> None:
        if self.pages.currentWidget() is not self.new_study:
            self.banner.show_problem(explain(error))
            return
        self.new_study.show_problem(explain(error))
        if isinstance(error, AmbiguousTableError):
            self.new_study.preview_ambiguous(error)

    def _leave(self) -> None:
        """Close the dialogs and the study, and give up any study that is on its way."""
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self._runner.cancel(OPENING)
        self.welcome.activity.rest()
        if self.workspace:
            self.workspace.shut()
            self.pages.removeWidget(self.workspace)
            self.workspace.deleteLater()
            self.workspace = None
        self.banner.clear()
        self.setWindowTitle(TITLE)
        self._menus.update_enabled()


def _open_for_window(folder: Path, *, take_over: bool) -> Study:
    """Open a study, and do all the slow work that showing its first question needs."""
    preload_study_libraries()
    study = Study.open(folder, rescan=False, take_over=take_over)
    try:
        study.loop.prepare()
    except Exception:
        study.close()
        raise
    return study
