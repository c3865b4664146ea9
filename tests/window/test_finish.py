"""What holds on every page: plain words for the clinician, and a name for every control."""

import re

import pytest
from helpers import answer_truly
from PySide6.QtWidgets import QAbstractButton, QLabel, QMenu, QWidget

from bal_desktop.gui.app.page_table import Side, pages_of
from bal_desktop.gui.widgets.plots import Plots
from bal_desktop.progress import Stage

JARGON = re.compile(r"\b(bits|nats|entropy|BALD|backbone|settled|learner|retraining)\b", re.IGNORECASE)


def visible_texts(window):
    widgets = [widget for widget in window.findChildren(QWidget) if widget.isVisible()]
    texts = [widget.text() for widget in widgets if isinstance(widget, QLabel | QAbstractButton)]
    # Widgets that paint their own words give them to screen readers.
    return texts + [widget.accessibleDescription() for widget in widgets]


@pytest.mark.parametrize("has_references", [True, False])
def test_the_clinicians_side_has_no_jargon(user, create, truth, reference, cache, has_references):
    menus = [menu for menu in user.window.findChildren(QMenu) if menu.title() != "&Export"]  # Exports keep their terms.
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


def test_the_compact_plots_fit_a_narrow_panel(qtbot, user, create, truth, reference, cache):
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
