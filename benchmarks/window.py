"""Label through the real window with real key presses, and time it. Needs an X display and xdotool."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from common import CLASSES, arguments, column
from PySide6.QtCore import QEventLoop, Qt, QTimer

from bal_desktop.gui.app import open_window
from bal_desktop.study.creation import prepare_study
from bal_desktop.study.wording import percent


def wait(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def spread(seconds: list[float]) -> str:
    median, high, most = np.percentile(seconds, [50, 99, 100]) * 1000
    return f"median {median:.0f} ms, 99th percentile {high:.0f} ms, longest {most:.0f} ms"


def main(data: Path, cache: Path | None, answers: int, pace: float, folder: Path, screenshot: Path | None) -> None:
    truth = column(data / "pool_truth.csv")
    keyboard = subprocess.Popen(["xdotool", "-"], stdin=subprocess.PIPE, text=True, bufsize=1)
    _, window = open_window()
    wait(0.5)
    keyboard.stdin.write(f"windowfocus {int(window.winId())}\n")
    start = time.monotonic()
    tables = {"reference": data / "reference.csv", "groups": data / "pool_lesions.csv"}
    tables = {name: file for name, file in tables.items() if file.exists()}
    window.open_study(prepare_study(folder, data / "pool", CLASSES, cache=cache, **tables))
    page, study = window.workspace.label, window.workspace.study
    while not page.viewer.shown_at:
        wait(0.005)
    print(f"Folder chosen to first image: {page.viewer.shown_at - start:.1f} s")
    ticks, delays = [], []
    heartbeat = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    heartbeat.timeout.connect(lambda: ticks.append(time.monotonic()))
    heartbeat.start()
    while study.answers < answers and page.question:
        wait(pace)
        pressed = time.monotonic()
        keyboard.stdin.write(f"key --delay 0 {page.panel.buttons.by_answer[truth[page.question.path.name]].key}\n")
        while page.question and (page.viewer.shown_at or 0) < pressed:
            wait(0.005)
        delays += [page.viewer.shown_at - pressed] if page.question else []
    heartbeat.stop()
    wait(3)
    print(f"Key press to next image painted: {spread(delays)}")
    print(f"Longest stall of the window: {np.diff(ticks).max() * 1000:.0f} ms")
    measured = [point for point in study.rounds() if point.accuracy]
    for point in measured[:1] + measured[-1:]:
        print(f"Accuracy plot at {point.answers} answers: {percent(point.accuracy)}")
    if screenshot:
        window.grab().save(str(screenshot))
    keyboard.stdin.close()
    window.close()


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.set_defaults(cache=None)
    parser.add_argument("--answers", type=int, default=300)
    parser.add_argument("--pace", type=float, default=1.0, help="seconds between answers")
    parser.add_argument("--screenshot", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["BAL_DESKTOP_HOME"] = home
        main(options.data, options.cache, options.answers, options.pace, Path(home, "study"), options.screenshot)
