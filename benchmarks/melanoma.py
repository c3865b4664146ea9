"""Gal's melanoma experiment: an unbalanced start, a balanced test set drawn afresh for each seed, and AUC."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
from common import arguments, column, compared, mean_and_error, print_table

from bal_desktop.simulation.experiment import Experiment
from bal_desktop.tables import write_csv

TEST_EACH = 60
START = {"benign": 80, "malignant": 20}
SIZES = (0, 40, 80, 120, 200)


def split(data: Path, folder: Path, seed: int) -> None:
    truth = column(data / "truth.csv")
    distinct = {hashlib.sha256((data / "images" / name).read_bytes()).digest(): name for name in truth}
    shuffled, start = np.random.default_rng(seed).permutation(sorted(distinct.values())), []
    for label, known in START.items():
        own = [name for name in shuffled if truth[name] == label]
        start += [(name, label) for name in own[TEST_EACH : TEST_EACH + known]]
        for part, names in (("test", own[:TEST_EACH]), ("pool", own[TEST_EACH:])):
            (folder / part).mkdir(parents=True, exist_ok=True)
            for name in names:
                shutil.copyfile(data / "images" / name, folder / part / name)
    write_csv(folder / "start.csv", ["image", "label"], start)


if __name__ == "__main__":
    parser = arguments(__doc__, "The melanoma images")
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    runs, truth = [], options.data / "truth.csv"
    for seed in range(options.seeds):
        split(options.data, folder := options.out / "melanoma-splits" / str(seed), seed)
        files = folder / "pool", truth, SIZES[-1], folder / "test", truth
        shared = {"reference": folder / "start.csv", "policy": "trust", "every": 40, "cache": options.cache}
        runs += [Experiment(*files, **shared, strategy=name, seed=seed) for name in ("default", "bald", "random")]
    areas = {}
    for run in compared(runs, options.out / "melanoma")["runs"]:
        areas.setdefault(run["strategy"], []).append(
            [point["auc"] for point in run["curve"] if point["answers"] in SIZES]
        )
    rows = [[name, *map(mean_and_error, np.transpose(own))] for name, own in areas.items()]
    for name in ("default", "bald"):
        rows.append([f"{name} less random", *map(mean_and_error, np.subtract(areas[name], areas["random"]).T)])
    print_table(["AUC in percent, by answers", *SIZES], rows)
