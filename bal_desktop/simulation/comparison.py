"""Several strategies, learners and seeds in one go. What is finished is kept, and not run again."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bal_desktop.atomic import write_whole
from bal_desktop.errors import InputError
from bal_desktop.images import list_files
from bal_desktop.paths import absolute
from bal_desktop.progress import Progress, silent
from bal_desktop.simulation.curves import Run, summarise, table
from bal_desktop.simulation.experiment import Experiment, simulate
from bal_desktop.tables import TableFile

RUNS = "runs"
_DESCRIBED = ("strategy", "learner", "backbone", "batch_size", "expert", "policy", "seed")


def compare(
    experiments: Sequence[Experiment],
    out: Path | None = None,
    level: float | None = None,
    progress: Progress = silent,
    starting: Callable[[int, Experiment], None] = lambda index, experiment: None,
) -> dict[str, Any]:
    """The results as JSON has them. `out` also gets them as a table and a plot, and makes the call resumable."""
    if level is not None and not 0 < level <= 1:
        raise InputError("The level must be a balanced accuracy, such as 0.7 or 70.")
    if out and out.exists() and not (out / RUNS).is_dir() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} already holds other things. Choose a new folder, or that of an earlier simulation.")
    with tempfile.TemporaryDirectory() as scratch:
        folder, runs = absolute(out or scratch), []
        (folder / RUNS).mkdir(parents=True, exist_ok=True)
        for index, experiment in enumerate(experiments):
            starting(index, experiment)
            runs.append(run_once(replace(experiment, cache=experiment.cache or folder / "cache"), folder, progress))
    results = summarise(runs, level)
    if out:
        write_results(results, out)
    return results


def run_once(experiment: Experiment, out: Path, progress: Progress = silent) -> Run:
    unfinished = out / RUNS / f"{experiment.learner}_{experiment.strategy}_{experiment.seed}_{_fingerprint(experiment)}"
    file = unfinished.with_suffix(".json")
    if not file.exists():
        figures = simulate(experiment, progress, unfinished).figures()
        write_whole(file, json.dumps({name: getattr(experiment, name) for name in _DESCRIBED} | figures).encode())
    shutil.rmtree(unfinished, ignore_errors=True)
    return dict(json.loads(file.read_bytes()))


def write_results(results: dict[str, Any], out: Path) -> None:
    from bal_desktop.figures import learning_curves, rendered  # Slow to import.

    write_whole(out / "results.json", json.dumps(results, indent=2).encode())
    write_whole(out / "table.md", table(results).encode())
    if results["curves"]:
        for kind in ("png", "svg"):
            write_whole(out / f"curves.{kind}", rendered(learning_curves(results["curves"], results["level"]), kind))


def _fingerprint(experiment: Experiment) -> str:
    """Changes with every option, table and list of images, so that no stale result is taken for a new one."""
    digest = hashlib.sha256(version("bal-desktop").encode())
    for name, value in vars(replace(experiment, cache=None)).items():
        described = [name, replace(value, path="") if isinstance(value, TableFile) else value]
        if isinstance(value, os.PathLike) and (path := absolute(value)).is_file():
            with path.open("rb") as content:
                described = [
                    name,
                    hashlib.file_digest(content, "sha256").hexdigest(),
                    *described[1:] * isinstance(value, TableFile),
                ]
        elif isinstance(value, os.PathLike):
            described += [path, list_files(path)]
        digest.update(ascii(described).encode())
    return digest.hexdigest()[:12]
