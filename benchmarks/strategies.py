"""Every strategy on HAM10000, with a perfect expert whose answers are all trusted."""

from dataclasses import replace

from common import arguments, compared, print_table

from bal_desktop.registry import STRATEGIES
from bal_desktop.simulation.curves import cell
from bal_desktop.simulation.experiment import Experiment, simulate

SIZES = (100, 300, 500, 1000)

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--learner", default="head", help="`default` for the figures of a GPU")
    options = parser.parse_args()
    data = options.data
    files = data / "pool", data / "pool_truth.csv", SIZES[-1], data / "test", data / "test_truth.csv"
    base = Experiment(*files, learner=options.learner, policy="trust", every=100, cache=options.cache)
    simulate(replace(base, answers=40))  # Fills the cache, once.
    for title, groups, strategies in (
        ("with-ids", data / "pool_lesions.csv", ("default", "random")),
        ("without-ids", None, STRATEGIES),
    ):
        runs = [
            replace(base, groups=groups, strategy=name, seed=seed)
            for name in strategies
            for seed in range(options.seeds)
        ]
        # The level to reach is where random order ends.
        random = compared([run for run in runs if run.strategy == "random"], options.out / title)
        results = compared(runs, options.out / title, random["level"])
        rows = [
            [curve["name"], *(cell(curve, size) for size in SIZES), curve["answers_to_level"] or "not reached"]
            for curve in results["curves"]
        ]
        print_table([title, *SIZES, "Labels to match random's 1,000"], rows)
