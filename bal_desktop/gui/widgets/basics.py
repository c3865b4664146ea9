"""Short ways to build plain widgets."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

Part = QWidget | QLayout | int | None
"""An integer is a gap of that many pixels; None is a gap that stretches."""
Box = TypeVar("Box", bound=QBoxLayout)


def text(content: str = "", look: str = "", *, wrap: bool = False) -> QLabel:
    """Every label comes from here: Qt would otherwise read a user's text as HTML."""
    label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setText(content)
    set_look(label, look)
    return label


def set_look(widget: QWidget, look: str) -> None:
    if widget.property("look") != look:
        widget.setProperty("look", look)
        widget.style().polish(widget)


def button(title: str, action: Callable[[], object], look: str = "") -> QPushButton:
    widget = QPushButton(title)
    widget.setProperty("look", look)
    widget.clicked.connect(lambda: action())
    return widget


def choice(options: Mapping[Any, str]) -> QComboBox:
    """From each value to its title. A long title does not widen it."""
    box = QComboBox(maxVisibleItems=20, minimumContentsLength=9)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for value, title in options.items():
        box.addItem(title, value)
    return box


def splitter(name: str, orientation: Qt.Orientation, sizes: Mapping[QWidget, int]) -> QSplitter:
    """Its sizes are remembered under the name."""
    parts = QSplitter(orientation, handleWidth=8)
    parts.setObjectName(name)
    for widget in sizes:
        parts.addWidget(widget)
    parts.setSizes(list(sizes.values()))
    return parts


def row(*parts: Part, spacing: int = 8, margin: int = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 8, margin: int = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margin)


def field(title: str, content: QLayout) -> QVBoxLayout:
    return column(text(title, "heading"), content, spacing=4)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(layout: QLayout) -> QScrollArea:
    """Scrolls instead of clipping on a small or highly scaled screen."""
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(holding(layout))
    return area


def centred(layout: QLayout, width: int, *, from_top: bool = False) -> QVBoxLayout:
    content = holding(layout)
    content.setMaximumWidth(width)
    middle = row(None, content, None)
    middle.setStretch(1, 100)
    return column(scrolling(column(0 if from_top else None, middle, None, margin=16)))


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
