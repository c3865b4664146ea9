"""The menu bar."""

from collections.abc import Callable
from functools import partial
from html import escape
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from bal_desktop.core.keys import answer_keys
from bal_desktop.exports import EXPORTS
from bal_desktop.gui.app.checkup import CheckupDialog
from bal_desktop.gui.pages.start.welcome import DISCLAIMER
from bal_desktop.text.wording import answer_title

if TYPE_CHECKING:
    from bal_desktop.gui.app.window import Window
    from bal_desktop.gui.app.workspace import Workspace

KEYS_A_COLUMN = 14
KEYS = """<table cellpadding="3">{answers}
<tr><td><b>/</b></td><td>Find a class by its name, where there are more than ten</td></tr>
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

        file = bar.addMenu("&File")
        self._add(file, "&New study…", window.show_new_study, "Ctrl+N")
        self._add(file, "&Open…", window.choose_study, "Ctrl+O")
        self._on_study(file, "&Close", lambda _: window.show_welcome(), "Ctrl+W")
        file.addSeparator()
        self._on_study(file, "Add a &folder of images…", lambda space: space.files.add_images())
        self._on_study(file, "Loo&k for new images", lambda space: space.study.loop.scanner.scan(), "F5")
        self._on_study(file, "Add &references…", lambda space: space.files.add_references())
        self._on_study(file, "Add &lesion or patient ids…", lambda space: space.files.add_groups())
        self._on_study(file, "&Import labels…", lambda space: space.files.import_labels())
        file.addSeparator()
        exports = file.addMenu("&Export")
        for kind, export in EXPORTS.items():
            self._on_study(exports, f"{export.title}…", partial(_export, kind), *["Ctrl+E"] * (kind == "labels"))
        self._on_study(file, "&Predict on a folder…", lambda space: space.files.predict())
        file.addSeparator()
        self._add(file, "&Quit", window.close, "Ctrl+Q")

        edit = bar.addMenu("&Edit")
        self._need_label_page += [
            self._on_study(edit, "&Undo answer", lambda space: space.label.undo(), "Ctrl+Z"),
            self._on_study(edit, "&Redo answer", lambda space: space.label.redo(), "Ctrl+Y", "Ctrl+Shift+Z"),
        ]

        edit.addSeparator()
        self._on_study(edit, "&Settings", lambda space: space.show_page(space.settings), "Ctrl+,")

        view = bar.addMenu("&View")
        self._on_study(view, "&Next page", lambda space: space.next_page(), "Ctrl+Tab")
        self._need_label_page += [
            self._on_study(view, "&Fit image", lambda space: space.label.viewer.fit(), "Ctrl+0"),
            self._on_study(view, "&Original pixels", lambda space: space.label.viewer.zoom_to(1), "Ctrl+1"),
            self._on_study(view, "Show or hide &plots", lambda space: space.label.toggle_plots()),
        ]

        study = bar.addMenu("&Study")
        self._on_study(study, "Take a &break", lambda space: space.reader.take_break(), "Ctrl+B")
        self._on_study(study, "Change rea&der…", lambda space: space.reader.sign_in())
        study.addSeparator()
        self._on_study(study, "Pause or &resume learning", lambda space: space.toggle_pause(), "Ctrl+P")
        self._on_study(study, "Locate &images…", lambda space: space.files.locate_images())
        self._on_study(study, "&Share with colleagues…", lambda space: space.files.share())
        self._on_study(study, "&Weights folder…", lambda space: space.files.choose_weights())

        about = f"BAL Desktop {version('bal-desktop')}\n\n{DISCLAIMER}"
        help_menu = bar.addMenu("&Help")
        self._add(help_menu, "&Keys", self._show_keys, "F1")
        self._add(help_menu, "&Check this computer…", lambda: CheckupDialog(window).open())
        self._add(help_menu, "&About", lambda: QMessageBox.about(window, "About BAL Desktop", about))
        self.update()

    def update(self) -> None:
        space = self._window.workspace
        for action in self._need_study:
            on_page = space and (action not in self._need_label_page or space.label.isVisibleTo(space))
            action.setEnabled(bool(on_page))

    def _show_keys(self) -> None:
        settings = self._window.workspace.study.settings if self._window.workspace else None
        keys = list(answer_keys(settings.classes, settings.keys).items()) if settings else []
        cells = [
            f"<td><b>{key}</b></td><td>{escape(answer_title(answer, settings.classes))}</td>"
            for answer, key in keys
            if key and settings
        ]
        across = 1 + len(cells) // KEYS_A_COLUMN
        rows = "".join(f"<tr>{''.join(cells[start : start + across])}</tr>" for start in range(0, len(cells), across))
        QMessageBox.about(self._window, "Keys", KEYS.format(answers=rows))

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


def _export(kind: str, space: "Workspace") -> None:
    space.files.export(kind)
