"""Every strategy on HAM10000, with a perfect expert whose answers are all trusted."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from pathlib import Path

from common import arguments, compare_on_all_cores, ham_experiment, print_table

from bal_desktop.registry import STRATEGIES
from bal_desktop.simulation.curves import format_accuracy
from bal_desktop.simulation.experiment import Experiment, simulate

SIZES = (100, 300, 500, 1000)


def compare_strategies(base: Experiment, strategies: Iterable[str], seeds: range, out: Path) -> None:
    """Run the strategies, of which one must be random order, and print a table with the name of `out`."""
    experiments = [replace(base, strategy=strategy, seed=seed) for strategy, seed in product(strategies, seeds)]
    # The level to reach is where random order ends.
    in_random_order = [experiment for experiment in experiments if experiment.strategy == "random"]
    level = compare_on_all_cores(in_random_order, out)["level"]
    results = compare_on_all_cores(experiments, out, level)
    rows = []
    for curve in results["curves"]:
        accuracies = [format_accuracy(curve, size) for size in SIZES]
        rows.append([curve["name"], *accuracies, curve["answers_to_level"] or "not reached"])
    print_table([out.name, *SIZES, "Labels to match random's 1,000"], rows)


def main() -> None:
    """Compare the default strategy with random order given lesion ids, and then all strategies without."""
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--learner", default="head")
    options = parser.parse_args()
    seeds = range(options.seeds)
    base = ham_experiment(options.data, options.cache, SIZES[-1])
    base = replace(base, learner=options.learner, policy="trust", every=100)
    simulate(replace(base, answers=40))  # Fills the cache, once.
    with_ids = replace(base, groups=options.data / "pool_lesions.csv")
    compare_strategies(with_ids, ("default", "random"), seeds, options.out / "with-ids")
    compare_strategies(base, STRATEGIES, seeds, options.out / "without-ids")


if __name__ == "__main__":
    main()
