"""scikit-activeml's strategies with class-weighted logistic regression, on the class token and on our features."""

import tempfile
import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from common import (
    CLASSES,
    arguments,
    column,
    column_means,
    compare_on_all_cores,
    ham_experiment,
    one_run_a_core,
    print_table,
)
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import Badge, DropQuery, RandomSampling, UncertaintySampling
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from bal_desktop import Study
from bal_desktop.core.scanning import Folder, identify_folder
from bal_desktop.evaluation import balanced_accuracy_score
from bal_desktop.progress import silent
from bal_desktop.simulation.curves import format_accuracy

SIZES = (300, 500, 1000)
BATCH = 20
CLASS_TOKEN = slice(-3 * 384, -2 * 384)
"""Where the last block's class token is in a row of cached features."""
STRATEGIES = {
    "random": lambda seed: RandomSampling(random_state=seed),
    "margin": lambda seed: UncertaintySampling("margin_sampling", random_state=seed),
    "entropy": lambda seed: UncertaintySampling("entropy", random_state=seed),
    "BADGE": lambda seed: Badge(random_state=seed),
    "DropQuery": lambda seed: DropQuery(random_state=seed),
}


class Problem(NamedTuple):
    """One kind of features for the pool and the test images, with their true classes."""

    pool_features: np.ndarray
    pool_classes: np.ndarray
    test_features: np.ndarray
    test_classes: np.ndarray
    inverse_penalty: float
    """The regression's C that suits the scale of the features."""


def classes_of(folder: Folder, table: Path) -> np.ndarray:
    """Return the number of each image's true class."""
    truth = column(table)
    return np.array([CLASSES.index(truth[path]) for path in folder.hashes])


def load_problems(data: Path, cache: Path) -> dict[str, Problem]:
    """Return HAM10000 as class tokens, and as the features that our head takes."""
    pool = identify_folder(data / "pool")
    test = identify_folder(data / "test")
    with (
        tempfile.TemporaryDirectory() as scratch,
        Study.create(scratch, data / "pool", CLASSES, reference=data / "reference.csv", cache=cache) as study,
    ):
        study.probabilities(test)  # Extracts the test images' features.
        learner = study.trainer.with_model(study.snapshot(), silent, lambda trained: trained.fit.learner)

    def class_tokens(folder: Folder) -> np.ndarray:
        return learner.features.load(list(folder.hashes.values()))[:, CLASS_TOKEN].float().numpy()

    @torch.inference_mode()
    def head_inputs(folder: Folder) -> np.ndarray:
        return learner.inputs(list(folder.hashes.values()), lambda: None).cpu().numpy()

    ours = Problem(
        pool_features=head_inputs(pool),
        pool_classes=classes_of(pool, data / "pool_truth.csv"),
        test_features=head_inputs(test),
        test_classes=classes_of(test, data / "test_truth.csv"),
        inverse_penalty=5.0,
    )
    pool_tokens = class_tokens(pool)
    scaler = StandardScaler().fit(pool_tokens)
    tokens = ours._replace(
        pool_features=scaler.transform(pool_tokens),
        test_features=scaler.transform(class_tokens(test)),
        inverse_penalty=0.01,
    )
    return {"class token": tokens, "our features": ours}


def run(problem: Problem, strategy: str, seed: int) -> list[float]:
    """Label the pool by one of scikit-activeml's strategies, and return the balanced accuracy at each size."""
    warnings.simplefilter("ignore")
    features = problem.pool_features
    regression = LogisticRegression(C=problem.inverse_penalty, class_weight="balanced", max_iter=300)
    classifier = SklearnClassifier(regression, classes=range(len(CLASSES)), random_state=seed)
    chooser = STRATEGIES[strategy](seed)
    labels = np.full(len(features), np.nan)
    chosen = np.random.default_rng(seed).choice(len(features), BATCH, replace=False)
    scores = []
    for count in range(BATCH, SIZES[-1] + 1, BATCH):
        labels[chosen] = problem.pool_classes[chosen]
        classifier.fit(features, labels)
        if count in SIZES:
            scores.append(balanced_accuracy_score(problem.test_classes, classifier.predict(problem.test_features)))
        if strategy == "random":
            chosen = chooser.query(features, labels, batch_size=BATCH)
        else:
            chosen = chooser.query(features, labels, batch_size=BATCH, clf=classifier, fit_clf=False)
    return scores


def main() -> None:
    """Print our default beside each of scikit-activeml's strategies on each kind of features."""
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    seeds = range(options.seeds)
    problems = load_problems(options.data, options.cache)

    base = ham_experiment(options.data, options.cache, SIZES[-1])
    experiments = [replace(base, learner="head", policy="trust", every=100, seed=seed) for seed in seeds]
    curve = compare_on_all_cores(experiments, options.out / "peers")["curves"][0]
    accuracies = [format_accuracy(curve, size) for size in SIZES]
    rows = [["BAL Desktop", "default", *accuracies]]
    with one_run_a_core() as workers:
        for kind, strategy in product(problems, STRATEGIES):
            jobs = [workers.submit(run, problems[kind], strategy, seed) for seed in seeds]
            scores = [job.result() for job in jobs]
            rows.append([f"scikit-activeml, {kind}", strategy, *column_means(scores)])
    print_table(["", "Strategy", *SIZES], rows)


if __name__ == "__main__":
    main()
