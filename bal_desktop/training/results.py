"""The model as it is reported: its decision rule, and how it does on the cases that measure it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bal_desktop.arrays import Floats, Ints, normalised
from bal_desktop.caching import cached_property
from bal_desktop.core.decision_rule import DecisionRule, OperatingPoint
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.errors import InputError
from bal_desktop.evaluation import MIN_CASES, Accuracy, balanced_accuracy
from bal_desktop.evaluation.diagnostics import Cases, threshold_for
from bal_desktop.learners.learner import Learner
from bal_desktop.learners.model import CancelCheck, Inputs
from bal_desktop.learners.predictor import FineTuned, Predictor
from bal_desktop.training.fitting import Fit
from bal_desktop.training.pool_features import files_of
from bal_desktop.training.validation import CrossValidation, group_folds, reference_folds

MIX_IMAGES = 5000
MIX_PRIOR_COUNT = 0.5


class Results(NamedTuple):
    """How the model does on the images that measure it."""

    images: Ints
    cases: Cases
    decision: DecisionRule
    on_references: bool
    """Otherwise the images are checks, and the figures are agreement with the expert."""
    cross_validated: bool
    """Otherwise the images never trained the model."""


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
        decision = self._mix_rule()
        if not settings.operating_point:
            return decision
        name, sensitivity = settings.operating_point
        return decision._replace(operating_point=self._operating_point(name, sensitivity, decision))

    @cached_property
    def accuracy(self) -> Accuracy:
        """Measure balanced accuracy under an equal class mix, as rounds plot it and `results` gives it by default."""
        images, predicted_n = self._classified
        truth_n = self.snapshot.labels.label[images]
        group_n = self.snapshot.pool.group[images]
        return balanced_accuracy(truth_n, predicted_n, group_n, len(self.snapshot.settings.classes))

    @cached_property
    def results(self) -> Results:
        """Measure the model under the settings' decision rule, on images that it neither chose nor trained on."""
        snapshot = self.snapshot
        decision = self.decision
        images, probs_nc = self._predict_measured(decision)
        if snapshot.cross_validates and decision == DecisionRule.with_equal_mix(decision.classes):
            # The rounds' own classes, so that their plot and these results agree on every case.
            _, predicted_n = self._classified
        else:
            predicted_n = decision.labels(probs_nc)
        return Results(
            images=images,
            cases=Cases(snapshot.labels.label[images], predicted_n, probs_nc, snapshot.pool.group[images]),
            decision=decision,
            on_references=snapshot.pool.measured_on_references,
            cross_validated=snapshot.cross_validates,
        )

    @cached_property
    def by_reference_folds(self) -> CrossValidation:
        """Return the head's cross-validation on the references."""
        return self._cross_validation(reference_folds(self.snapshot.pool))

    @cached_property
    def by_group_folds(self) -> CrossValidation:
        """Return the head's cross-validation on all the labels."""
        return self._cross_validation(group_folds(self.snapshot.pool))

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

    def _cross_validation(self, fold_n: Ints) -> CrossValidation:
        return CrossValidation(
            training=self.fit.training,
            fold_n=fold_n,
            posterior=self.snapshot.settings.learner_kind.posterior,
            seed=self.fit.seed,
            check_cancelled=self.check_cancelled,
        )

    @cached_property
    def _classified(self) -> tuple[Ints, Ints]:
        """Return the images that measure the model, and their most probable classes under an equal class mix."""
        if self.snapshot.cross_validates:
            images = self._measured_images()
            return images, self.by_reference_folds.best_classes(images)
        decision = DecisionRule.with_equal_mix(self.snapshot.settings.classes)
        images, probs_nc = self._predict_measured(decision)
        return images, decision.labels(probs_nc)

    def _predict_measured(self, decision: DecisionRule) -> tuple[Ints, Floats]:
        """Return the images that measure the model, and their probabilities under a rule's class mix."""
        images = self._measured_images()
        mix_c = log_mix(decision, self.fit.model.labelled_mix_c)
        if self.snapshot.cross_validates:
            return images, self.by_reference_folds.probs_as_reported(images, mix_c)
        images, inputs, rows = self.inputs_of(images)
        samples_nkc = self.predictor.model.samples(inputs, rows, mix_c, self.check_cancelled)
        return images, samples_nkc.mean(1).cpu().double().numpy()

    def _measured_images(self) -> Ints:
        """Return the references if they suffice, and otherwise the checks that were answered blind."""
        snapshot = self.snapshot
        pool = snapshot.pool
        if pool.measured_on_references:
            return np.flatnonzero((pool.reference >= 0) & self.fit.ready)
        history = snapshot.history
        unblinded = history.images(history.answered & ~history.blind, len(pool))
        return np.flatnonzero(snapshot.checks & (snapshot.labels.label >= 0) & ~unblinded & self.fit.ready)

    def _mix_rule(self) -> DecisionRule:
        classes = self.snapshot.settings.classes
        mix = self.snapshot.settings.mix
        if mix == "pool":
            return DecisionRule(classes, "pool", self._estimate_pool_mix().tolist())
        if isinstance(mix, str):
            return DecisionRule.with_equal_mix(classes)
        shares_c = np.array([mix[name] for name in classes])
        return DecisionRule(classes, "own", normalised(shares_c).tolist())

    def _estimate_pool_mix(self) -> Floats:
        """Count the labels where there are some, and elsewhere the most probable class of the model as fitted."""
        model = self.fit.model
        sample = self.fit.training.pool_m[:MIX_IMAGES]
        logits_nc = model.mean_logits(self.fit.training.inputs, sample, self.check_cancelled)
        predicted_n = (logits_nc + model.labelled_mix_c).argmax(1).cpu().numpy()
        label_n = self.snapshot.labels.label[sample.numpy()]
        counts_c = np.bincount(np.where(label_n >= 0, label_n, predicted_n), minlength=logits_nc.shape[1])
        return normalised(counts_c.astype(np.float64) + MIX_PRIOR_COUNT)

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
            # The cases that will measure the operating point have no say in it.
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


def log_mix(decision: DecisionRule, like: Tensor) -> Tensor:
    """Return what to add to a model's logits for a decision rule's class mix, with the type and device of `like`."""
    return torch.tensor(decision.mix).log().to(like)
