"""The menu bar."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from bal_desktop.gui.app.page_table import SWITCH_SIDE_SHORTCUT, Page, Side, pages_of
from bal_desktop.gui.desk.tools import TOOLS
from bal_desktop.gui.help.key_list import KeyList
from bal_desktop.gui.help.manual import Manual
from bal_desktop.gui.pages.start.welcome import DISCLAIMER
from bal_desktop.study import EXPORTS

if TYPE_CHECKING:  # The pages bring the plotting library, which the first window must not wait for.
    from bal_desktop.gui.app.window import Window
    from bal_desktop.gui.app.workspace import Workspace
    from bal_desktop.gui.desk.answer_page import AnswerPage
    from bal_desktop.gui.desk.case_page import CasePage
    from bal_desktop.gui.pages.label.page import LabelPage

StudyCommand = Callable[["Workspace"], object]
Kind = TypeVar("Kind")
FindPage = Callable[["Workspace"], Kind | None]


class Menus:
    """Fills a window's menu bar, and keeps enabled only the commands that can be used."""

    def __init__(self, window: "Window") -> None:
        self._window = window
        self._need_study: list[QAction] = []
        self._need_page: dict[QAction, FindPage[object]] = {}
        bar = window.menuBar()
        self._fill_file(bar.addMenu("&File"))
        self._fill_edit(bar.addMenu("&Edit"))
        self._fill_view(bar.addMenu("&View"))
        self._fill_go(bar.addMenu("&Go"))
        self._fill_study(bar.addMenu("&Study"))
        self._fill_help(bar.addMenu("&Help"))
        self.update_enabled()

    def update_enabled(self) -> None:
        """Enable the commands that suit the page in view."""
        space = self._window.workspace
        for action in self._need_study:
            action.setEnabled(space is not None)
        for action, find in self._need_page.items():
            action.setEnabled(space is not None and find(space) is not None)

    def _fill_file(self, menu: QMenu) -> None:
        window = self._window
        _add(menu, "&New study…", window.show_new_study, "Ctrl+N")
        _add(menu, "&Open…", window.choose_study, "Ctrl+O")
        self._add_for_study(menu, "&Close", lambda _: window.show_welcome(), "Ctrl+W")
        menu.addSeparator()
        self._add_for_study(menu, "Add a &folder of images…", lambda space: space.files.add_images())
        self._add_for_study(menu, "Loo&k for new images", lambda space: space.study.loop.rescan(), "F5")
        self._add_for_study(menu, "Add a &table…", lambda space: space.files.add_table())
        self._add_for_study(menu, "&Use folder names…", lambda space: space.files.use_folder_names())
        menu.addSeparator()
        exports = menu.addMenu("&Export")
        for kind, export in EXPORTS.items():
            shortcuts = ["Ctrl+E"] if kind == "labels" else []
            self._add_for_study(exports, f"{export.title}…", partial(_export, kind), *shortcuts)
        exports.addSeparator()
        self._add_for_study(exports, "The more certain labels…", lambda space: space.files.export_certain())
        self._add_for_study(menu, "&Predict on a folder…", lambda space: space.files.predict())
        menu.addSeparator()
        self._add_for_study(menu, "&Send to a colleague…", lambda space: space.colleagues.send())
        self._add_for_study(menu, "&Merge a colleague’s answers…", lambda space: space.colleagues.merge())
        self._add_for_study(menu, "Earlier mer&ges…", lambda space: space.colleagues.show_merges())
        menu.addSeparator()
        _add(menu, "&Quit", window.close, "Ctrl+Q")

    def _fill_edit(self, menu: QMenu) -> None:
        self._add_for_page(menu, _answer_page, "&Undo answer", lambda page: page.undo(), "Ctrl+Z")
        self._add_for_page(menu, _label_page, "&Redo answer", lambda page: page.redo(), "Ctrl+Y", "Ctrl+Shift+Z")

    def _fill_view(self, menu: QMenu) -> None:
        for tool in TOOLS:
            self._add_for_page(menu, _case_page, tool.title, tool.use, tool.shortcut)
        menu.addSeparator()
        self._add_for_page(menu, _label_page, "Show or hide &plots", lambda page: page.fold.toggle(), "F9")

    def _fill_go(self, menu: QMenu) -> None:
        for page in pages_of(Side.CLINICIAN):
            self._add_for_study(menu, page.title, partial(_go_to, page), page.shortcut)
        researchers = menu.addMenu("&Researcher’s side")
        for page in pages_of(Side.RESEARCHER):
            self._add_for_study(researchers, page.title, partial(_go_to, page), page.shortcut)
        menu.addSeparator()
        self._add_for_study(menu, "&Next page", lambda space: space.navigation.step(1), "Ctrl+Tab")
        self._add_for_study(menu, "&Previous page", lambda space: space.navigation.step(-1), "Ctrl+Shift+Tab")
        self._add_for_study(menu, "The &other side", lambda space: space.navigation.switch_side(), SWITCH_SIDE_SHORTCUT)
        _add(menu, "The &message’s buttons", self._window.banner.take_keyboard, "F6")

    def _fill_study(self, menu: QMenu) -> None:
        self._add_for_study(menu, "Take a &break", lambda space: space.sitting.take_break(), "Ctrl+B")
        self._add_for_study(menu, "Set a &target…", lambda space: space.sitting.choose_target(), "Ctrl+T")
        self._add_for_study(menu, "&Finish this sitting", lambda space: space.sitting.finish(), "Ctrl+Shift+F")
        self._add_for_study(menu, "Change rea&der…", lambda space: space.reader.sign_in())
        menu.addSeparator()
        self._add_for_study(menu, "Pause or &resume learning", lambda space: space.toggle_pause(), "Ctrl+P")
        self._add_for_study(menu, "Locate &images…", lambda space: space.files.locate_images())
        self._add_for_study(menu, "&Share with other logins…", lambda space: space.files.share())
        self._add_for_study(menu, "&Weights folder…", lambda space: space.files.choose_weights())

    def _fill_help(self, menu: QMenu) -> None:
        _add(menu, "&Keys", self._show_keys, "F1")
        _add(menu, "&Manual", self._show_manual, "Shift+F1")
        self._add_for_study(menu, "&Tour", lambda space: space.show_tour())
        menu.addSeparator()
        _add(menu, "&Check this computer…", self._window.check_computer)
        _add(menu, "&About", self._show_about)

    def _add_for_study(self, menu: QMenu, title: str, command: StudyCommand, *shortcuts: str) -> None:
        self._need_study.append(_add(menu, title, partial(self._run, command), *shortcuts))

    def _add_for_page(
        self, menu: QMenu, find: FindPage[Kind], title: str, command: Callable[[Kind], object], *shortcuts: str
    ) -> None:
        """Add a command that acts on the page in view, if `find` gives it."""

        def run(space: "Workspace") -> None:
            if page := find(space):
                command(page)

        self._need_page[_add(menu, title, partial(self._run, run), *shortcuts)] = find

    def _run(self, command: StudyCommand) -> None:
        if self._window.workspace:
            command(self._window.workspace)

    def _show_keys(self) -> None:
        space = self._window.workspace
        KeyList(self._window, space.study.settings if space else None).open()

    def _show_manual(self) -> None:
        manual = self._window.findChild(Manual) or Manual(self._window)
        manual.showNormal()
        manual.raise_()
        manual.activateWindow()

    def _show_about(self) -> None:
        about = f"BAL Desktop {version('bal-desktop')}\n\n{DISCLAIMER}"
        QMessageBox.about(self._window, "About BAL Desktop", about)


def _add(menu: QMenu, title: str, command: Callable[[], object], *shortcuts: str) -> QAction:
    action = menu.addAction(title)
    action.setShortcuts([QKeySequence(shortcut) for shortcut in shortcuts])
    action.setAutoRepeat(False)
    action.triggered.connect(lambda: command())  # Without the argument that Qt would pass.
    return action


def _go_to(page: Page, space: "Workspace") -> None:
    space.navigation.go_to(page)


def _export(kind: str, space: "Workspace") -> None:
    space.files.export(kind)


def _case_page(space: "Workspace") -> "CasePage | None":
    return space.case_page


def _answer_page(space: "Workspace") -> "AnswerPage | None":
    return space.answer_page


def _label_page(space: "Workspace") -> "LabelPage | None":
    return space.label if space.label.isVisibleTo(space) else None
