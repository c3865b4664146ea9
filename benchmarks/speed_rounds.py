"""A whole round and the commands on HAM10000, beside scikit-activeml and baal."""

import statistics
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from common import CLASSES, answered_pool, arguments, column, report, timed

from bal_desktop import Study
from bal_desktop.progress import silent

ROUNDS_TIMED = 7
BAAL_EPOCHS = 10
BAAL_PASSES = 20
BAAL_IMAGES_TIMED = 16
TITLE = "A whole round, 1,000 answers"


def our_round_seconds(study: Study, truth: dict[str, str]) -> float:
    """Return the median time of a round. Each follows a new answer, so that none finds its model already fitted."""
    seconds = []
    for _ in range(ROUNDS_TIMED):
        question = study.next_question()
        study.answer(question, truth[question.path.name])
        seconds.append(timed(study.retrain))
    return statistics.median(seconds)


def badge_round(features: np.ndarray, labels: np.ndarray) -> None:
    """Fit a regression and choose a batch with scikit-activeml. An image without a label has NaN."""
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import Badge
    from sklearn.linear_model import LogisticRegression

    regression = LogisticRegression(C=5, class_weight="balanced", max_iter=300)
    classifier = SklearnClassifier(regression, classes=range(len(CLASSES)))
    Badge(random_state=0).query(features, labels, classifier, batch_size=20)


def baal_round_seconds(labelled: int, unlabelled: int) -> float:
    """Scale baal's time up from a few images already in memory, as a whole round takes too long to wait for."""
    import structlog
    from baal.bayesian.dropout import patch_module
    from baal.modelwrapper import ModelWrapper, TrainingArgs
    from torchvision.models import resnet18

    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    on_gpu = torch.cuda.is_available()
    model = resnet18()
    model.fc = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(512, len(CLASSES)))
    model = patch_module(model).to("cuda" if on_gpu else "cpu")
    training = TrainingArgs(
        optimizer=torch.optim.SGD(model.parameters(), 1e-3),
        criterion=torch.nn.CrossEntropyLoss(),
        batch_size=8,
        epoch=1,
        use_cuda=on_gpu,
        workers=0,
        replicate_in_memory=False,
    )
    wrapper = ModelWrapper(model, training)
    images = [(torch.rand(3, 224, 224), 0)] * BAAL_IMAGES_TIMED
    epoch = timed(wrapper.train_on_dataset, images, repeats=3)
    scoring = timed(lambda: wrapper.predict_on_dataset(images, BAAL_PASSES, verbose=False))
    return (epoch * BAAL_EPOCHS * labelled + scoring * unlabelled) / BAAL_IMAGES_TIMED


def report_rounds(study: Study, truth: dict[str, str]) -> None:
    """Time our round, and the peers' on the same labels."""
    ours = our_round_seconds(study, truth)
    snapshot = study.snapshot()
    features = study.trainer.with_model(snapshot, silent, lambda trained: trained.fit.training.inputs.cpu().numpy())
    labels = np.where(snapshot.trains, snapshot.labels.label, np.nan)
    badge = timed(badge_round, features, labels, repeats=5)
    report(TITLE, f"{ours:.2f} s", f"scikit-activeml's BADGE: {badge:.2f} s", ratio=badge / ours, target="2")
    baal = baal_round_seconds(labelled=int(snapshot.trains.sum()), unlabelled=int((~snapshot.trains).sum()))
    report(TITLE, f"{ours:.2f} s", f"baal, ResNet-18: {baal:,.0f} s, extrapolated", ratio=baal / ours, target="50")


def run_command(words: list[str | Path]) -> None:
    """Run `bal-desktop` in a process of its own."""
    subprocess.run([sys.executable, "-m", "bal_desktop", *words], check=True, stdout=subprocess.DEVNULL)


def report_commands(study: Path) -> None:
    """Time the commands that must be quick."""
    commands = {
        "`--help`": ["--help"],
        "`status`": ["status", study],
        "`export --labels`": ["export", study, "--labels", study / "labels.csv"],
    }
    for title, words in commands.items():
        seconds = timed(run_command, words, repeats=3)
        report(title, f"{seconds:.2f} s", target="1 s")


def main() -> None:
    """Print the speed table's rows on rounds and commands."""
    options = arguments(__doc__).parse_args()
    warnings.simplefilter("ignore")
    with answered_pool(options.data, options.cache, 1000) as study:
        report_rounds(study, column(options.data / "pool_truth.csv"))
        report_commands(study.path)


if __name__ == "__main__":
    main()
