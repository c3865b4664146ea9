"""The model as it is reported: its decision rule, and how it does on the cases that measure it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bal_desktop.arrays import Floats, Ints
from bal_desktop.caching import cached_property
from bal_desktop.core.decision_rule import DecisionRule, OperatingPoint
from bal_desktop.core.measures import Measures
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.errors import InputError
from bal_desktop.evaluation import MIN_CASES
from bal_desktop.evaluation.diagnostics import Cases, threshold_for
from bal_desktop.learners.familiarity import Familiarity
from bal_desktop.learners.learner import Learner
from bal_desktop.learners.model import CancelCheck, Inputs
from bal_desktop.learners.predictor import FineTuned, Predictor
from bal_desktop.training.class_mix import rule_for_mix
from bal_desktop.training.classifier import Classifier, classify, log_mix
from bal_desktop.training.fitting import Fit
from bal_desktop.training.likeness import likely_views
from bal_desktop.training.measuring import Labelled, Yardstick, find_yardstick, measure
from bal_desktop.training.pool_features import files_of
from bal_desktop.training.validation import CrossValidation, group_folds, measuring_folds


class Results(NamedTuple):
    """How the model does on the images that measure it."""

    images: Ints
    cases: Cases
    decision: DecisionRule
    on_references: bool
    """Otherwise the images are checks, and the figures on `cases` are agreement with the reader."""
    cross_validated: bool
    """Otherwise the images never trained the model."""
    measures: Measures
    """Both accuracy and agreement, under this decision rule."""


class PredictorInputs(NamedTuple):
    """What the predictor's model takes for some images of the pool."""

    images: Ints
    inputs: Inputs
    rows: Tensor
    """Where those images are among the inputs."""


@dataclass(frozen=True)
class Trained:
    """The model of one snapshot. Each part is worked out when it is first asked for."""

    snapshot: Snapshot
    fit: Fit
    check_cancelled: CancelCheck
    fine_tune: Callable[[], FineTuned | None] = lambda: None
    """Returns any backbone to average with the fitted model."""
    fit_familiarity: Callable[[], Familiarity | None] = lambda: None
    """Returns any test for images that are unlike the pool's."""

    @property
    def learner(self) -> Learner:
        """The learner that made the fit."""
        return self.fit.learner

    @cached_property
    def predictor(self) -> Predictor:
        """Return the model that is measured, inspected and exported."""
        return Predictor(self.learner, self.fit.model.reported(), self.fine_tune())

    @cached_property
    def decision(self) -> DecisionRule:
        """Return the decision rule that the settings ask for.

        Raises:
            InputError: The operating point cannot be set.
        """
        settings = self.snapshot.settings
        decision = rule_for_mix(self)
        if not settings.operating_point:
            return decision
        name, sensitivity = settings.operating_point
        return decision._replace(operating_point=self._operating_point(name, sensitivity, decision))

    @cached_property
    def classifier(self) -> Classifier:
        """Return the model with its decision rule and its test for unfamiliar images."""
        return Classifier(self.predictor, self.decision, self.fit_familiarity())

    @cached_property
    def yardstick(self) -> Yardstick:
        """Return the references and the checks that measure the model."""
        return find_yardstick(self.snapshot, self.fit)

    @cached_property
    def measures(self) -> Measures:
        """Measure accuracy and agreement under an equal class mix, as rounds plot them and `results` has by default."""
        return self._measure(DecisionRule.with_equal_mix(self.snapshot.settings.classes))

    @cached_property
    def results(self) -> Results:
        """Measure the model under the settings' decision rule, on images that it neither chose nor trained on.

        The cases are the references if those give an accuracy, and otherwise the checks that were given a class.
        """
        decision = self.decision
        yardstick = self.yardstick
        measures = self._measure(decision)
        on_references = measures.accuracy is not None
        truth_n = self.snapshot.pool.reference.copy()
        truth_n[yardstick.checks.images] = yardstick.checks.answer
        images = yardstick.references if on_references else yardstick.checks.images
        images, probs_nc, predicted_n = self._predict(images[truth_n[images] >= 0], decision)
        return Results(
            images=images,
            cases=Cases(truth_n[images], predicted_n, probs_nc, self.snapshot.pool.group[images]),
            decision=decision,
            on_references=on_references,
            cross_validated=self._cross_validates(images),
            measures=measures,
        )

    @cached_property
    def by_measuring_folds(self) -> CrossValidation:
        """Return the head's cross-validation on the references and the checks."""
        checks = self.yardstick.checks.images
        fold_n = measuring_folds(self.snapshot.pool, checks)
        return self._cross_validation(fold_n, np.concatenate([self.yardstick.references, checks]))

    @cached_property
    def by_group_folds(self) -> CrossValidation:
        """Return the head's cross-validation on all the labels."""
        return self._cross_validation(group_folds(self.snapshot.pool), self.fit.images)

    def inputs_of(self, images: Ints) -> PredictorInputs:
        """Return the predictor's inputs for images that have features.

        A fine-tuned backbone needs their pixels too, so an image whose file can no longer be read is then left out.
        """
        predictor = self.predictor
        if predictor.fine_tuned is None or len(images) == 0:
            return PredictorInputs(images, self.fit.training.inputs, torch.from_numpy(images))
        readable = predictor.extract_features(files_of(self.snapshot, images), lambda *_: self.check_cancelled())
        images = images[readable]
        hashes = [self.snapshot.pool.hashes[image] for image in images]
        if not hashes:
            raise InputError(f"The study's images cannot be read. Check the folder {self.snapshot.image_folder}.")
        return PredictorInputs(images, predictor.inputs(hashes, self.check_cancelled), torch.arange(len(images)))

    def _cross_validation(self, fold_n: Ints, predicted: Ints) -> CrossValidation:
        return CrossValidation(
            training=self.fit.training,
            fold_n=fold_n,
            posterior=self.snapshot.settings.learner_kind.posterior,
            seed=self.fit.seed,
            check_cancelled=self.check_cancelled,
            find_views=partial(likely_views, self.snapshot.pool, self.fit.training, predicted, self.check_cancelled),
        )

    def _measure(self, decision: DecisionRule) -> Measures:
        yardstick = self.yardstick
        references = self._label(yardstick.references, decision)
        checks = self._label(yardstick.checks.images, decision)
        return measure(self.snapshot, yardstick, references=references, checks=checks)

    def _cross_validates(self, images: Ints) -> bool:
        """Return whether these references or checks need the folds, because they are not kept from training."""
        return not self.snapshot.held_out[images].all()

    def _label(self, images: Ints, decision: DecisionRule) -> Labelled:
        """Label references or checks under a rule. The default rule needs no samples, so a round can afford it."""
        if self._cross_validates(images) and decision.balanced and decision.operating_point is None:
            return Labelled(images, self.by_measuring_folds.best_classes(images))
        images, _, label_n = self._predict(images, decision)
        return Labelled(images, label_n)

    def _predict(self, images: Ints, decision: DecisionRule) -> tuple[Ints, Floats, Ints]:
        """Return those references or checks that can be read, with their probabilities and labels under a rule."""
        if len(images) == 0:
            return images, np.empty((0, len(decision.classes))), np.empty(0, dtype=np.int64)
        if self._cross_validates(images):
            return images, *self._cross_validated(images, decision)
        images, inputs, rows = self.inputs_of(images)
        classified = classify(self.predictor, decision, inputs, rows, self.check_cancelled)
        return images, classified.scores.mean_nc.cpu().double().numpy(), classified.label_n

    def _cross_validated(self, images: Ints, decision: DecisionRule) -> tuple[Floats, Ints]:
        folds = self.by_measuring_folds
        mix_c = log_mix(decision, self.fit.model.labelled_mix_c)
        probs_nc = folds.probs_as_reported(images, mix_c)
        if decision.balanced and decision.operating_point is None:
            # The rounds' own classes, so that their plot and these results agree on every case.
            return probs_nc, folds.best_classes(images)
        equal_nc = folds.probs_as_reported(images, torch.zeros_like(mix_c))
        return probs_nc, decision.labels(probs_nc, equal_nc)

    def _operating_point(self, name: str, sensitivity: float, decision: DecisionRule) -> OperatingPoint:
        """Find the threshold at which cross-validated training images of a class reach a sensitivity."""
        snapshot = self.snapshot
        pool = snapshot.pool
        if not snapshot.settings.learner_kind.quick:
            raise InputError(
                "An operating point needs the head alone, which can be cross-validated. Remove it, or change the "
                "learner."
            )
        index = snapshot.settings.classes.index(name)
        positives = self.fit.images[snapshot.labels.label[self.fit.images] == index]
        if pool.measured_on_references:
            # The references that will measure the operating point have no say in it.
            measures = pool.same_group(pool.reference >= 0)
            positives = positives[~measures[positives]]
        groups = len(np.unique(pool.group[positives]))
        if groups < MIN_CASES:
            raise InputError(
                f"The operating point needs {MIN_CASES} labels of {name}, and has {groups}. Label more, or remove it."
            )
        mix_c = log_mix(decision, self.fit.model.labelled_mix_c)
        probs_nc = self.by_group_folds.probs_as_reported(positives, mix_c)
        return OperatingPoint(name, sensitivity, threshold_for(sensitivity, probs_nc[:, index]))
