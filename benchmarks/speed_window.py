"""Time the real window under real key presses. It needs xdotool and an X display (for Xvfb, pass -noreset)."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image
from PySide6.QtCore import QEventLoop, Qt, QTimer

from bal_desktop import Study, preferences
from bal_desktop.gui.app.page_table import page_titled
from bal_desktop.gui.app.startup import open_window
from bal_desktop.progress import Progress

if TYPE_CHECKING:
    from bal_desktop.gui.app.workspace import Workspace

PHOTOGRAPHS = 40
PHOTOGRAPH_SIZE = (6000, 4000)
HEARTBEAT_MS = 5
SCROLL_FRAMES = 200
SCROLL_PIXELS = 40


class Sitting(NamedTuple):
    """What the reader does in one process."""

    title: str
    folder: Path
    new_study: dict[str, Any] | None = None
    """The other keywords of `Study.create`. Without them, the study in `folder` is reopened."""
    answers: int = 60
    seconds_an_image: float = 0.4
    side_by_side: bool = False
    scrolls: tuple[str, ...] = ()
    """The titles of the pages whose grids are scrolled afterwards."""


class Timings(NamedTuple):
    """What one sitting measured, in seconds."""

    first_image: float
    key_to_image: list[float]
    longest_stall: float
    scrolling: dict[str, "Scrolling"]


class Scrolling(NamedTuple):
    """How long a page took to fill its grid, and then each frame."""

    opening: float
    frames: list[float]


def wait(seconds: float) -> None:
    """Let the window run for a while."""
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def until(condition: Callable[[], object]) -> None:
    """Let the window run until a condition holds."""
    while not condition():
        wait(0.005)


def create_study(folder: Path, keywords: dict[str, Any], progress: Progress) -> Path:
    """Create a study as the window's form does, which leaves identifying the images to the loop."""
    with Study.create(folder, rescan=False, progress=progress, **keywords) as study:
        return study.path


def time_sitting(sitting: Sitting) -> Timings:
    """Open the window, and answer in it. Call this in a new process, so that torch loads while the reader answers."""
    with subprocess.Popen(["xdotool", "-"], stdin=subprocess.PIPE, text=True, bufsize=1) as xdotool:
        send = partial(print, file=xdotool.stdin)
        preferences.remember_tour_seen()
        _, window = open_window()
        wait(1)
        send(f"windowfocus {int(window.winId())}")
        beats: list[float] = []
        heartbeat = QTimer(interval=HEARTBEAT_MS, timerType=Qt.TimerType.PreciseTimer)
        heartbeat.timeout.connect(lambda: beats.append(time.monotonic()))
        heartbeat.start()

        start = time.monotonic()
        if sitting.new_study:
            window.prepare(partial(create_study, sitting.folder, sitting.new_study))
        else:
            window.open_study(sitting.folder)
        until(lambda: window.workspace and window.workspace.label.viewer.shown_at)
        first_image = window.workspace.label.viewer.shown_at - start

        if sitting.side_by_side != window.workspace.viewing.side_by_side:
            window.workspace.viewing.toggle_side_by_side()
        key_to_image = []
        for count in range(sitting.answers):
            wait(sitting.seconds_an_image)
            key_to_image.append(time_answer(window.workspace, send, key=1 + count % 2))
        scrolling = {title: time_scrolling(window.workspace, title) for title in sitting.scrolls}
        heartbeat.stop()
        window.close()
    return Timings(first_image, key_to_image, longest_stall=np.diff(beats).max(), scrolling=scrolling)


def time_answer(workspace: "Workspace", send: Callable[[str], None], key: int) -> float:
    """Return the seconds from pressing a key until the next case is painted, with each view that is shown large."""
    case = workspace.label.case
    pressed = time.monotonic()
    send(f"key --delay 0 {key}")
    until(lambda: case.viewer.shown_at and case.viewer.shown_at > pressed)
    viewers = [case.viewer, case.beside][: len(case.large_views)]
    until(lambda: all(viewer.shown_at for viewer in viewers))
    return max(viewer.shown_at for viewer in viewers) - pressed


def time_scrolling(workspace: "Workspace", title: str) -> Scrolling:
    """Open a page, and time each frame while it scrolls, far down its grid."""
    start = time.monotonic()
    workspace.navigation.turn_to(page_titled(title))
    page = workspace.pages.currentWidget()
    until(lambda: len(page.grid.images))
    opening = time.monotonic() - start
    if title == "Inspect":
        until(lambda: page.inspection.has_scores)
    scroll_bar = page.grid.verticalScrollBar()
    middle = scroll_bar.maximum() // 2
    frames = []
    for step in range(SCROLL_FRAMES):
        scroll_bar.setValue(middle + SCROLL_PIXELS * step)
        start = time.monotonic()
        page.grid.viewport().repaint()
        frames.append(time.monotonic() - start)
        wait(0.01)
    return Scrolling(opening, frames)


def time_launch() -> float:
    """Return the seconds from starting the program until its window is visible."""
    start = time.monotonic()
    with subprocess.Popen([sys.executable, "-m", "bal_desktop"]) as program:
        search = ["xdotool", "search", "--onlyvisible", "--pid", str(program.pid)]
        while subprocess.run(search, capture_output=True).returncode != 0:
            time.sleep(0.02)
        seconds = time.monotonic() - start
        program.terminate()
    return seconds


def photographs(data: Path, folder: Path) -> Path:
    """Blow HAM10000 images up to 24 megapixels, with grain so that they are as slow to decode as a camera's."""
    grain = Image.effect_noise(PHOTOGRAPH_SIZE, 60).convert("RGB")
    folder.mkdir(parents=True, exist_ok=True)
    for file in sorted((data / "test").iterdir())[:PHOTOGRAPHS]:
        if not (folder / file.name).exists():
            enlarged = Image.open(file).resize(PHOTOGRAPH_SIZE)
            Image.blend(enlarged, grain, 0.06).save(folder / file.name, quality=90)
    return folder


def in_milliseconds(*seconds: float) -> str:
    """Write some times for the table."""
    return ", ".join(f"{1000 * value:.0f} ms" for value in seconds)


def main(scratch: Path) -> None:
    """Time the launch and every sitting, and print the rows of the speed table."""
    # Each sitting's process imports this file again, and must not load torch through these.
    from common import CLASSES, arguments, report
    from large import large_study, options_for

    options = arguments(__doc__).parse_args()
    data = options.data
    large = large_study(data, options.cache, options.out, 100_000)
    launches = [time_launch() for _ in range(3)]
    report("Launch to first window", f"{np.median(launches):.2f} s", target="1 s")

    ham_tables = {"reference": data / "reference.csv", "groups": data / "pool_lesions.csv"}
    of_ham = {"images": data / "pool", "classes": CLASSES, **ham_tables}
    of_photographs = {"images": photographs(data, options.out / "photographs"), "classes": CLASSES}
    of_large = {"images": large / "images", "classes": CLASSES, **options_for(large)}
    shutil.copytree(large / "study", scratch / "long")
    os.sync()  # Otherwise the first sitting's answers would wait for the disk to take that copy.
    # MILK10k has a clinical and a dermoscopic view of each lesion.
    milk = data.parent / "milk10k"
    fields = ["confidence", "management"]
    of_milk = {"images": milk / "images", "classes": CLASSES, "groups": milk / "metadata.csv", "fields": fields}
    sittings = [
        Sitting("HAM10000, new", scratch / "ham", of_ham),
        Sitting("HAM10000, reopened", scratch / "ham", answers=20),
        Sitting("MILK10k, two views, new", scratch / "milk", of_milk),
        Sitting("MILK10k, two views side by side, reopened", scratch / "milk", side_by_side=True),
        Sitting("24 megapixels, new", scratch / "photographs", of_photographs, answers=25, seconds_an_image=1),
        Sitting("100,000 images, new", scratch / "large", of_large),
        Sitting("100,000 images and 20,000 answers, reopened", scratch / "long", scrolls=("My answers", "Inspect")),
    ]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as new_process:
        for sitting in sittings:
            timings = new_process.submit(time_sitting, sitting).result()
            report(f"{sitting.title}: first image", f"{timings.first_image:.2f} s", target="2 s")
            delays = in_milliseconds(*np.percentile(timings.key_to_image, [50, 99]))
            report("Key to next image: median, 99th percentile", delays, target="16 ms, 50 ms")
            report("Longest stall", in_milliseconds(timings.longest_stall), target="100 ms")
            for title, (opening, frames) in timings.scrolling.items():
                report(f"{title}: to its grid", f"{opening:.2f} s")
                frame_times = in_milliseconds(np.median(frames), max(frames))
                report(f"A frame while {title} scrolls: median, longest", frame_times, target="16 ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["BAL_DESKTOP_HOME"] = home
        main(Path(home))
