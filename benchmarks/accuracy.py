"""True answers through a study's own loop, every answer counted, on the test images and on a recrop of them."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from common import CLASSES, arguments, column, column_means, one_run_a_core, print_table
from PIL import Image

from bal_desktop import Study
from bal_desktop.evaluation import balanced_accuracy_score
from bal_desktop.simulation.driver import LoopDriver

WITH_TABLES = "references and ids"
WITHOUT_TABLES = "images only"
STRATEGIES = ("default", "random")
SIZES = (500, 1000)


def recrop(source: Path, target: Path) -> None:
    """Copy images as another camera might have taken them: 5:4 instead of 4:3, closer, off centre, and larger."""
    target.mkdir(parents=True, exist_ok=True)
    for file in source.iterdir():
        with Image.open(file) as image:
            left = 0.06 * image.width
            box = (left, 0.07 * image.height, left + 1.125 * image.height, 0.97 * image.height)
            image.resize((500, 400), Image.Resampling.LANCZOS, box).save(target / file.name, quality=90)


def score(study: Study, folder: Path, truth: dict[str, str]) -> float:
    """Return the balanced accuracy of the study's model on a folder."""
    predictions = study.probabilities(folder)
    true_n = np.array([CLASSES.index(truth[path]) for path in predictions.paths])
    return balanced_accuracy_score(true_n, predictions.label_n)


def run(
    data: Path, cache: Path, test_folders: list[Path], sizes: tuple, *, given: str, strategy: str, seed: int
) -> list[float]:
    """Answer one study, and return its score at each size on each test folder."""
    truth = column(data / "pool_truth.csv")
    test_truth = column(data / "test_truth.csv")
    reference = data / "reference.csv" if given == WITH_TABLES else None
    groups = data / "pool_lesions.csv" if given == WITH_TABLES else None
    scores = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Study.create(
            folder,
            data / "pool",
            CLASSES,
            reference=reference,
            groups=groups,
            strategy=strategy,
            seed=seed,
            cache=cache,
        ) as study,
    ):
        driver = LoopDriver(study)
        for size in sizes:
            while study.answers < size:
                question = driver.next_question()
                study.answer(question, truth[question.path.name])
            scores += [score(study, test_folder, test_truth) for test_folder in test_folders]
    return scores


def main() -> None:
    """Run each strategy with and without the tables, and print the means over the seeds."""
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="only the default strategy at 500 answers, and no recrop")
    options = parser.parse_args()
    sizes = SIZES[:1] if options.quick else SIZES
    strategies = STRATEGIES[:1] if options.quick else STRATEGIES
    test_folders = {"": options.data / "test"}
    if not options.quick:
        test_folders[", recropped"] = options.out / "recropped"
        recrop(*test_folders.values())
    shared = (options.data, options.cache, list(test_folders.values()), sizes)

    rows = []
    with one_run_a_core() as workers:
        jobs = {}
        for given, strategy in product((WITH_TABLES, WITHOUT_TABLES), strategies):
            jobs[given, strategy] = [
                workers.submit(run, *shared, given=given, strategy=strategy, seed=seed) for seed in range(options.seeds)
            ]
        for (given, strategy), seed_jobs in jobs.items():
            scores = [job.result() for job in seed_jobs]
            rows.append([given, strategy, *column_means(scores)])
    print_table(["Given", "Strategy", *(f"{size}{kind}" for size, kind in product(sizes, test_folders))], rows)


if __name__ == "__main__":
    main()
