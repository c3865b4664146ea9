"""The manual in a window of its own, which needs no network."""

import re
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, QUrl
from PySide6.QtGui import QKeySequence, QShortcut, QTextDocument
from PySide6.QtWidgets import QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from bal_desktop.assets import asset
from bal_desktop.gui import theme
from bal_desktop.gui.help.manual_page import ManualPage, anchor_of
from bal_desktop.gui.icons import icon
from bal_desktop.gui.widgets.basics import button, column, row, text

FIRST_PAGES = (
    "labelling",
    "colleagues",
    "tables",
    "files",
    "glossary",
    "research",
    "evaluating",
    "publishing",
    "installing",
)
"""The other pages follow in the order of their names."""
CONTENTS_WIDTH = 230
LINK = Qt.ItemDataRole.UserRole


class _Place(NamedTuple):
    """Where the reader has been."""

    file: Path
    scrolled_to: int


class Manual(QWidget):
    """The contents beside one page, below a field that searches all pages."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("BAL Desktop manual")
        # In a clone and in an installed package alike, the docs lie beside the resources.
        self._folder = asset("../docs").resolve()
        first = [self._folder / f"{name}.md" for name in FIRST_PAGES]
        self.files = first + sorted(set(self._folder.glob("*.md")) - set(first))
        self._history: list[_Place] = []

        self.page = ManualPage()
        self.contents = QTreeWidget()
        self.contents.setHeaderHidden(True)
        self.contents.setAccessibleName("Contents")
        self.contents.setFixedWidth(CONTENTS_WIDTH)
        self.contents.addTopLevelItems([_entry_of(file) for file in self.files])
        self.back = button("Back", self._go_back)
        self.back.setIcon(icon("back", theme.TEXT))
        self.back.setShortcut(QKeySequence(QKeySequence.StandardKey.Back))
        self.search = QLineEdit(placeholderText="Find in the manual; Enter finds the next")
        self.search.setAccessibleName("Find in the manual")
        self.search.setMaximumWidth(360)
        self.outcome = text(look="problem")
        top = row(self.back, self.search, self.outcome, None)
        top.setStretchFactor(self.search, 100)
        self.setLayout(column(top, row(self.contents, self.page), margin=8))
        self.resize(min(1120, parent.width()), min(900, parent.height()))

        self.contents.currentItemChanged.connect(self._open_entry)
        self.contents.itemClicked.connect(self._open_entry)
        self.page.anchorClicked.connect(self.follow)
        self.search.returnPressed.connect(self._find_next)
        self.search.textChanged.connect(self.outcome.clear)
        QShortcut(QKeySequence(QKeySequence.StandardKey.Find), self, self._begin_search)
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self, self.close)
        self.ensurePolished()  # The style sheet decides the heights of the entries.
        self._show_file(self.files[0])
        self.page.setFocus()

    def follow(self, link: QUrl) -> None:
        """Go where a link between the pages leads."""
        file = self._folder / link.path() if link.path() else self.page.file
        if file not in self.files or self.page.file is None:
            return
        here = _Place(self.page.file, self.page.verticalScrollBar().value())
        if here not in self._history[-1:]:
            self._history.append(here)
        self._show_file(file)
        self.page.show_heading(link.fragment())

    def _open_entry(self, entry: QTreeWidgetItem) -> None:
        self.follow(QUrl(entry.data(0, LINK)))

    def _go_back(self) -> None:
        file, scrolled_to = self._history.pop()
        self._show_file(file)
        self.page.scroll_to(scrolled_to)

    def _show_file(self, file: Path) -> None:
        self.page.show_file(file)
        self.back.setEnabled(bool(self._history))
        entry = self.contents.topLevelItem(self.files.index(file))
        current = self.contents.currentItem()
        if entry and (current is None or entry not in (current, current.parent())):
            with QSignalBlocker(self.contents):
                self.contents.setCurrentItem(entry)
                entry.setExpanded(True)

    def _begin_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _find_next(self) -> None:
        """Select the next match, on this page or else on the following ones, and at last this page from its top."""
        words = self.search.text().strip()
        if not words or self.page.file is None or self.page.find(words):
            return
        after = self.files.index(self.page.file) + 1
        for file in self.files[after:] + self.files[:after]:
            if words.casefold() in _plain_text_of(file).casefold():
                self.follow(QUrl(file.name))
                self.page.find(words)
                return
        self.outcome.setText("Not found")


def _plain_text_of(file: Path) -> str:
    document = QTextDocument()
    document.setMarkdown(file.read_text("utf-8"))
    return document.toPlainText()


def _entry_of(file: Path) -> QTreeWidgetItem:
    """Make a page's entry in the contents, with one for each of its sections."""
    markdown = file.read_text("utf-8")
    title = markdown.partition("\n")[0].removeprefix("# ")
    entry = QTreeWidgetItem([title])
    entry.setData(0, LINK, file.name)
    for section in re.findall(r"^## (.*)", markdown, re.MULTILINE):
        child = QTreeWidgetItem(entry, [section.replace("`", "")])
        child.setData(0, LINK, f"{file.name}#{anchor_of(section)}")
    return entry
