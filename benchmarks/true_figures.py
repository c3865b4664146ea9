"""The true value of each figure that a study shows about its model and its pool, for `coverage.py`.

Axes: N fresh images, C classes.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from readers import Scored
from sklearn.metrics import roc_auc_score
from splits import Setting, Split

from bal_desktop.core.decision_rule import DecisionRule
from bal_desktop.core.measures import Measures
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.evaluation import balanced_accuracy_score
from bal_desktop.evaluation.diagnostics import RELIABILITY_BINS
from bal_desktop.learners.features import ImageFile
from bal_desktop.progress import silent
from bal_desktop.reports.class_shares import class_shares
from bal_desktop.reports.stopping import outlook_for
from bal_desktop.simulation.experts import SimulatedExpert
from bal_desktop.training.classifier import classify
from bal_desktop.training.forecast import forecast
from bal_desktop.training.results import Results, Trained

FEWEST_FRESH_CASES = 30
"""A figure of one class, or of one range of probabilities, is scored only if its true value rests on this many."""


class TrueFigures:
    """Holds one study's figures against a split's fresh images and the expert's answers to all images."""

    def __init__(self, split: Split, setting: Setting, expert: SimulatedExpert, hashes: dict[str, str]) -> None:
        self._split = split
        self._setting = setting
        self._expert = expert
        self._hashes = hashes
        self._classes = split.collection.classes
        self._true_n = self._codes(split.collection.truth, split.fresh)
        self._answer_n = self._codes(expert.perceived, split.fresh)
        self._per_lesion_n = self._one_per_lesion(split.fresh)
        self._like_references_n = self._per_lesion_n * np.isin(split.fresh, split.like_references(setting, split.fresh))
        per_case_n = self._per_lesion_n if setting.has_ids else 1
        self._like_checks_n = (self._answer_n >= 0) * per_case_n * split.fresh_weight

    def score(self, trained: Trained, *, in_full: bool) -> dict[str, Any]:
        """Score a model's live figures, and `in_full` those of the Results page and its probabilities too."""
        snapshot = trained.snapshot
        decision = trained.decision if in_full else DecisionRule.with_equal_mix(self._classes)
        if self._split.fresh_inputs is None:
            files = [ImageFile(self._split.collection.folder / name, self._hashes[name]) for name in self._split.fresh]
            trained.predictor.extract_features(files, silent)
            self._split.fresh_inputs = trained.predictor.inputs(
                [file.sha256 for file in files], trained.check_cancelled
            )
        probs_nc, label_n = _predict(trained, decision, self._split.fresh_inputs)
        predicted = forecast(snapshot, trained.fit.training, trained.check_cancelled)
        outlook = outlook_for(snapshot, predicted)
        found = {
            "answers": snapshot.answers,
            "balanced_accuracy": balanced_accuracy_score(self._true_n, label_n, self._per_lesion_n),
            "forecast": predicted if outlook.margin else None,
            "verdict": outlook.verdict.name,
            "labels": trained.fit.training.counts_c.tolist(),
            "gaps": trained.measures.gaps,
            "scored": [*self._live(trained.measures, label_n), *self._shares(snapshot)],
        }
        if in_full:
            found["scored"] += self._by_class(trained.results, probs_nc, label_n)
            pool_probs_nc, _ = _predict(trained, decision, trained.fit.training.inputs)
            pool_true_n = self._codes(self._split.collection.truth, snapshot.pool.paths)
            weight_n = self._split.fresh_weight
            found["counts"] = {
                "pool": (pool_probs_nc.sum(0) / np.bincount(pool_true_n)).tolist(),
                "fresh": (weight_n @ probs_nc / np.bincount(self._true_n, weight_n)).tolist(),
            }
        return found

    def _live(self, measures: Measures, label_n: np.ndarray) -> Iterator[Scored]:
        if measures.accuracy:
            left_out = [self._classes.index(gap.name) for gap in measures.gaps]
            named = ~np.isin(self._true_n, left_out)
            true = balanced_accuracy_score(self._true_n[named], label_n[named], self._like_references_n[named])
            yield Scored("accuracy", measures.accuracy, true)
        if measures.agreement:
            true = np.average(label_n == self._answer_n, weights=self._like_checks_n)
            yield Scored("agreement", measures.agreement, true)

    def _shares(self, snapshot: Snapshot) -> Iterator[Scored]:
        """Score each class's share of the pool's cases, as the expert would label those that are no references."""
        pool = snapshot.pool
        code_m = np.where(
            pool.unknown,
            self._codes(self._expert.perceived, pool.paths),
            self._codes(self._split.collection.truth, pool.paths),
        )
        weight_m = (code_m >= 0) * (self._one_per_lesion(pool.paths) if self._setting.has_ids else 1)
        for name, shown in class_shares(snapshot, snapshot.history.answered).items():
            yield Scored("class's share", shown, np.average(code_m == self._classes.index(name), weights=weight_m))

    def _by_class(self, results: Results, probs_nc: np.ndarray, label_n: np.ndarray) -> Iterator[Scored]:
        """Score the Results page. Its figures on references name cases like them, in their mix of classes."""
        cases = results.cases
        if not len(cases.truth):
            return
        against = "" if results.on_references else " against the reader"
        code_n = self._true_n if results.on_references else self._answer_n.clip(0)
        cases_n = self._like_references_n if results.on_references else self._like_checks_n
        cases_c = np.bincount(code_n, cases_n)
        shown_c = np.bincount(cases.truth, minlength=cases.classes)
        weight_n = cases_n * (shown_c / cases_c)[code_n] if results.on_references else cases_n
        for index in range(cases.classes):
            shown = cases.of_class(index)
            own = code_n == index
            if shown.specificity:
                true = np.average(label_n[~own] != index, weights=weight_n[~own])
                yield Scored(f"specificity{against}", shown.specificity, true)
            if shown.auc and cases_c[index] >= FEWEST_FRESH_CASES:
                true = np.average(label_n[own] == index, weights=weight_n[own])
                yield Scored(f"sensitivity{against}", shown.sensitivity, true)
                yield Scored(f"AUC{against}", shown.auc, roc_auc_score(own, probs_nc[:, index], sample_weight=weight_n))

        mix_c = np.array(results.decision.mix)
        mixed_n = cases_n * (mix_c * (shown_c > 0) / cases_c)[code_n]
        for stated, shown in cases.reliability(mix_c):
            rows = _bin_of(probs_nc.max(1)) == _bin_of(stated)
            if cases_n[rows & (mixed_n > 0)].sum() >= FEWEST_FRESH_CASES:
                true = np.average((probs_nc.argmax(1) == code_n)[rows], weights=mixed_n[rows])
                yield Scored(f"reliability{against}", shown, true)

    def _codes(self, names: dict[str, str], images: Sequence[str]) -> np.ndarray:
        """Return each image's class as a number, or -1 where it has none."""
        index_of = {name: index for index, name in enumerate(self._classes)}
        return np.array([index_of.get(names[image], -1) for image in images])

    def _one_per_lesion(self, images: Sequence[str]) -> np.ndarray:
        """Return weights under which each lesion counts once."""
        lesions = [self._split.collection.lesion[image] for image in images]
        views = Counter(lesions)
        return np.array([1 / views[lesion] for lesion in lesions])


def _predict(trained: Trained, decision: DecisionRule, inputs: Any) -> tuple[np.ndarray, np.ndarray]:
    classified = classify(trained.predictor, decision, inputs, torch.arange(len(inputs)), trained.check_cancelled)
    return classified.scores.mean_nc.double().numpy(), classified.label_n


def _bin_of(probability: Any) -> Any:
    return np.minimum(np.floor(probability * RELIABILITY_BINS), RELIABILITY_BINS - 1)
