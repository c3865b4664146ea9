"""The `simulate` command."""

import argparse
import json
import sys
from dataclasses import fields
from itertools import product
from pathlib import Path

from bal_desktop.cli.terminal import progress_bar
from bal_desktop.errors import InputError
from bal_desktop.expert import POLICIES
from bal_desktop.registry import LEARNERS, STRATEGIES
from bal_desktop.simulation.comparison import compare
from bal_desktop.simulation.curves import table
from bal_desktop.simulation.experiment import Experiment
from bal_desktop.simulation.experts import EXPERTS

_VARIED = ("learner", "strategy", "seed")


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    for prefix, what in (("", "the pool"), ("test-", "the test set")):
        add(f"--{prefix}images", type=Path, required=True, metavar="FOLDER", help=f"{what}, or its IDX file")
        add(
            f"--{prefix}truth",
            type=Path,
            required=True,
            metavar="CSV",
            help=f"the classes of {what}, or their IDX file",
        )
    add("--answers", type=int, required=True, metavar="N", help="controls and repeats included")
    for name, known in (("strategy", STRATEGIES), ("learner", LEARNERS)):
        add(f"--{name}", nargs="+", action="extend", metavar="NAME", help=f"one or more of: {', '.join(known)}")
    seeds = parser.add_mutually_exclusive_group()
    seeds.add_argument("--seed", nargs="+", action="extend", metavar="N", help="one or more")
    seeds.add_argument("--seeds", type=int, default=1, metavar="COUNT", help="that many, from 0")
    add("--start", type=int, default=0, metavar="N", help="random images of each class that are known beforehand")
    add("--every", type=int, metavar="N", help="answers between two measurements (default: a batch)")
    add("--level", type=float, metavar="ACCURACY", help="count the answers needed to reach it")
    add("--expert", default="perfect", choices=EXPERTS)
    add("--policy", default="default", choices=POLICIES, help="how answers become labels")
    add("--ignore-breaks", dest="takes_breaks", action="store_false", help="work on when advised to rest")
    add("--out", type=Path, metavar="FOLDER", help="gets the table, JSON and plot; the same call resumes there")
    add("--json", action="store_true")


def simulate(options: argparse.Namespace) -> None:
    shared = {
        field.name: getattr(options, field.name)
        for field in fields(Experiment)
        if field.name not in (*_VARIED, "plot_rounds")
    }
    seeds = _listed(options.seed, [str(seed) for seed in range(options.seeds)])
    if not (seeds and all(seed.isdecimal() for seed in seeds)):
        raise InputError("Give at least one seed, each a whole number from 0.")
    runs = product(_listed(options.learner, ["default"]), _listed(options.strategy, ["default"]), map(int, seeds))
    experiments = [
        Experiment(**shared, learner=learner, strategy=strategy, seed=seed) for learner, strategy, seed in runs
    ]

    def starting(index: int, run: Experiment) -> None:
        if len(experiments) > 1:
            what = f"learner {run.learner}, strategy {run.strategy}, seed {run.seed}"
            print(f"Run {index + 1} of {len(experiments)}: {what}", file=sys.stderr, flush=True)

    level = options.level / 100 if (options.level or 0) > 1 else options.level
    with progress_bar() as progress:
        results = compare(experiments, options.out, level, progress, starting)
    print(json.dumps(results, indent=2) if options.json else table(results).rstrip())
    if shared := results["runs"][0]["test_images_in_pool"]:
        print(f"Test images that are also in the pool, which flatters the figures: {shared:,}.", file=sys.stderr)
    if options.out:
        print(f"The table, the JSON and the plot are in {options.out}", file=sys.stderr)


def _listed(words: list[str] | None, otherwise: list[str]) -> list[str]:
    return list(dict.fromkeys(",".join(words).replace(",", " ").split())) if words else otherwise
