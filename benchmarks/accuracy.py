"""True answers through Study with its defaults, every answer counted, on the test images and on a recrop of them."""

import tempfile
from itertools import product
from pathlib import Path

from common import CLASSES, arguments, column, mean_and_error, one_run_a_core, print_table
from PIL import Image
from sklearn.metrics import balanced_accuracy_score

from bal_desktop import Study

TABLES = {"references and ids": {"reference": "reference.csv", "groups": "pool_lesions.csv"}, "images only": {}}
SIZES = (500, 1000)


def recrop(source: Path, target: Path) -> None:
    """As another camera might have taken them: 5:4 instead of 4:3, closer, off centre, and larger."""
    target.mkdir(parents=True, exist_ok=True)
    for file in source.iterdir():
        with Image.open(file) as image:
            width, height = image.size
            box = 0.06 * width, 0.07 * height, 0.06 * width + 1.125 * height, 0.97 * height
            image.resize((500, 400), Image.Resampling.LANCZOS, box).save(target / file.name, quality=90)


def run(data: Path, cache: Path, tests: list[Path], tables: str, strategy: str, seed: int) -> list[float]:
    truth, test_truth = column(data / "pool_truth.csv"), column(data / "test_truth.csv")
    options = {name: data / file for name, file in TABLES[tables].items()} | {"strategy": strategy, "seed": seed}
    scores = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Study.create(folder, data / "pool", CLASSES, cache=cache, **options) as study,
    ):
        while study.answers < SIZES[-1]:
            if study.answers % study.settings.batch_size == 0:
                study.retrain()
            question = study.next_question()
            study.answer(question, truth[question.path.name])
            for test in tests if study.answers in SIZES else ():
                found = study.probabilities(test)
                predicted = [CLASSES[best] for best in found.probs_nc.argmax(1)]
                scores.append(balanced_accuracy_score([test_truth[image] for image in found.paths], predicted))
    return scores


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    tests = [options.data / "test", options.out / "recropped"]
    recrop(*tests)
    with one_run_a_core() as workers:
        jobs = {
            kind: [
                workers.submit(run, options.data, options.cache, tests, *kind, seed) for seed in range(options.seeds)
            ]
            for kind in product(TABLES, ("default", "random"))
        }
        rows = [
            [*kind, *map(mean_and_error, zip(*(job.result() for job in own), strict=True))]
            for kind, own in jobs.items()
        ]
    print_table(["Given", "Strategy", *(f"{size}{test}" for size in SIZES for test in ("", ", recropped"))], rows)
