"""A whole round and the commands on HAM10000, beside scikit-activeml and baal."""

import subprocess
import sys
import warnings

import numpy as np
import torch
from common import CLASSES, answered_pool, arguments, column, report, timed

from bal_desktop.progress import silent

BAAL_EPOCHS, BAAL_PASSES, BAAL_TIMED = 10, 20, 16


def badge_round(features, labels):
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import Badge
    from sklearn.linear_model import LogisticRegression

    regression = LogisticRegression(C=5, class_weight="balanced", max_iter=300)
    Badge(random_state=0).query(
        features, labels, SklearnClassifier(regression, classes=range(len(CLASSES))), batch_size=20
    )


def baal_round(labelled, unlabelled):
    """Scaled up from a few images already in memory, as a whole round takes too long to wait for."""
    import structlog
    from baal.bayesian.dropout import patch_module
    from baal.modelwrapper import ModelWrapper, TrainingArgs
    from torchvision.models import resnet18

    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    model, on_gpu = resnet18(), torch.cuda.is_available()
    model.fc = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(512, len(CLASSES)))
    model = patch_module(model).to("cuda" if on_gpu else "cpu")
    training = {"optimizer": torch.optim.SGD(model.parameters(), 1e-3), "criterion": torch.nn.CrossEntropyLoss()}
    wrapper = ModelWrapper(
        model,
        TrainingArgs(**training, batch_size=8, epoch=1, use_cuda=on_gpu, workers=0, replicate_in_memory=False),
    )
    images = [(torch.rand(3, 224, 224), 0)] * BAAL_TIMED
    epoch, scoring = (
        timed(wrapper.train_on_dataset, images, repeats=3),
        timed(lambda: wrapper.predict_on_dataset(images, BAAL_PASSES, verbose=False)),
    )
    return (epoch * BAAL_EPOCHS * labelled + scoring * unlabelled) / BAAL_TIMED


def command(*words):
    subprocess.run([sys.executable, "-m", "bal_desktop", *map(str, words)], check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    warnings.simplefilter("ignore")
    truth, rounds = column(options.data / "pool_truth.csv"), []
    with answered_pool(options.data, options.cache, 1000) as study:
        for _ in range(7):
            question = study.next_question()
            study.answer(question, truth[question.path.name])
            rounds.append(timed(study.retrain))
        snapshot, ours = study.snapshot(), float(np.median(rounds))
        features = study.trainer.with_model(snapshot, silent, lambda trained: trained.fit.training.inputs.cpu().numpy())
        labels = np.where(snapshot.trains, snapshot.labels.label, np.nan)
        title, theirs = "A whole round, 1,000 answers", timed(badge_round, features, labels, repeats=5)
        report(title, f"{ours:.2f} s", f"scikit-activeml's BADGE: {theirs:.2f} s", theirs / ours, "2")
        theirs = baal_round(int(snapshot.trains.sum()), int((~snapshot.trains).sum()))
        report(title, f"{ours:.2f} s", f"baal, ResNet-18: {theirs:,.0f} s, extrapolated", theirs / ours, "50")
        for words in (
            ["--help"],
            ["status", study.path],
            ["export", study.path, "--labels", study.path / "labels.csv"],
        ):
            report(
                f"`{' '.join(word for word in words if isinstance(word, str))}`",
                f"{timed(command, *words, repeats=3):.2f} s",
                target="1 s",
            )
