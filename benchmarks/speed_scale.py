"""Ten times the size, and a long day of answers."""

import json
import multiprocessing
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from common import arguments, peak_megabytes, report, timed
from large import SITTING, class_in, large_study

from bal_desktop import Study
from bal_desktop.exports import EXPORTS
from bal_desktop.reports.inspection import Query, select

SIZES = (10_000, 100_000)
DAY = 10_000
"""Eight hours at three seconds an answer."""


def timings(folder: Path) -> tuple[dict[str, float], float]:
    """Return the seconds that each kind of work takes on a large study, and the peak memory."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        Study.open(shutil.copytree(folder / "study", Path(scratch, "study"))) as study,
    ):
        study.retrain()
        study.export("plots", Path(scratch, "imports"))
        question = study.next_question()
        study.answer(question, class_in(question.path.name))
        seconds = {"A round": timed(study.retrain)}
        seconds["The Inspect page's figures"] = timed(lambda: select(study.inspect(with_model=True), Query()))
        for kind in EXPORTS:
            seconds[f"Export `{kind}`"] = timed(study.export, kind, Path(scratch, kind))
    return seconds, peak_megabytes()


def report_day(folder: Path) -> None:
    """Compare the last thousand answers of a day with its first."""
    day = json.loads((folder / "answering.json").read_bytes())
    early = 1000 * np.mean(day["seconds"][:1000])
    late = 1000 * np.mean(day["seconds"][DAY - 1000 : DAY])
    title = "An answer through `Study` after eight hours, 100,000 images"
    report(title, f"{late:.1f} ms", f"The first thousand: {early:.1f} ms", ratio=late / early, target="flat")
    early = day["megabytes"][1000 // SITTING + 1]
    late = day["megabytes"][DAY // SITTING + 1]
    report("Its memory", f"{late:,.0f} MB", f"After a thousand: {early:,.0f} MB", ratio=late / early, target="flat")


def main() -> None:
    """Print the speed table's rows on large studies. Each step has a process of its own, to measure its memory."""
    options = arguments(__doc__).parse_args()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as process:
        folders = [
            process.submit(large_study, options.data, options.cache, options.out, size).result() for size in SIZES
        ]
        (small, _), (large, megabytes) = process.map(timings, folders)
    for work, seconds in large.items():
        title = f"{work}, 100,000 images and 20,000 answers"
        at_a_tenth = f"At a tenth: {small[work]:.2f} s"
        report(title, f"{seconds:.1f} s", at_a_tenth, ratio=seconds / small[work], target="12 at most")
    report("Peak memory of all those", f"{megabytes:,.0f} MB", target="3,000 MB")
    report_day(folders[-1])


if __name__ == "__main__":
    main()
