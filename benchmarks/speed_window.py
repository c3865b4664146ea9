"""The real window under real key presses. Needs an X display and xdotool."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer

from bal_desktop.gui.app.startup import open_window
from bal_desktop.study import Study

PACE, ANSWERS, PHOTOGRAPHS = 0.4, 60, 40


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def until(condition):
    while not condition():
        wait(0.005)


def sitting(study, start_it, answers, pace, inspects):
    """In a new process, so that torch loads while the expert answers. Without `start_it`, the study is reopened."""
    keyboard = subprocess.Popen(["xdotool", "-"], stdin=subprocess.PIPE, text=True, bufsize=1)
    _, window = open_window()
    wait(1)
    keyboard.stdin.write(f"windowfocus {int(window.winId())}\n")
    ticks, delays, frames = [], [], []
    heartbeat = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    heartbeat.timeout.connect(lambda: ticks.append(time.monotonic()))
    heartbeat.start()
    start = time.monotonic()
    if start_it:
        window.prepare(lambda progress: start_it(progress=progress))
    else:
        window.open_study(study)
    until(lambda: window.workspace and window.workspace.label.viewer.shown_at)
    space, page = window.workspace, window.workspace.label
    first = page.viewer.shown_at - start
    while len(delays) < answers:
        wait(pace)
        pressed = time.monotonic()
        keyboard.stdin.write(f"key --delay 0 {len(delays) % 2 + 1}\n")
        until(lambda pressed=pressed: (page.viewer.shown_at or 0) > pressed)
        delays.append(page.viewer.shown_at - pressed)
    if inspects:
        space.show_page(space.inspect)
        until(lambda: space.inspect.source.seen and space.inspect.source.seen.model)
        for step in range(200):
            space.inspect.grid.verticalScrollBar().setValue(500_000 + 40 * step)
            frames.append(-time.monotonic())
            space.inspect.grid.viewport().repaint()
            frames[-1] += time.monotonic()
            wait(0.01)
    heartbeat.stop()
    keyboard.stdin.close()
    window.close()
    return first, delays, np.diff(ticks).max(), frames


def launch():
    start = time.monotonic()
    with subprocess.Popen([sys.executable, "-m", "bal_desktop"]) as program:
        while subprocess.run(
            ["xdotool", "search", "--onlyvisible", "--pid", str(program.pid)], capture_output=True
        ).returncode:
            time.sleep(0.02)
        program.terminate()
        return time.monotonic() - start


def photographs(data, folder):
    """HAM10000 images blown up to 24 megapixels, with grain so that they are as slow to decode as a camera's."""
    from PIL import Image

    grain = Image.effect_noise((6000, 4000), 60).convert("RGB")
    folder.mkdir(parents=True, exist_ok=True)
    for file in sorted((data / "test").iterdir())[:PHOTOGRAPHS]:
        if not (folder / file.name).exists():
            Image.blend(Image.open(file).resize(grain.size), grain, 0.06).save(folder / file.name, quality=90)
    return folder


def main(scratch):
    from common import CLASSES, arguments, report
    from large import large_study, options_for

    options = arguments(__doc__).parse_args()
    data, large = options.data, large_study(options.data, options.cache, options.out, 100_000)
    report("Launch to first window", f"{np.median([launch() for _ in range(3)]):.2f} s", target="1 s")
    tables = {"reference": data / "reference.csv", "groups": data / "pool_lesions.csv"}

    def new(name, images, **tables):
        return scratch / name, partial(Study.create, scratch / name, images, CLASSES, **tables)

    sittings = {
        "HAM10000, new": (*new("ham", data / "pool", **tables), ANSWERS, PACE, False),
        "HAM10000, reopened": (scratch / "ham", None, 20, PACE, False),
        "24 megapixels, new": (*new("photos", photographs(data, options.out / "photographs")), 25, 1, False),
        "100,000 images, new": (*new("large", large / "images", **options_for(large)), ANSWERS, PACE, False),
        "100,000 images and 20,000 answers, reopened": (
            shutil.copytree(large / "study", scratch / "long"),
            None,
            ANSWERS,
            PACE,
            True,
        ),
    }
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as process:
        for title, plan in sittings.items():
            first, delays, stall, frames = process.submit(sitting, *plan).result()
            median, high = 1000 * np.percentile(delays, [50, 99])
            report(f"{title}: first image", f"{first:.2f} s", target="2 s")
            report(
                "Key to next image: median, 99th percentile", f"{median:.0f} ms, {high:.0f} ms", target="16 ms, 50 ms"
            )
            report("Longest stall", f"{1000 * stall:.0f} ms", target="100 ms")
            if frames:
                report(
                    "A frame while Inspect scrolls: median, longest",
                    f"{1000 * np.median(frames):.0f} ms, {1000 * max(frames):.0f} ms",
                    target="16 ms",
                )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["BAL_DESKTOP_HOME"] = home
        main(Path(home))
