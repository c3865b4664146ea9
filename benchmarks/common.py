"""Shared by the benchmarks: where the data is, and the truth to answer from."""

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
from bal_desktop.simulation.curves import summarise
from bal_desktop.simulation.experiment import Experiment

CLASSES = ["mel", "nv", "bcc", "akiec", "bkl", "df", "vasc"]


def arguments(description: str, data: str = "HAM10000") -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help=f"{data}, laid out as docs/measurements.md describes")
    parser.add_argument("--cache", type=Path, default=Path("build/features"), help="keeps features between runs")
    parser.add_argument("--out", type=Path, default=Path("build/results"), help="keeps results, so that a run resumes")
    return parser


def one_run_a_core() -> ProcessPoolExecutor:
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"))


def compared(experiments: Sequence[Experiment], out: Path, level: float | None = None) -> dict:
    """What `bal-desktop simulate` does, on all cores."""
    with one_run_a_core() as workers:
        results = summarise(list(workers.map(run_once, experiments, [out] * len(experiments))), level)
    write_results(results, out)
    return results


def print_table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def mean_and_error(shares: Sequence[float], digits: int = 1) -> str:
    return (
        f"{100 * statistics.mean(shares):.{digits}f} ± {100 * statistics.stdev(shares) / len(shares) ** 0.5:.{digits}f}"
    )


def column(file: Path, name: str = "label") -> dict[str, str]:
    with file.open(newline="", encoding="utf-8-sig") as rows:
        return {row["image"]: row[name] for row in csv.DictReader(rows)}


def timed(action: Callable[..., object], *arguments: object, repeats: int = 1) -> float:
    """The median, in seconds."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        action(*arguments)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def report(work: str, ours: str, against: str = "", ratio: float | None = None, target: str = "") -> None:
    print(f"| {work} | {ours} | {against} | {'' if ratio is None else f'{ratio:,.2f}'} | {target} |", flush=True)


def peak_megabytes(kind: str = "VmHWM") -> float:
    """Of this process, on Linux. With "VmRSS", what it holds now."""
    return int(Path("/proc/self/status").read_text().partition(f"{kind}:")[2].split()[0]) / 1024


@contextmanager
def answered_pool(data: Path, cache: Path, answers: int) -> Iterator[Study]:
    """A study of HAM10000's pool with its defaults and that many true answers."""
    truth = column(data / "pool_truth.csv")
    tables = {"reference": data / "reference.csv", "groups": data / "pool_lesions.csv"}
    with (
        tempfile.TemporaryDirectory() as folder,
        Study.create(folder, data / "pool", CLASSES, cache=cache, **tables) as study,
    ):
        for count in range(answers):
            if count % 100 == 0:
                study.retrain()
            question = study.next_question()
            study.answer(question, truth[question.path.name])
        yield study
