"""Gal's melanoma experiment: an unbalanced start, a balanced test set drawn afresh for each seed, and AUC."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import arguments, column, column_means, compare_on_all_cores, print_table

from bal_desktop.simulation.experiment import Experiment
from bal_desktop.tables import write_csv

TEST_IMAGES_A_CLASS = 60
KNOWN_AT_START = {"benign": 80, "malignant": 20}
STRATEGIES = ("default", "bald", "random")
SIZES = (0, 40, 80, 120, 200)


def split(data: Path, folder: Path, seed: int) -> None:
    """Fill a folder with one seed's `test/`, `pool/` and `start.csv`. Identical files count once."""
    truth = column(data / "truth.csv")
    name_by_hash = {hashlib.sha256((data / "images" / name).read_bytes()).digest(): name for name in truth}
    shuffled = np.random.default_rng(seed).permutation(sorted(name_by_hash.values()))
    start = []
    for label, known in KNOWN_AT_START.items():
        names = [name for name in shuffled if truth[name] == label]
        test = names[:TEST_IMAGES_A_CLASS]
        pool = names[TEST_IMAGES_A_CLASS:]
        copy_images(test, data / "images", folder / "test")
        copy_images(pool, data / "images", folder / "pool")
        start += [(name, label) for name in pool[:known]]
    write_csv(folder / "start.csv", ["image", "label"], start)


def copy_images(names: list[str], source: Path, target: Path) -> None:
    """Copy the files of these names to a folder, which is made if need be."""
    target.mkdir(parents=True, exist_ok=True)
    for name in names:
        shutil.copyfile(source / name, target / name)


def main() -> None:
    """Run each strategy on each seed's split, and print the AUCs and their paired differences from random order."""
    parser = arguments(__doc__, "The melanoma images")
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    experiments = []
    for seed in range(options.seeds):
        folder = options.out / "melanoma-splits" / str(seed)
        split(options.data, folder, seed)
        base = Experiment(
            images=folder / "pool",
            truth=options.data / "truth.csv",
            answers=SIZES[-1],
            test_images=folder / "test",
            test_truth=options.data / "truth.csv",
            reference=folder / "start.csv",
            policy="trust",
            every=40,
            seed=seed,
            cache=options.cache,
        )
        experiments += [replace(base, strategy=strategy) for strategy in STRATEGIES]
    results = compare_on_all_cores(experiments, options.out / "melanoma")

    areas = {strategy: [] for strategy in STRATEGIES}
    for run in results["runs"]:
        areas[run["strategy"]].append([point["auc"] for point in run["curve"] if point["answers"] in SIZES])
    rows = [[strategy, *column_means(areas[strategy])] for strategy in STRATEGIES]
    for strategy in ("default", "bald"):
        gains = np.subtract(areas[strategy], areas["random"]).tolist()
        rows.append([f"{strategy} less random", *column_means(gains)])
    print_table(["AUC in percent, by answers", *SIZES], rows)


if __name__ == "__main__":
    main()
