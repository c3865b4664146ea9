"""The main window, which only wires pages together."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QMainWindow, QStackedWidget

from bal_desktop import preferences
from bal_desktop.demo.practice import prepare_demo
from bal_desktop.errors import AmbiguousTableError, BalError, OpenElsewhereError, StudyDamagedError
from bal_desktop.gui.app import layout_memory
from bal_desktop.gui.app.menus import Menus
from bal_desktop.gui.pages.start.new_study import NewStudyPage
from bal_desktop.gui.pages.start.welcome import WelcomePage
from bal_desktop.gui.problems import explain
from bal_desktop.gui.widgets.banner import Banner, Remedies
from bal_desktop.gui.widgets.basics import column, holding
from bal_desktop.gui.workers import JobRunner
from bal_desktop.paths import absolute
from bal_desktop.progress import Progress
from bal_desktop.store.database import is_study
from bal_desktop.study import Job, Study
from bal_desktop.text.wording import restored_line

if TYPE_CHECKING:
    from bal_desktop.gui.app.workspace import Workspace

TITLE = "BAL Desktop"


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.workspace: Workspace | None = None
        self._runner = JobRunner(self)
        self._arriving: Study | None = None
        self.banner, self.welcome, self.new_study = Banner(), WelcomePage(), NewStudyPage()
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.new_study)
        layout = column(self.banner, self.pages, spacing=0)
        layout.setStretch(1, 1)
        self.setCentralWidget(holding(layout))
        self._menus = Menus(self)
        self.setWindowTitle(TITLE)
        self.resize(self.screen().availableSize().boundedTo(QSize(1600, 1000)))
        self.welcome.new_asked.connect(self.show_new_study)
        self.welcome.open_asked.connect(self.choose_study)
        self.welcome.demo_asked.connect(self.start_demo)
        self.welcome.recent_chosen.connect(self.open_study)
        self.new_study.start_asked.connect(self.prepare)
        self.new_study.cancelled.connect(self.show_welcome)

    def show_welcome(self) -> None:
        self._leave()
        self.pages.setCurrentWidget(self.welcome)

    def show_new_study(self, images: Path | None = None) -> None:
        self._leave()
        self.new_study.reset(images)
        self.pages.setCurrentWidget(self.new_study)
        self.new_study.images.setFocus()

    def choose_study(self) -> None:
        recent = preferences.recent_studies()
        if folder := QFileDialog.getExistingDirectory(self, "Open a study", str(recent[0].parent) if recent else ""):
            self.open_study(Path(folder))

    def open_path(self, path: Path) -> None:
        """A study, a file in one, or a folder of images to start one from."""
        folder = absolute(path if path.is_dir() else path.parent)
        if is_study(folder):
            self.open_study(folder)
        else:
            self.show_new_study(folder)

    def open_study(
        self, folder: Path, *, take_over: bool = False, then: Callable[["Workspace"], object] | None = None
    ) -> None:
        """On another thread, as a large study takes a second."""
        if self.workspace and self.workspace.study.path == absolute(folder):
            return

        def open_it(progress: Progress) -> None:
            import_module("bal_desktop.gui.app.workspace")  # The welcome page need not wait for the plotting library.
            self._arriving = Study.open(folder, rescan=False, take_over=take_over)
            self._arriving.loop.prepare()

        self._start(
            open_it,
            lambda _: self._show_study(then),
            lambda error: self.banner.show_problem(explain(error), self._remedies(error, folder)),
        )

    def _show_study(self, then: Callable[["Workspace"], object] | None) -> None:
        from bal_desktop.gui.app.workspace import Workspace

        study, self._arriving = self._arriving, None
        assert study
        self._leave()
        self.workspace = Workspace(study, self.banner)
        for stack in (self.workspace.pages, self.workspace.desk):
            stack.currentChanged.connect(lambda: self._menus.update())
        self.pages.addWidget(self.workspace)
        self.pages.setCurrentWidget(self.workspace)
        self.setWindowTitle(f"{study.path.name} – {TITLE}")
        self._menus.update()
        self.workspace.live.reload_needed.connect(self._rebuild, Qt.ConnectionType.QueuedConnection)
        self.workspace.live.problem.connect(self._offer_backups)
        self.workspace.start()
        with suppress(BalError):
            preferences.remember_study(study.path)
        if then:
            then(self.workspace)

    def start_demo(self) -> None:
        self.prepare(prepare_demo)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.isVisible():
            layout_memory.remember_geometry(self)
        self.hide()
        self._leave()

    def _remedies(self, error: Exception, folder: Path) -> Remedies:
        if isinstance(error, OpenElsewhereError):
            return {"Take over": lambda: self.open_study(folder, take_over=True)}
        return (
            {"Restore from the backups": lambda: self._restore(folder)} if isinstance(error, StudyDamagedError) else {}
        )

    def _offer_backups(self, error: Exception) -> None:
        if self.workspace and isinstance(error, StudyDamagedError):
            self.banner.show_problem(explain(error), self._remedies(error, self.workspace.study.path))

    def _restore(self, folder: Path) -> None:
        self.show_welcome()
        try:
            line = restored_line(Study.restore(folder))
        except BalError as error:
            self.banner.show_problem(explain(error))
            return
        self.open_study(folder, then=lambda _: self.banner.show_notice(line))

    def _rebuild(self) -> None:
        assert self.workspace
        folder, tab, paused = (
            self.workspace.study.path,
            self.workspace.settings.tabs.currentIndex(),
            self.workspace.paused,
        )

        def as_it_was(space: "Workspace") -> None:
            space.show_page(space.settings)
            space.settings.tabs.setCurrentIndex(tab)
            self.banner.show_notice("The change is saved.")
            if paused:
                space.toggle_pause()

        self.show_welcome()
        self.open_study(folder, then=as_it_was)

    def prepare(self, job: Callable[[Progress], Path]) -> None:
        self._start(job, self._prepared, self._not_prepared)

    def _start(
        self, job: Callable[[Progress], Any], done: Callable[[Any], object], failed: Callable[[Exception], object]
    ) -> None:
        """One job at a time: a new one ends the last."""
        self._stop_preparing()

        def fail(error: Exception) -> None:
            self._stop_preparing()
            failed(error)

        self._runner.submit(Job("open", job, done, fail, self.welcome.activity.report))

    def _prepared(self, folder: Path) -> None:
        self.new_study.show_problem("")
        self.open_study(folder)

    def _not_prepared(self, error: Exception) -> None:
        on_form = self.pages.currentWidget() is self.new_study
        (self.new_study if on_form else self.banner).show_problem(explain(error))
        if on_form and isinstance(error, AmbiguousTableError):
            self.new_study.resolve(error)

    def _stop_preparing(self) -> None:
        self._runner.close()
        self._runner.deleteLater()
        self._runner = JobRunner(self)
        if self._arriving:
            self._arriving.close()
            self._arriving = None
        self.welcome.activity.rest()

    def _leave(self) -> None:
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self._stop_preparing()
        if self.workspace:
            self.workspace.shut()
            self.pages.removeWidget(self.workspace)
            self.workspace.deleteLater()
            self.workspace = None
        self.banner.hide()
        self.setWindowTitle(TITLE)
        self._menus.update()
