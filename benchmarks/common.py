"""What the benchmarks share: their options, their data, running on all cores, timing and printing."""

import argparse
import csv
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from bal_desktop import Study
from bal_desktop.simulation.comparison import run_once, write_results
from bal_desktop.simulation.curves import Results, summarise
from bal_desktop.simulation.experiment import Experiment

CLASSES = ["mel", "nv", "bcc", "akiec", "bkl", "df", "vasc"]
"""Those of HAM10000."""


def arguments(description: str, data: str = "HAM10000") -> argparse.ArgumentParser:
    """Make a parser with the options that every benchmark has."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help=f"{data}, laid out as docs/accuracy.md describes")
    parser.add_argument("--cache", type=Path, default=Path("build/features"), help="keeps features between runs")
    parser.add_argument("--out", type=Path, default=Path("build/results"), help="keeps results, so that a run resumes")
    return parser


# Data


def column(file: Path, name: str = "label") -> dict[str, str]:
    """Read one column of a CSV file, by image."""
    with file.open(newline="", encoding="utf-8-sig") as rows:
        return {row["image"]: row[name] for row in csv.DictReader(rows)}


def ham_experiment(data: Path, cache: Path, answers: int) -> Experiment:
    """Return an experiment on HAM10000's pool and test images, with every other option at its default."""
    return Experiment(
        images=data / "pool",
        truth=data / "pool_truth.csv",
        answers=answers,
        test_images=data / "test",
        test_truth=data / "test_truth.csv",
        cache=cache,
    )


@contextmanager
def answered_pool(data: Path, cache: Path, answers: int) -> Iterator[Study]:
    """Give a study of HAM10000's pool with its defaults and that many true answers. Its loop is not started."""
    truth = column(data / "pool_truth.csv")
    reference = data / "reference.csv"
    groups = data / "pool_lesions.csv"
    with (
        tempfile.TemporaryDirectory() as folder,
        Study.create(folder, data / "pool", CLASSES, reference=reference, groups=groups, cache=cache) as study,
    ):
        for count in range(answers):
            if count % 100 == 0:
                study.retrain()
            question = study.next_question()
            study.answer(question, truth[question.path.name])
        yield study


# Running


def one_run_a_core() -> ProcessPoolExecutor:
    """Start a process for each core, in which torch and NumPy use one thread."""
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"))


def compare_on_all_cores(experiments: Sequence[Experiment], out: Path, level: float | None = None) -> Results:
    """Do what `bal-desktop simulate` does, with the runs side by side."""
    with one_run_a_core() as workers:
        jobs = [workers.submit(run_once, experiment, out) for experiment in experiments]
        runs = [job.result() for job in jobs]
    results = summarise(runs, level)
    write_results(results, out)
    return results


# Measuring


def timed(action: Callable[..., object], *arguments: object, repeats: int = 1) -> float:
    """Return the median of the seconds that a call takes."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        action(*arguments)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def peak_megabytes(kind: str = "VmHWM") -> float:
    """Return the most memory that this process has held, or with "VmRSS" what it holds now. It needs Linux."""
    status = Path("/proc/self/status").read_text()
    _, _, rest = status.partition(f"{kind}:")
    kilobytes = int(rest.split()[0])
    return kilobytes / 1024


# Printing


def mean_and_error(shares: Sequence[float], digits: int = 1) -> str:
    """Write the mean of some shares in percent, with its standard error."""
    mean = statistics.mean(shares)
    error = statistics.stdev(shares) / len(shares) ** 0.5
    return f"{100 * mean:.{digits}f} ± {100 * error:.{digits}f}"


def column_means(rows: Sequence[Sequence[float]], digits: int = 1) -> list[str]:
    """Write the mean and error of each column, from a row of shares for each seed."""
    return [mean_and_error(shares, digits) for shares in zip(*rows, strict=True)]


def print_row(cells: Sequence[object]) -> None:
    """Print one row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(titles: Sequence[object]) -> None:
    """Print the head of a Markdown table."""
    print_row(titles)
    print_row(["---"] * len(titles))


def print_table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> None:
    """Print a whole Markdown table, and an empty line."""
    print_header(header)
    for row in rows:
        print_row(row)
    print(flush=True)


def report(work: str, ours: str, against: str = "", ratio: float | None = None, target: str = "") -> None:
    """Print one row of the speed table."""
    print_row([work, ours, against, "" if ratio is None else f"{ratio:,.2f}", target])
