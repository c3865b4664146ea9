"""One page of the manual, from its Markdown."""

import re
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QTextBrowser

from bal_desktop.gui import theme

MARGIN = 20
LONGEST_LINE = 860
"""In pixels. A wider window gets wider margins."""
PICTURE_WIDTH = 640


class ManualPage(QTextBrowser):
    """Shows a Markdown file with room between its parts. Whoever holds it follows the links."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Page of the manual")
        self.file: Path | None = None

    def show_file(self, file: Path) -> None:
        """Show a file from its top."""
        if file != self.file:
            self.file = file
            self._load(file)
        self.moveCursor(QTextCursor.MoveOperation.Start)
        self.scroll_to(0)

    def show_heading(self, anchor: str) -> None:
        """Scroll the heading with that anchor to the top."""
        for block in self._blocks():
            if block.blockFormat().headingLevel() and anchor_of(block.text()) == anchor:
                self.setTextCursor(QTextCursor(block))
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.scroll_to(round(top) - MARGIN // 2)
                return

    def scroll_to(self, position: int) -> None:
        """Scroll to that many pixels from the top."""
        self.document().pageCount()  # Finishes the layout, so that the scroll bar has its whole range.
        self.verticalScrollBar().setValue(position)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Keep the lines short enough to read."""
        self.setViewportMargins(0, 0, max(0, self.width() - LONGEST_LINE), 0)
        super().resizeEvent(event)

    def _load(self, file: Path) -> None:
        document = self.document()
        document.clear()
        document.setDocumentMargin(MARGIN)
        document.setMarkdown(file.read_text("utf-8"))
        cursor = QTextCursor(document)
        cursor.beginEditBlock()  # So that it is laid out once.
        for block in self._blocks():
            _space_out(block)
            self._fit_pictures(block, file.parent)
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _rule(frame)
        cursor.endEditBlock()

    def _blocks(self) -> Iterator[QTextBlock]:
        document = self.document()
        return (document.findBlockByNumber(number) for number in range(document.blockCount()))

    def _fit_pictures(self, block: QTextBlock, folder: Path) -> None:
        """Scale a block's pictures to the page, which Qt would do coarsely."""
        ratio = self.devicePixelRatioF()
        for part in block.textFormats():
            if part.format.isImageFormat():
                name = part.format.toImageFormat().name()
                smooth = Qt.TransformationMode.SmoothTransformation
                picture = QImage(str(folder / name)).scaledToWidth(round(PICTURE_WIDTH * ratio), smooth)
                picture.setDevicePixelRatio(ratio)
                self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), picture)


def anchor_of(heading: str) -> str:
    """Return the name by which a link points to a heading."""
    return re.sub(r"[^-\w ]", "", heading).lower().replace(" ", "-")


def _space_out(block: QTextBlock) -> None:
    cursor = QTextCursor(block)
    look = block.blockFormat()
    if look.headingLevel():
        look.setTopMargin(0 if look.headingLevel() == 1 else 22)
        look.setBottomMargin(6)
    elif look.hasProperty(QTextCharFormat.Property.BlockCodeLanguage):
        look.setNonBreakableLines(False)
        look.setBackground(QColor(theme.WINDOW))
    elif not cursor.currentTable():
        look.setTopMargin(4 if block.textList() else 9)
        look.setBottomMargin(4 if block.textList() else 9)
    cursor.setBlockFormat(look)


def _rule(table: QTextTable) -> None:
    look = table.format()
    look.setBorder(1)
    look.setBorderBrush(QColor(theme.LINE))
    look.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
    look.setBorderCollapse(True)
    look.setCellSpacing(0)
    look.setCellPadding(5)
    look.setTopMargin(6)
    look.setBottomMargin(6)
    table.setFormat(look)
