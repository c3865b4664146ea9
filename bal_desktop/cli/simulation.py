"""The `simulate` command."""

import argparse
import json
import sys
from itertools import product
from pathlib import Path

from bal_desktop.cli.printing import print_imports
from bal_desktop.cli.terminal import progress_bar
from bal_desktop.errors import InputError
from bal_desktop.registry import LEARNERS, STRATEGIES
from bal_desktop.simulation.comparison import compare
from bal_desktop.simulation.curves import format_table
from bal_desktop.simulation.experiment import Experiment, account_of_tables
from bal_desktop.simulation.experts import EXPERTS
from bal_desktop.study import POLICIES


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that only `simulate` has."""
    add = parser.add_argument
    add("--images", type=Path, required=True, metavar="FOLDER", help="the pool, or its IDX file")
    add("--truth", type=Path, required=True, metavar="CSV", help="the classes of the pool, or their IDX file")
    add("--test-images", type=Path, required=True, metavar="FOLDER", help="the test set, or its IDX file")
    add("--test-truth", type=Path, required=True, metavar="CSV", help="the classes of the test set, or their IDX file")
    add("--answers", type=int, required=True, metavar="N", help="controls and repeats included")
    add("--strategy", nargs="+", action="extend", metavar="NAME", help=f"one or more of: {', '.join(STRATEGIES)}")
    add("--learner", nargs="+", action="extend", metavar="NAME", help=f"one or more of: {', '.join(LEARNERS)}")
    seeds = parser.add_mutually_exclusive_group()
    seeds.add_argument("--seed", nargs="+", action="extend", metavar="N", help="one or more")
    seeds.add_argument("--seeds", type=int, default=1, metavar="COUNT", help="that many, from 0")
    add("--start", type=int, default=0, metavar="N", help="random images of each class that are known beforehand")
    add("--every", type=int, metavar="N", help="answers between two measurements (default: a batch)")
    add("--level", type=float, metavar="ACCURACY", help="count the answers needed to reach it")
    add("--expert", default="perfect", choices=EXPERTS)
    add("--votes", type=Path, metavar="TABLE", help="for --expert votes: readers' answers, a column for each class")
    add("--policy", default="default", choices=POLICIES, help="how answers become labels")
    add("--ignore-breaks", dest="takes_breaks", action="store_false", help="work on when advised to rest")
    add("--out", type=Path, metavar="FOLDER", help="gets the table, JSON and plot; the same call resumes there")
    add("--json", action="store_true", help="print JSON in place of the table")


def simulate(options: argparse.Namespace) -> None:
    """Run every combination of the learners, strategies and seeds, and print the results."""
    experiments = _experiments(options)
    level = options.level
    if level is not None and level > 1:  # It is in percent.
        level /= 100

    print_imports(account_of_tables(experiments[0]), sys.stderr)

    def announce(index: int, experiment: Experiment) -> None:
        if len(experiments) > 1:
            what = f"learner {experiment.learner}, strategy {experiment.strategy}, seed {experiment.seed}"
            print(f"Run {index + 1} of {len(experiments)}: {what}", file=sys.stderr, flush=True)

    with progress_bar() as progress:
        results = compare(experiments, options.out, level=level, progress=progress, on_start=announce)
    if options.json:
        print(json.dumps(results, indent=2))
    else:
        print(format_table(results).rstrip())
    leaked = results["runs"][0]["test_images_in_pool"]
    if leaked:
        print(f"Test images that are also in the pool, which flatters the figures: {leaked:,}.", file=sys.stderr)
    unsure = max(run["unsure"] for run in results["runs"])
    if unsure:
        print(f"Images without votes were answered “can't tell”: up to {unsure:,} in a run.", file=sys.stderr)
    if options.out:
        print(f"The table, the JSON and the plot are in {options.out}", file=sys.stderr)


def _experiments(options: argparse.Namespace) -> list[Experiment]:
    learners = _split_values(options.learner) or ["default"]
    strategies = _split_values(options.strategy) or ["default"]
    return [
        Experiment(
            images=options.images,
            truth=options.truth,
            answers=options.answers,
            test_images=options.test_images,
            test_truth=options.test_truth,
            groups=options.groups,
            reference=options.reference,
            start=options.start,
            strategy=strategy,
            learner=learner,
            backbone=options.backbone,
            device=options.device,
            batch_size=options.batch_size,
            every=options.every,
            expert=options.expert,
            votes=options.votes,
            policy=options.policy,
            takes_breaks=options.takes_breaks,
            seed=seed,
            cache=options.cache,
        )
        for learner, strategy, seed in product(learners, strategies, _seeds(options))
    ]


def _seeds(options: argparse.Namespace) -> list[int]:
    seeds = _split_values(options.seed) if options.seed else [str(seed) for seed in range(options.seeds)]
    if not seeds or not all(seed.isdecimal() for seed in seeds):
        raise InputError("Give at least one seed, each a whole number from 0.")
    return [int(seed) for seed in seeds]


def _split_values(words: list[str] | None) -> list[str]:
    """Return the values of an option, each once. Commas separate them as spaces do."""
    values = " ".join(words or []).replace(",", " ").split()
    return list(dict.fromkeys(values))
