"""Balanced accuracy on the test images after 500 true answers through Study, controls counted."""

import statistics
import tempfile
import time
from pathlib import Path

from common import CLASSES, arguments, column
from sklearn.metrics import balanced_accuracy_score

from bal_desktop import Study


def run(data: Path, cache: Path, strategy: str, seed: int, answers: int) -> tuple[float, float]:
    truth, test_truth = column(data / "pool_truth.csv"), column(data / "test_truth.csv")
    tables = {"reference": data / "reference.csv", "groups": data / "pool_lesions.csv"}
    seconds = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Study.create(
            f"{folder}/study", data / "pool", CLASSES, **tables, strategy=strategy, seed=seed, cache=cache
        ) as study,
    ):
        for count in range(answers):
            if count % study.settings.batch_size == 0:
                start = time.perf_counter()
                study.retrain()
                seconds.append(time.perf_counter() - start)
            question = study.next_question()
            assert question
            study.answer(question, truth[question.path.name])
        study.predict(data / "test", f"{folder}/predictions.csv")
        predicted = column(Path(folder, "predictions.csv"))
    score = balanced_accuracy_score(list(test_truth.values()), [predicted[image] for image in test_truth])
    return 100 * score, statistics.median(seconds)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--answers", type=int, default=500)
    options = parser.parse_args()
    for strategy in ("batchbald", "random"):
        runs = [run(options.data, options.cache, strategy, seed, options.answers) for seed in range(options.seeds)]
        scores, seconds = zip(*runs, strict=True)
        each = " ".join(f"{score:.1f}" for score in scores)
        print(
            f"{strategy}: {statistics.mean(scores):.1f}% ({each}); a round takes {statistics.median(seconds):.2f} s",
            flush=True,
        )
