"""The model as users get it: probabilities, a label and a verdict on whether an image is familiar.

Axes: N images, K posterior samples, C classes, D features.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from bal_desktop.acquisition import Scores
from bal_desktop.arrays import Floats, Ints
from bal_desktop.core.decision_rule import DecisionRule
from bal_desktop.learners.familiarity import Familiarity
from bal_desktop.learners.features import ImageFile
from bal_desktop.learners.model import CancelCheck, Inputs, softmax
from bal_desktop.learners.predictor import Predictor
from bal_desktop.progress import Progress, Stage


class Classified(NamedTuple):
    """What a model and a decision rule make of some images."""

    scores: Scores
    label_n: Ints
    equal_nc: Floats
    """The probabilities under an equal class mix."""
    features_nd: Tensor


class Classifier(NamedTuple):
    """All that an exported model needs to predict."""

    predictor: Predictor
    decision: DecisionRule
    familiarity: Familiarity | None

    def extract_features(self, files: Sequence[ImageFile], progress: Progress) -> list[bool]:
        """Cache what is needed of each file, and return for each whether that succeeded."""
        extracted = self.predictor.extract_features(files, progress)
        if self.familiarity is None:
            return extracted
        features = self.familiarity.features
        features.extract_missing(files, progress, Stage.PREDICTING)
        return [done and file.sha256 in features.cached for file, done in zip(files, extracted, strict=True)]


def classify(
    predictor: Predictor, decision: DecisionRule, inputs: Inputs, rows: Tensor, check_cancelled: CancelCheck
) -> Classified:
    """Score and label one or more rows of the predictor's inputs, without ever holding all their samples."""
    mix_c = log_mix(decision, predictor.model.labelled_mix_c)
    scores = []
    equal = []
    features = []
    for logits_nkc, features_nd in predictor.model.logits(inputs, rows, check_cancelled):
        scores.append(Scores.of(softmax(logits_nkc + mix_c)))
        equal.append(softmax(logits_nkc).mean(1))
        features.append(features_nd)
    joined = Scores.concat(scores)
    equal_nc = torch.cat(equal).cpu().double().numpy()
    label_n = decision.labels(joined.mean_nc.cpu().double().numpy(), equal_nc)
    return Classified(joined, label_n, equal_nc, torch.cat(features))


def log_mix(decision: DecisionRule, like: Tensor) -> Tensor:
    """Return what to add to a model's logits for a decision rule's class mix, with the type and device of `like`."""
    return torch.tensor(decision.offsets).to(like)
