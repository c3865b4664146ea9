"""Figures about one expert that can be checked by counting. `own` is always that expert's evidence alone."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats, Ints, cumcount, entropy, softmax, tally
from bal_desktop.evaluation import Estimate, proportion
from bal_desktop.expert.annotator import PREDICTION_FLOOR, ExpertFit
from bal_desktop.expert.assessment import MAX_ASKS
from bal_desktop.expert.evidence import Evidence

MIN_BATCHES = 3


class Confusion(NamedTuple):
    """An expert's answers on references. A share is None where it has no cases."""

    counts: Ints
    """Reference classes down and answers across, with "other" in a last column. A case counts by its first answer."""

    def cell(self, reference: int, answer: int) -> Estimate | None:
        """Estimate how often the references of one class get that answer."""
        return _share(self.counts[reference, answer], self.counts[reference].sum())

    def sensitivity(self, index: int) -> Estimate | None:
        """Estimate how often the references of a class are answered with it."""
        return self.cell(index, index)

    def specificity(self, index: int) -> Estimate | None:
        """Estimate how often the references of the other classes are not answered with this one."""
        others = np.delete(self.counts, index, axis=0)
        false_positives = others[:, index].sum()
        return _share(others.sum() - false_positives, others.sum())


class RepeatCurves(NamedTuple):
    """What repeats achieved: means in nats after 1, 2 and 3 answers, over the images that were asked again."""

    images: int
    entropy: Floats
    log_loss: Floats
    """The loss against the label that the image ended with."""


def cross_entropy(own: Evidence) -> Estimate | None:
    """Estimate Kolhe's score: how unexpected the first answers were to the model, in nats. Lower is closer.

    The answers of a batch share one model and one state of the expert, so the interval counts batches. The result is
    None until `MIN_BATCHES` have had predictions.
    """
    from scipy.special import stdtrit  # Slow to import, and only a report needs it.

    first = own.take(own.has_prediction & (cumcount(own.image) == 0))
    batches, batch_j = np.unique(first.batch, return_inverse=True)
    if len(batches) < MIN_BATCHES:
        return None
    count = len(first.answer)
    chance_of_answer = first.prediction[np.arange(count), first.answer]
    losses = -np.log(chance_of_answer.clip(PREDICTION_FLOOR))
    mean = float(losses.mean())

    residual_b = np.bincount(batch_j, losses - mean)
    standard_error = np.sqrt(len(batches) * residual_b.var(ddof=1)) / count
    half_width = float(stdtrit(len(batches) - 1, 0.975) * standard_error)
    return Estimate(mean, max(0.0, mean - half_width), mean + half_width, count)


def repeat_curves(own: Evidence, fit: ExpertFit, repeated: Ints, label: Ints) -> RepeatCurves | None:
    """Follow the posterior of the `repeated` images as their answers arrived. Return None if there are none.

    `label` is the final class of each of them.
    """
    if not len(repeated):
        return None
    rows = np.searchsorted(fit.first_answers.image, repeated)
    earlier_answers = cumcount(own.image)
    shape = (len(fit.prior_jc), own.classes)
    entropies = []
    losses = []
    for asks in range(1, MAX_ASKS + 1):
        log_ratio_t = np.where(earlier_answers < asks, fit.log_ratio_t, 0)
        log_likelihood_jc = tally(fit.row_t, own.answer, shape, log_ratio_t)
        posterior = softmax(np.log(fit.prior_jc[rows]) + log_likelihood_jc[rows])
        chance_of_label = posterior[np.arange(len(rows)), label]
        entropies.append(entropy(posterior).mean())
        losses.append(-np.log(chance_of_label).mean())
    return RepeatCurves(len(rows), np.array(entropies), np.array(losses))


def _share(hits: int, cases: int) -> Estimate | None:
    return proportion(int(hits), int(cases)) if cases else None
