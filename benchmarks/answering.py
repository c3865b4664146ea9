"""What a long study costs through Study and the commands: each step, as the answers add up."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import CLASSES, arguments, column

from bal_desktop import Study

STRETCH = 200


def timed(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def command(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "bal_desktop", *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def main(data: Path, cache: Path, folder: Path) -> None:
    truth = column(data / "pool_truth.csv")
    options = "--images", data / "pool", "--classes", ",".join(CLASSES), "--reference", data / "reference.csv"
    print(f"new: {timed(command, 'new', folder, *options, '--cache', cache):.1f} s")
    with Study.open(folder) as study:

        def answer() -> None:
            question = study.next_question()
            study.answer(question, truth[question.path.name])
            if study.break_advised:
                study.begin_sitting()

        while study.answers < 5000:
            a_round, answers = timed(study.retrain), [timed(answer) for _ in range(STRETCH)]
            if study.answers in (1000, 5000):
                status, export = (
                    timed(command, "status", folder),
                    timed(command, "export", folder, "--labels", folder / "l.csv"),
                )
                print(
                    f"{study.answers:,} answers: an answer {1000 * np.mean(answers):.0f} ms (longest "
                    f"{1000 * max(answers):.0f}), a round {a_round:.2f} s, status {status:.2f} s, export {export:.2f} s"
                )


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(options.data, options.cache, Path(scratch, "study"))
