"""Gal's experiments on MNIST: two images a class to start, then answers up to 1,000 labels."""

import gzip
import struct
from dataclasses import replace
from itertools import product
from pathlib import Path

from common import arguments, column_means, compare_on_all_cores, print_table

from bal_desktop.simulation.curves import Results
from bal_desktop.simulation.data import load_dataset
from bal_desktop.simulation.experiment import Experiment

POOL = 55_000
"""The last 5,000 training images are for validation: the network's schedule was chosen on them."""
START_A_CLASS = 2
START = 10 * START_A_CLASS
LEVEL = 0.95
METHODS = [
    ("cnn", "bald"),
    ("cnn", "max-entropy"),
    ("cnn", "variation-ratios"),
    ("cnn", "random"),
    ("cnn-deterministic", "bald"),
    ("cnn-deterministic", "variation-ratios"),
    ("cnn-ensemble", "variation-ratios"),
]


def without_validation(file: Path, folder: Path, *, header_bytes: int, item_bytes: int) -> Path:
    """Unpack the pool's part of an IDX file into a folder, and return the new file."""
    content = gzip.decompress(file.read_bytes())
    # The count of items is the second of the header's four-byte numbers.
    header = content[:4] + struct.pack(">I", POOL) + content[8:header_bytes]
    items = content[header_bytes : header_bytes + POOL * item_bytes]
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / file.stem
    target.write_bytes(header + items)
    return target


def print_errors(results: Results, sizes: list[int]) -> None:
    """Print each method's test error at these counts of labels, which include the start."""
    errors = {}
    for run in results["runs"]:
        error_by_labels = {point["answers"] + START: 1 - point["accuracy"] for point in run["curve"]}
        method = (run["learner"], run["strategy"])
        errors.setdefault(method, []).append([error_by_labels[size] for size in sizes])
    rows = []
    for method, curve in zip(errors, results["curves"], strict=True):
        answers = curve["answers_to_level"]
        labels = "not reached" if answers is None else answers + START
        rows.append([*method, *column_means(errors[method], digits=2), labels])
    print_table(["Learner", "Strategy", *sizes, f"Labels to {LEVEL:.0%}"], rows)


def main() -> None:
    """Compare the papers' methods, and then BALD with BatchBALD in batches of ten."""
    parser = arguments(__doc__, "The four IDX files")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--step", type=int, default=70, choices=(10, 20, 70), help="answers a round; Gal took 10")
    options = parser.parse_args()
    data = options.data
    seeds = range(options.seeds)
    pool = options.out / "mnist-pool"
    base = Experiment(
        images=without_validation(data / "train-images-idx3-ubyte.gz", pool, header_bytes=16, item_bytes=28 * 28),
        truth=without_validation(data / "train-labels-idx1-ubyte.gz", pool, header_bytes=8, item_bytes=1),
        answers=1000 - START,
        test_images=data / "t10k-images-idx3-ubyte.gz",
        test_truth=data / "t10k-labels-idx1-ubyte.gz",
        start=START_A_CLASS,
        policy="trust",
        batch_size=options.step,
        every=140,
        cache=options.cache,
    )
    # These unpack the images, once.
    load_dataset(base.images, base.truth, options.cache)
    load_dataset(base.test_images, base.test_truth, options.cache)

    experiments = [
        replace(base, learner=learner, strategy=strategy, seed=seed)
        for (learner, strategy), seed in product(METHODS, seeds)
    ]
    results = compare_on_all_cores(experiments, options.out / "mnist", LEVEL)
    print_errors(results, [160, 300, 580, 1000])

    base = replace(base, answers=300 - START, learner="cnn", batch_size=10, every=40)
    experiments = [
        replace(base, strategy=strategy, seed=seed) for strategy, seed in product(("bald", "batchbald"), seeds)
    ]
    results = compare_on_all_cores(experiments, options.out / "mnist-batches", LEVEL)
    print_errors(results, [100, 180, 220, 260, 300])


if __name__ == "__main__":
    main()
