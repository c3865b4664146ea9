"""Gal's experiments on MNIST: two images a class to start, then answers up to 1,000 labels."""

import gzip
import struct
from dataclasses import replace
from pathlib import Path

from common import arguments, compared, mean_and_error, print_table

from bal_desktop.progress import silent
from bal_desktop.simulation.data import labelled
from bal_desktop.simulation.experiment import Experiment

POOL = 55_000
"""The last 5,000 training images are for validation: the network's schedule was chosen on them."""
START = 20
METHODS = [
    *(("cnn", name) for name in ("bald", "max-entropy", "variation-ratios", "random")),
    *(("cnn-deterministic", name) for name in ("bald", "variation-ratios")),
    ("cnn-ensemble", "variation-ratios"),
]


def without_validation(file: Path, header: int, item: int, folder: Path) -> Path:
    content = gzip.decompress(file.read_bytes())
    folder.mkdir(parents=True, exist_ok=True)
    (folder / file.stem).write_bytes(content[:4] + struct.pack(">I", POOL) + content[8 : header + POOL * item])
    return folder / file.stem


def print_errors(results: dict, sizes: list[int]) -> None:
    errors = {}
    for run in results["runs"]:
        by_labels = {point["answers"] + START: 1 - point["accuracy"] for point in run["curve"]}
        errors.setdefault((run["learner"], run["strategy"]), []).append([by_labels[size] for size in sizes])
    rows = [
        [*method, *(mean_and_error(own, 2) for own in zip(*runs, strict=True)), reached and reached + START]
        for (method, runs), reached in zip(
            errors.items(), (c["answers_to_level"] for c in results["curves"]), strict=True
        )
    ]
    print_table(["Learner", "Strategy", *sizes, "Labels to 95%"], rows)


if __name__ == "__main__":
    parser = arguments(__doc__, "The four IDX files")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--step", type=int, default=70, choices=(10, 20, 70), help="answers a round; Gal took 10")
    options = parser.parse_args()
    data, seeds = options.data, range(options.seeds)
    pool = [
        without_validation(data / f"train-{name}-ubyte.gz", *sizes, options.out / "mnist-pool")
        for name, sizes in (("images-idx3", (16, 784)), ("labels-idx1", (8, 1)))
    ]
    test = data / "t10k-images-idx3-ubyte.gz", data / "t10k-labels-idx1-ubyte.gz"
    for files in (pool, test):
        labelled(*files, None, options.cache, silent)  # Unpacks them, once.
    base = Experiment(
        *pool, 1000 - START, *test, start=2, policy="trust", batch_size=options.step, every=140, cache=options.cache
    )
    runs = [replace(base, learner=learner, strategy=name, seed=seed) for learner, name in METHODS for seed in seeds]
    print_errors(compared(runs, options.out / "mnist", 0.95), [160, 300, 580, 1000])
    base = replace(base, answers=280, learner="cnn", batch_size=10, every=40)
    runs = [replace(base, strategy=name, seed=seed) for name in ("bald", "batchbald") for seed in seeds]
    print_errors(compared(runs, options.out / "mnist-batches", 0.95), [100, 180, 220, 260, 300])
