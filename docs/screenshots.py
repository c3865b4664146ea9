"""Remake the manual's screenshots from the demo, answered by a simulated expert. Needs a 1366x768 display."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from bal_desktop import Study, preferences
from bal_desktop.demo.practice import CLASSES, practice_truth, prepare_demo
from bal_desktop.gui.app.page_table import page_titled
from bal_desktop.gui.app.startup import open_window
from bal_desktop.gui.app.window import Window
from bal_desktop.simulation.experts import EXPERTS, SimulatedExpert

ANSWERS = 267
RETRAIN_EVERY = 10
SETTLE_MS = 500
JPEG_QUALITY = 88


def answered_demo() -> Path:
    """Make the demo study, have an expert who tires answer it, and return its folder."""
    expert = SimulatedExpert(EXPERTS["tiring"], practice_truth(), CLASSES, seed=1)
    with Study.open(prepare_demo()) as study:
        study.begin_sitting("Simulated")
        for count in range(ANSWERS):
            if count % RETRAIN_EVERY == 0:
                study.retrain()
            question = study.next_question()
            reply = expert.reply(question.path.name)
            study.answer(question, reply.answer, reply.seconds)
            if study.break_advised:
                expert.rest()
                study.begin_sitting()
        return study.path


def wait(milliseconds: int) -> None:
    """Let the window run for that long."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until(condition: Callable[[], object]) -> None:
    """Let the window run until a condition holds."""
    while not condition():
        wait(10)


def save(window: Window, name: str) -> None:
    """Save the window beside this script, once its images have had time to load."""
    wait(SETTLE_MS)
    quality = JPEG_QUALITY if name.endswith(".jpg") else -1
    window.grab().save(str(Path(__file__).with_name(name)), quality=quality)


def save_label_page(window: Window) -> None:
    """Save the Label page, once its plots have every answer."""
    wait_until(lambda: window.workspace.study.rounds()[-1].answers >= ANSWERS)
    save(window, "label.jpg")


def save_expert_page(window: Window) -> None:
    """Save the Expert page, on the first sitting."""
    page = window.workspace.expert
    window.workspace.navigation.turn_to(page_titled("Expert"))
    wait_until(page.sittings.sitting.count)
    page.sittings.sitting.setCurrentIndex(0)
    save(window, "expert.png")


def save_inspect_page(window: Window) -> None:
    """Save the Inspect page, with the map and one image's heat map."""
    page = window.workspace.inspect
    window.workspace.navigation.turn_to(page_titled("Inspect"))
    page.show_map.setChecked(True)
    wait_until(lambda: page.source.inspection is not None and page.inspection.has_scores)
    page.grid.choose(1)
    page.details.slider.setValue(50)
    wait_until(lambda: page.details.viewer.heat)
    save(window, "inspect.jpg")


def main() -> None:
    """Remake every screenshot, without touching the user's own studies or preferences."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["BAL_DESKTOP_HOME"] = home
        folder = answered_demo()
        preferences.remember_tour_seen()
        _, window = open_window()
        window.open_study(folder)
        wait_until(lambda: window.workspace)
        save_label_page(window)
        save_expert_page(window)
        save_inspect_page(window)
        window.close()


if __name__ == "__main__":
    main()
