"""scikit-activeml's strategies with class-weighted logistic regression, on the class token and on our features."""

import tempfile
import warnings
from itertools import product

import numpy as np
import torch
from common import CLASSES, arguments, column, compared, mean_and_error, one_run_a_core, print_table
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import Badge, DropQuery, RandomSampling, UncertaintySampling
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import StandardScaler

from bal_desktop import Study
from bal_desktop.core.scanning import identify_folder
from bal_desktop.progress import silent
from bal_desktop.simulation.curves import cell
from bal_desktop.simulation.experiment import Experiment

SIZES, BATCH = (300, 500, 1000), 20
TOKEN = slice(-3 * 384, -2 * 384)
STRATEGIES = {
    "random": lambda seed: RandomSampling(random_state=seed),
    "margin": lambda seed: UncertaintySampling("margin_sampling", random_state=seed),
    "entropy": lambda seed: UncertaintySampling("entropy", random_state=seed),
    "BADGE": lambda seed: Badge(random_state=seed),
    "DropQuery": lambda seed: DropQuery(random_state=seed),
}


def features_of(data, cache):
    """Both kinds for the pool and the test images, each with the regression's C that suits its scale, and the truth."""
    folders = [identify_folder(data / name) for name in ("pool", "test")]
    with (
        tempfile.TemporaryDirectory() as scratch,
        Study.create(scratch, data / "pool", CLASSES, reference=data / "reference.csv", cache=cache) as study,
    ):
        study.probabilities(folders[1])
        learner = study.trainer.with_model(study.snapshot(), silent, lambda trained: trained.learner)
    hashes = [list(folder.hashes.values()) for folder in folders]
    tokens = [learner.features.load(own)[:, TOKEN].float().numpy() for own in hashes]
    scaler = StandardScaler().fit(tokens[0])
    with torch.inference_mode():
        ours = [learner.inputs(own, lambda: None).cpu().numpy() for own in hashes]
    truths = [column(data / f"{name}_truth.csv") for name in ("pool", "test")]
    classes = [
        np.array([CLASSES.index(truth[path]) for path in folder.hashes])
        for truth, folder in zip(truths, folders, strict=True)
    ]
    return {"class token": ([scaler.transform(own) for own in tokens], 0.01), "our features": (ours, 5.0)}, classes


def run(features, strength, classes, strategy, seed):
    warnings.simplefilter("ignore")
    (pool, test), (truth, test_truth) = features, classes
    labels, scores = np.full(len(pool), np.nan), []
    regression = LogisticRegression(C=strength, class_weight="balanced", max_iter=300)
    classifier = SklearnClassifier(regression, classes=range(len(CLASSES)), random_state=seed)
    chosen, chooser = np.random.default_rng(seed).choice(len(pool), BATCH, replace=False), STRATEGIES[strategy](seed)
    for count in range(BATCH, SIZES[-1] + 1, BATCH):
        labels[chosen] = truth[chosen]
        classifier.fit(pool, labels)
        if count in SIZES:
            scores.append(balanced_accuracy_score(test_truth, classifier.predict(test)))
        model = {} if strategy == "random" else {"clf": classifier, "fit_clf": False}
        chosen = chooser.query(pool, labels, batch_size=BATCH, **model)
    return scores


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    data, seeds = options.data, range(options.seeds)
    kinds, classes = features_of(data, options.cache)
    files = data / "pool", data / "pool_truth.csv", SIZES[-1], data / "test", data / "test_truth.csv"
    own = [
        Experiment(*files, learner="head", policy="trust", every=100, cache=options.cache, seed=seed) for seed in seeds
    ]
    curve = compared(own, options.out / "peers")["curves"][0]
    rows = [["BAL Desktop", "default", *(cell(curve, size) for size in SIZES)]]
    with one_run_a_core() as workers:
        for kind, name in product(kinds, STRATEGIES):
            jobs = [workers.submit(run, *kinds[kind], classes, name, seed) for seed in seeds]
            scores = zip(*(job.result() for job in jobs), strict=True)
            rows.append([f"scikit-activeml, {kind}", name, *map(mean_and_error, scores)])
    print_table(["", "Strategy", *SIZES], rows)
