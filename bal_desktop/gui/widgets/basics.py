"""Short ways to build plain widgets."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QAbstractSpinBox,
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

Part = QWidget | QLayout | int | None
"""An integer is a gap of that many pixels; None is a gap that stretches."""
Box = TypeVar("Box", bound=QBoxLayout)
Widget = TypeVar("Widget", bound=QWidget)
INPUTS = (QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit)


def text(content: str = "", look: str = "", *, wrap: bool = False) -> QLabel:
    """Make a label of plain text. Every label comes from here, as Qt would otherwise read a user's text as HTML."""
    label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setText(content)
    set_look(label, look)
    return label


class ElidedLabel(QLabel):
    """One line of plain text that asks for no width, and ends in an ellipsis where it has too little."""

    def __init__(self, look: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        set_look(self, look)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw as much of the text as fits."""
        fitting = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), fitting)


def set_look(widget: QWidget, look: str) -> None:
    """Give a widget one of the looks that the style sheet names."""
    if widget.property("look") != look:
        widget.setProperty("look", look)
        widget.style().polish(widget)


def named(name: str, widget: Widget) -> Widget:
    """Give a control that has no text of its own a name for screen readers, and return it."""
    widget.setAccessibleName(name)
    return widget


def button(title: str, action: Callable[[], object], look: str = "") -> QPushButton:
    """Make a button that calls `action`, without the argument that Qt would pass."""
    widget = QPushButton(title)
    widget.setProperty("look", look)
    widget.clicked.connect(lambda: action())
    return widget


def choice(options: Mapping[Any, str]) -> QComboBox:
    """Make a drop-down list from values and their titles. A long title does not widen it."""
    box = QComboBox(maxVisibleItems=20, minimumContentsLength=9)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    set_options(box, options)
    return box


def set_options(box: QComboBox, options: Mapping[Any, str]) -> None:
    """Replace a list's values and titles without a signal. The chosen value stays chosen if it is among them."""
    chosen = box.currentData()
    with QSignalBlocker(box):
        box.clear()
        for value, title in options.items():
            box.addItem(title, value)
        if chosen in options:
            box.setCurrentIndex(list(options).index(chosen))


def splitter(name: str, orientation: Qt.Orientation, sizes: Mapping[QWidget, int]) -> QSplitter:
    """Make a splitter from widgets and their first sizes. Later sizes are remembered under its name."""
    parts = QSplitter(orientation, handleWidth=8)
    parts.setObjectName(name)
    for widget in sizes:
        parts.addWidget(widget)
    parts.setSizes(list(sizes.values()))
    return parts


def row(*parts: Part, spacing: int = 8, margin: int = 0) -> QHBoxLayout:
    """Lay parts out from left to right."""
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 8, margin: int = 0) -> QVBoxLayout:
    """Lay parts out from top to bottom."""
    return _filled(QVBoxLayout(), parts, spacing, margin)


def field(title: str, content: QLayout) -> QVBoxLayout:
    """Put a heading above a part of a form. Screen readers give it as the name of any input there that has none."""
    for widget in _widgets_in(content):
        if isinstance(widget, INPUTS) and not widget.accessibleName():
            widget.setAccessibleName(title)
    return column(text(title, "heading"), content, spacing=4)


def holding(layout: QLayout) -> QWidget:
    """Make a widget of a layout, so that it can be hidden or given a size."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(layout: QLayout) -> QScrollArea:
    """Make an area that scrolls a layout, which a small or highly scaled screen would otherwise clip."""
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(holding(layout))
    return area


def centred(layout: QLayout, width: int, *, from_top: bool = False) -> QVBoxLayout:
    """Centre a layout of at most `width` pixels in an area that scrolls. With `from_top` it starts at the top."""
    content = holding(layout)
    content.setMaximumWidth(width)
    middle = row(None, content, None)
    middle.setStretchFactor(content, 100)
    above = 0 if from_top else None
    return column(scrolling(column(above, middle, None, margin=16)))


def _widgets_in(layout: QLayout) -> Iterator[QWidget]:
    for item in filter(None, map(layout.itemAt, range(layout.count()))):
        if widget := item.widget():
            yield widget
        elif inner := item.layout():
            yield from _widgets_in(inner)


def _filled(box: Box, parts: tuple[Part, ...], spacing: int, margin: int) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, int):
            box.addSpacing(part)
        elif isinstance(part, QWidget):
            box.addWidget(part)
        else:
            box.addLayout(part)
    return box
