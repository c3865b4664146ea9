"""The menu bar."""

from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from bal_desktop.gui.pages.welcome import DISCLAIMER

if TYPE_CHECKING:
    from bal_desktop.gui.window import Window
    from bal_desktop.gui.workspace import Workspace

KEYS = """<table cellpadding="3">
<tr><td><b>1 to 9, 0</b></td><td>Answer with that class</td></tr>
<tr><td><b>O, C, X</b></td><td>Other diagnosis, can't tell, unusable image</td></tr>
<tr><td><b>F, N</b></td><td>Flag for follow-up, write a note</td></tr>
<tr><td><b>Backspace, Ctrl+Z</b></td><td>Undo</td></tr>
<tr><td><b>Ctrl+Y</b></td><td>Redo</td></tr>
<tr><td><b>Left, Right</b></td><td>Reopen an answered image of this batch</td></tr>
<tr><td><b>Esc</b></td><td>Back to the next unanswered image</td></tr>
<tr><td><b>Wheel, +, −</b></td><td>Zoom; drag to pan</td></tr>
<tr><td><b>Space, double click</b></td><td>Zoom in, or fit again</td></tr>
<tr><td><b>Ctrl+1</b></td><td>Original pixels (100%)</td></tr>
</table>"""


class Menus:
    def __init__(self, window: "Window") -> None:
        self._window = window
        self._need_study: list[QAction] = []
        self._need_label_page: list[QAction] = []
        bar = window.menuBar()

        study = bar.addMenu("&Study")
        self._add(study, "&New…", window.show_new_study, "Ctrl+N")
        self._add(study, "&Open…", window.choose_study, "Ctrl+O")
        self._on_study(study, "&Close", lambda _: window.show_welcome(), "Ctrl+W")
        study.addSeparator()
        self._on_study(study, "Export &labels…", lambda space: space.files.export_labels(), "Ctrl+E")
        self._on_study(study, "Export &answers…", lambda space: space.files.export_answers())
        self._on_study(study, "&Predict on a folder…", lambda space: space.files.predict())
        study.addSeparator()
        self._on_study(study, "Take a &break", lambda space: space.reader.take_break(), "Ctrl+B")
        self._on_study(study, "Change rea&der…", lambda space: space.reader.sign_in())
        study.addSeparator()
        self._on_study(study, "Pause or &resume learning", lambda space: space.toggle_pause(), "Ctrl+P")
        self._on_study(study, "Locate &images…", lambda space: space.files.locate_images())
        self._on_study(study, "&Weights folder…", lambda space: space.files.choose_weights())
        study.addSeparator()
        self._add(study, "&Quit", window.close, "Ctrl+Q")

        edit = bar.addMenu("&Edit")
        self._need_label_page += [
            self._on_study(edit, "&Undo answer", lambda space: space.label.undo(), "Ctrl+Z"),
            self._on_study(edit, "&Redo answer", lambda space: space.label.redo(), "Ctrl+Y", "Ctrl+Shift+Z"),
        ]

        view = bar.addMenu("&View")
        self._on_study(view, "&Next page", lambda space: space.next_page(), "Ctrl+Tab")
        self._need_label_page += [
            self._on_study(view, "&Fit image", lambda space: space.label.viewer.fit(), "Ctrl+0"),
            self._on_study(view, "&Original pixels", lambda space: space.label.viewer.zoom_to(1), "Ctrl+1"),
            self._on_study(view, "Show or hide &plots", lambda space: space.label.toggle_plots()),
        ]

        about = f"BAL Desktop {version('bal-desktop')}\n\n{DISCLAIMER}"
        help_menu = bar.addMenu("&Help")
        self._add(help_menu, "&Keys", lambda: QMessageBox.about(window, "Keys", KEYS), "F1")
        self._add(help_menu, "&About", lambda: QMessageBox.about(window, "About BAL Desktop", about))
        self.update()

    def update(self) -> None:
        space = self._window.workspace
        for action in self._need_study:
            on_page = space and (action not in self._need_label_page or space.label.isVisibleTo(space))
            action.setEnabled(bool(on_page))

    def _add(self, menu: QMenu, title: str, job: Callable[[], object], *shortcuts: str) -> QAction:
        action = menu.addAction(title)
        action.setShortcuts([QKeySequence(shortcut) for shortcut in shortcuts])
        action.setAutoRepeat(False)
        action.triggered.connect(lambda: job())
        return action

    def _on_study(self, menu: QMenu, title: str, job: Callable[["Workspace"], object], *shortcuts: str) -> QAction:
        action = self._add(menu, title, lambda: self._window.workspace and job(self._window.workspace), *shortcuts)
        self._need_study.append(action)
        return action
