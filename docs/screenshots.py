"""Remake the manual's screenshots from the demo, answered by a simulated expert. Needs a 1366x768 display."""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from bal_desktop import Study
from bal_desktop.demo.practice import CLASSES, practice_truth, prepare_demo
from bal_desktop.gui.app.startup import open_window
from bal_desktop.simulation.experts import EXPERTS, SimulatedExpert

ANSWERS = 267


def wait(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def answered_demo() -> Path:
    expert = SimulatedExpert(EXPERTS["tiring"], practice_truth(), CLASSES, seed=1)
    with Study.open(prepare_demo()) as study:
        study.begin_sitting("Simulated")
        for count in range(ANSWERS):
            if count % 10 == 0:
                study.retrain()
            question = study.next_question()
            study.answer(question, *expert.reply(question.path.name)[:2])
            if study.break_advised:
                expert.rest()
                study.begin_sitting()
        return study.path


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["BAL_DESKTOP_HOME"] = home
        folder = answered_demo()
        _, window = open_window()
        window.open_study(folder)
        while not (space := window.workspace):
            wait(10)
        while space.study.rounds()[-1].answers < ANSWERS:
            wait(10)
        wait(300)
        window.grab().save(str(Path(__file__).with_name("label.jpg")), quality=88)
        space.show_page(space.expert)
        space.expert.sitting.setCurrentIndex(0)
        space.expert.sitting.activated.emit(0)
        wait(300)
        window.grab().save(str(Path(__file__).with_name("expert.png")))
        space.show_page(page := space.inspect)
        page.show_map.setChecked(True)
        while not (page.source.seen and page.source.seen.model):
            wait(10)
        page.grid.choose(1)
        page.details.slider.setValue(50)
        while not page.details.viewer.heat:
            wait(10)
        wait(500)
        window.grab().save(str(Path(__file__).with_name("inspect.jpg")), quality=88)
        window.close()
