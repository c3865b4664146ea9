"""What holds on every page: plain words for the clinician, and a name for every control."""

import re

import numpy as np
import pytest
from helpers import answer_truly
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import (
    QAbstractButton,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QMenuBar,
    QSlider,
    QToolButton,
    QWidget,
)

from bal_desktop.gui.app.page_table import PAGES, Side, pages_of
from bal_desktop.gui.image_loader import ImageLoader, Picture
from bal_desktop.gui.widgets.basics import INPUTS
from bal_desktop.gui.widgets.grid import Grid, GridTile
from bal_desktop.gui.widgets.plots import Plots
from bal_desktop.progress import Stage
from bal_desktop.study import View

JARGON = re.compile(r"\b(bits|nats|entropy|BALD|backbone|settled|learner|retraining)\b", re.IGNORECASE)


def visible_texts(window):
    widgets = [widget for widget in window.findChildren(QWidget) if widget.isVisible()]
    texts = [widget.text() for widget in widgets if isinstance(widget, QLabel | QAbstractButton)]
    # Widgets that paint their own words give them to screen readers.
    return texts + [widget.accessibleDescription() for widget in widgets]


@pytest.mark.parametrize("has_references", [True, False])
def test_the_clinicians_side_has_no_jargon(user, create, truth, reference, cache, has_references):
    menus = user.window.findChildren(QMenu)
    texts = visible_texts(user.window) + [action.text() for menu in menus for action in menu.actions()]
    study = create(reference=reference if has_references else None, cache=cache)
    answer_truly(study, truth, 120)
    study.retrain()
    assert study.last_feedback()
    user.open(study)
    user.until(lambda: user.visit("Progress").labels.bars)
    for page in pages_of(Side.CLINICIAN):
        user.visit(page.title)
        texts += visible_texts(user.window)
    for stage in Stage:
        user.space.activity.report(stage, 1, 2)
        texts.append(user.space.activity.label.text())

    assert any("How often you gave" in text for text in texts)
    assert [text for text in texts if JARGON.search(text)] == []


def test_the_plots_fit_a_narrow_panel_and_the_smallest_screen(qtbot, user, create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 60)
    study.retrain()
    plots = Plots(len(study.classes), large=False)
    qtbot.addWidget(plots)
    plots.show()
    plots.show_study(study)
    assert plots.minimumSizeHint().width() <= 190
    assert plots.layout().minimumHeightForWidth(190) <= 300
    assert "nats" in plots.doubt.toolTip()

    user.window.resize(910, 512)
    user.open(study)
    large = user.visit("Progress").plots
    user.until(lambda: large.model.detail.y() > large.model.plot.geometry().bottom())


def lacks_a_name(widget):
    """Return whether a screen reader would have nothing to call a control. Qt names the parts of its own controls."""
    parent = widget.parentWidget()
    if not isinstance(widget, (*INPUTS, QAbstractButton, QSlider)) or widget.accessibleName():
        return False
    while parent:
        if isinstance(parent, (*INPUTS, QMenuBar)):
            return False
        parent = parent.parentWidget()
    if isinstance(widget, QLineEdit):
        return not widget.placeholderText()
    return not (isinstance(widget, QAbstractButton) and widget.text())


def test_every_control_has_a_name_and_tab_reaches_it(user, create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 25)
    user.open(study)
    user.space.toggle_pause()
    for entry in PAGES:
        page = user.visit(entry.title)
        if entry.side is Side.RESEARCHER:
            user.qtbot.wait(20)
            reached = set()
            for _ in range(60):
                user.press(Qt.Key_Tab)
                reached.add(user.window.focusWidget())
            buttons = [button for button in page.findChildren(QAbstractButton) if button.text()]
            missed = [
                button for button in buttons if button.isVisible() and button.isEnabled() and button not in reached
            ]
            assert [button.text() for button in missed] == [], entry.title

    nameless = [widget for widget in user.window.findChildren(QWidget) if lacks_a_name(widget)]
    assert [f"{type(widget).__name__} in {type(widget.parentWidget()).__name__}" for widget in nameless] == []


def pixels_of(pixmap):
    image = pixmap.toImage().convertToFormat(QImage.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)


def test_a_tile_keeps_the_shape_of_its_picture(user, monkeypatch, tmp_path):
    tall = QImage(40, 120, QImage.Format_RGB32)
    tall.fill(Qt.red)
    monkeypatch.setattr("bal_desktop.gui.widgets.grid.thumbnail", lambda _: Picture(levels=(tall,)))
    grid = Grid(lambda _: GridTile(View(tmp_path, ""), []))
    user.qtbot.addWidget(grid)
    grid.show_images(np.arange(1))

    def red():
        return (pixels_of(grid.grab()) == (255, 0, 0, 255)).all(axis=2)

    user.until(lambda: red().any())
    assert red().any(axis=0).sum() / red().any(axis=1).sum() == pytest.approx(1 / 3, abs=0.03)
    grid.findChild(ImageLoader).close()


def test_the_file_dialog_has_light_icons(user):
    dialog = QFileDialog(user.window)
    dialog.open()
    buttons = [button for button in dialog.findChildren(QToolButton) if button.isVisible()]
    assert buttons
    for button in buttons:
        pixels = pixels_of(button.icon().pixmap(32))
        assert pixels[pixels[..., 3] > 200][:, :3].mean() > 200
