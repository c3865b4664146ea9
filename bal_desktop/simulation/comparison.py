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

from bal_desktop.atomic import write_whole
from bal_desktop.errors import InputError
from bal_desktop.images import list_files
from bal_desktop.paths import absolute
from bal_desktop.progress import Progress, silent
from bal_desktop.simulation.curves import Results, Run, format_table, summarise
from bal_desktop.simulation.experiment import Experiment, simulate
from bal_desktop.tables import TableFile

RUNS = "runs"
"""The subfolder with a JSON file for each finished run, and a folder for each unfinished one."""
_OPTIONS_IN_RESULTS = ("strategy", "learner", "backbone", "batch_size", "expert", "policy", "seed")


def compare(
    experiments: Sequence[Experiment],
    out: Path | None = None,
    *,
    level: float | None = None,
    progress: Progress = silent,
    on_start: Callable[[int, Experiment], None] | None = None,
) -> Results:
    """Run experiments one after the other, and return their curves and runs.

    Args:
        experiments: What to run.
        out: A folder that gets the results as JSON, a table and a plot. The same call resumes there.
        level: The balanced accuracy to count answers up to.
        progress: Hears how far a run has come.
        on_start: Is called with each experiment's index and the experiment, before it runs.
    """
    if level is not None and not 0 < level <= 1:
        raise InputError("The level must be a balanced accuracy, such as 0.7 or 70.")
    if out and _holds_other_things(out):
        raise InputError(f"{out} already holds other things. Choose a new folder, or that of an earlier simulation.")
    runs = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = absolute(out or scratch)
        (folder / RUNS).mkdir(parents=True, exist_ok=True)
        for index, experiment in enumerate(experiments):
            if on_start:
                on_start(index, experiment)
            with_cache = replace(experiment, cache=experiment.cache or folder / "cache")
            runs.append(run_once(with_cache, folder, progress))
    results = summarise(runs, level)
    if out:
        write_results(results, out)
    return results


def run_once(experiment: Experiment, out: Path, progress: Progress = silent) -> Run:
    """Return an experiment's results, running only as much of it as `out` does not hold yet."""
    name = f"{experiment.learner}_{experiment.strategy}_{experiment.seed}_{_fingerprint(experiment)}"
    unfinished = out / RUNS / name
    file = out / RUNS / f"{name}.json"
    if not file.exists():
        outcome = simulate(experiment, progress, unfinished)
        options = {option: getattr(experiment, option) for option in _OPTIONS_IN_RESULTS}
        write_whole(file, json.dumps(options | outcome.to_json()).encode())
    shutil.rmtree(unfinished, ignore_errors=True)
    return dict(json.loads(file.read_bytes()))


def write_results(results: Results, out: Path) -> None:
    """Write the results to a folder as JSON, as a table and, if there are curves, as a plot."""
    from bal_desktop.figures import learning_curves, rendered  # Loads matplotlib.

    write_whole(out / "results.json", json.dumps(results, indent=2).encode())
    write_whole(out / "table.md", format_table(results).encode())
    if results["curves"]:
        for kind in ("png", "svg"):
            figure = learning_curves(results["curves"], results["level"])
            write_whole(out / f"curves.{kind}", rendered(figure, kind))


def _holds_other_things(out: Path) -> bool:
    if not out.exists() or (out / RUNS).is_dir():
        return False
    return out.is_file() or any(out.iterdir())


def _fingerprint(experiment: Experiment) -> str:
    """Hash every option, table and list of images, so that no stale result is taken for a new one."""
    digest = hashlib.sha256(version("bal-desktop").encode())
    for name, value in vars(experiment).items():
        if name != "cache":
            digest.update(ascii([name, *_identity_of(value)]).encode())
    return digest.hexdigest()[:12]


def _identity_of(option: object) -> list[object]:
    """Return what tells one value of an option from another. For a file, that is its content and not its place."""
    if not isinstance(option, os.PathLike):
        return [option]
    identity: list[object] = []
    path = absolute(option)
    if path.is_file():
        with path.open("rb") as content:
            identity.append(hashlib.file_digest(content, "sha256").hexdigest())
    else:
        identity += [path, list_files(path)]
    if isinstance(option, TableFile):
        identity.append(replace(option, path=""))
    return identity
