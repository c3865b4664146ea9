"""The list of every key: a study's answers, the plain keys of labelling, and the menus' shortcuts."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QTextBrowser

from bal_desktop.gui import theme
from bal_desktop.gui.widgets.basics import button, column, row
from bal_desktop.study import FLAG_KEY, NOTE_KEY, Settings, answer_keys
from bal_desktop.text.wording import answer_title

Keys = Sequence[tuple[str, str]]
"""Each key, with what it does."""

WHILE_LABELLING = (
    ("/", "Find a class by its name, where there are more than ten"),
    (FLAG_KEY, "Flag for follow-up"),
    (NOTE_KEY, "Write a note"),
    ("Other letters", "Set a field, such as confidence. Its buttons show their keys"),
    ("Backspace", "Undo"),
    ("Down, Up", "The lesion’s other views"),
    ("Left", "Reopen an answered case of this batch"),
    ("Right", "Skip for now"),
    ("Esc", "Back to the next unanswered case"),
    ("Wheel, +, −", "Zoom; drag to pan"),
    ("Space, double click", "Zoom in, or fit again"),
)
"""The keys that the Label page reads itself, and so are in no menu."""


class KeyList(QDialog):
    """Shows the keys of labelling on the left, and those of the window's menus on the right."""

    def __init__(self, window: QMainWindow, settings: Settings | None) -> None:
        super().__init__(window)
        self.setWindowTitle("Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        left = {"Answers": _answer_keys(settings) if settings else (), "While labelling": WHILE_LABELLING}
        menus = window.menuBar().findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly)
        right = {_plain(menu.title()): list(_shortcuts(menu)) for menu in menus}
        halves = "".join(f'<td width="50%">{_table(half)}</td>' for half in (left, right))

        self.list = QTextBrowser()
        self.list.setAccessibleName("Keys")
        self.list.setHtml(f'<table width="100%" cellpadding="8"><tr>{halves}</tr></table>')
        close = button("Close", self.reject)
        self.setLayout(column(self.list, row(None, close), margin=12))
        self.resize(min(860, window.width() - 40), min(820, window.height() - 40))


def _answer_keys(settings: Settings) -> Keys:
    keys = answer_keys(settings.classes, settings.keys)
    return [(key, answer_title(answer, settings.classes)) for answer, key in keys.items() if key]


def _shortcuts(menu: QMenu, within: str = "") -> Iterator[tuple[str, str]]:
    """Yield the shortcuts of a menu and of its submenus, each with its command's title."""
    for action in menu.actions():
        title = within + _plain(action.text())
        submenu = QMenu.menuInAction(action)
        if submenu:
            yield from _shortcuts(submenu, f"{title} > ")
        elif action.shortcuts():
            spellings = [keys.toString(QKeySequence.SequenceFormat.NativeText) for keys in action.shortcuts()]
            yield " or ".join(spellings), title


def _plain(title: str) -> str:
    return title.replace("&", "").removesuffix("…")


def _table(sections: Mapping[str, Keys]) -> str:
    rows = []
    for heading, keys in sections.items():
        if keys:
            rows.append(
                f'<tr><td colspan="2" style="padding-top: 10px; color: {theme.ACCENT}"><b>{heading}</b></td></tr>'
            )
        for key, meaning in keys:
            rows.append(f'<tr><td style="padding-right: 16px"><b>{escape(key)}</b></td><td>{escape(meaning)}</td></tr>')
    return f'<table cellpadding="2">{"".join(rows)}</table>'
