"""Sending and merging 1,000 and 10,000 cases. The pictures are noise of 300×225 pixels, as JPEG."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import CLASSES, arguments, report
from PIL import Image

from bal_desktop import Study

CASES = 10_000
SIZE = (300, 225)
SITTING = 200


def draw_images(folder: Path, count: int) -> None:
    """Write that many pictures that are unlike each other."""
    folder.mkdir()
    random = np.random.default_rng(0)
    for index in range(count):
        pixels = random.integers(0, 256, (12, 16, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize(SIZE).save(folder / f"{index}.jpg")


def answer_all(study: Study) -> None:
    """Answer every question at random, a batch at a time."""
    random = np.random.default_rng(study.answers)
    while question := study.next_question():
        for member in study.batch_of(question):
            if study.answers % SITTING == 0:
                study.begin_sitting()
            study.answer(member, CLASSES[random.integers(len(CLASSES))], seconds=3)


def processor_seconds(action: Callable[[], object]) -> float:
    """Return the time that all threads together spend on a call."""
    start = time.process_time()
    action()
    return time.process_time() - start


def send_and_merge(root: Path, count: int) -> dict[str, float]:
    """Return the seconds of each step, for a study in which that many cases are answered."""
    draw_images(root / "images", count)
    sent = root / "sent"
    # This policy asks no repeats, so each case gets one answer.
    with Study.create(root / "study", root / "images", CLASSES, policy="trust", checks=False, batch_size=200) as study:
        answer_all(study)
        seconds = {"Sending": processor_seconds(lambda: study.colleagues.send(sent, "Colleague"))}
        with Study.open(sent) as colleague:
            answer_all(colleague)
        seconds["Merging"] = processor_seconds(lambda: study.colleagues.merge(sent))
        assert study.answers == 2 * count
    return seconds


def main() -> None:
    """Print the rows of the speed table."""
    arguments(__doc__).parse_args()
    measured = {}
    for count in (CASES // 10, CASES):
        with tempfile.TemporaryDirectory() as folder:
            measured[count] = send_and_merge(Path(folder), count)
    for step, seconds in measured[CASES].items():
        tenth = measured[CASES // 10][step]
        report(
            f"{step}, {CASES:,} cases", f"{seconds:.1f} s", f"At a tenth: {tenth:.2f} s", seconds / tenth, "12 at most"
        )


if __name__ == "__main__":
    main()
