"""The mouse wheel scrolls, and never changes a choice."""

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLineEdit, QSlider, QSpinBox, QTabBar

from bal_desktop.gui.widgets.basics import column, scrolling

NOTCH_DOWN = QPoint(0, -120)


def drop_down(editable=False):
    box = QComboBox(editable=editable, maxVisibleItems=5)
    box.addItems([str(number) for number in range(200)])
    return box


def tab_bar():
    tabs = QTabBar()
    tabs.addTab("One")
    tabs.addTab("Two")
    return tabs


CHOICES = {
    "list": (drop_down, "currentIndex"),
    "list with typing": (lambda: drop_down(editable=True), "currentIndex"),
    "whole number": (lambda: QSpinBox(value=50), "value"),
    "number": (lambda: QDoubleSpinBox(value=50), "value"),
    "slider": (lambda: QSlider(Qt.Orientation.Horizontal, value=50), "value"),
    "tabs": (tab_bar, "currentIndex"),
}


def turn_wheel(widget):
    """Send a notch through the window, as the system does. Qt passes on only such events to parents."""
    window = widget.window()
    QTest.wheelEvent(window.windowHandle(), QPointF(widget.mapTo(window, widget.rect().center())), NOTCH_DOWN)


@pytest.fixture
def page_with(user, qtbot):
    def page_with(*widgets):
        page = scrolling(column(100, *widgets, 2000))
        qtbot.addWidget(page)
        page.resize(400, 600)
        with qtbot.waitActive(page):
            page.show()
            page.activateWindow()
        return page

    return page_with


def test_the_wheel_scrolls_the_page_under_any_choice_focused_or_not(page_with):
    choices = {name: make() for name, (make, _) in CHOICES.items()}
    elsewhere = QLineEdit()
    page = page_with(elsewhere, *choices.values())
    for name, choice in choices.items():
        _, value = CHOICES[name]
        before = choice.property(value)
        for focused in (elsewhere, choice):
            page.verticalScrollBar().setValue(0)
            focused.setFocus()
            turn_wheel(choice)
            assert choice.property(value) == before, name
            assert page.verticalScrollBar().value() > 0, name
            assert focused.hasFocus(), name


def test_an_open_list_and_a_scroll_bar_still_scroll(page_with):
    box = drop_down()
    page = page_with(box)
    box.showPopup()
    turn_wheel(box.view())
    assert box.view().verticalScrollBar().value() > 0
    box.hidePopup()
    assert box.currentIndex() == 0

    turn_wheel(page.verticalScrollBar())
    assert page.verticalScrollBar().value() > 0
