"""An expert in figures that can be checked by counting."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Floats, Ints, cumcount, entropy, softmax, tally
from bal_desktop.evaluation import Estimate, proportion
from bal_desktop.expert.annotator import ExpertFit
from bal_desktop.expert.assessment import MAX_ASKS
from bal_desktop.expert.evidence import Evidence


class Confusion(NamedTuple):
    counts: Ints
    """[reference, answer]. An image counts once, by its first answer."""

    def cell(self, reference: int, answer: int) -> Estimate | None:
        return _share(self.counts[reference, answer], self.counts[reference].sum())

    def sensitivity(self, index: int) -> Estimate | None:
        return self.cell(index, index)

    def specificity(self, index: int) -> Estimate | None:
        others = np.delete(self.counts, index, axis=0)
        return _share(others.sum() - others[:, index].sum(), others.sum())


class RepeatCurves(NamedTuple):
    """Means in nats after 1, 2 and 3 answers, over the images that were asked again."""

    images: int
    entropy: Floats
    log_loss: Floats
    """Against the label that the image ended with."""


def confusion(own: Evidence) -> Confusion:
    first = own.take((own.reference >= 0) & own.measures_skill & (cumcount(own.image) == 0))
    return Confusion(tally(first.reference, first.answer, (own.classes, own.classes)).astype(np.int64))


def self_agreement(own: Evidence) -> Estimate | None:
    """How often the second answer on an image was the first."""
    place = cumcount(own.image)
    first = dict(zip(own.image[place == 0].tolist(), own.answer[place == 0].tolist(), strict=True))
    second = own.take(place == 1)
    return _share(np.equal([first[image] for image in second.image.tolist()], second.answer).sum(), len(second.answer))


def cross_entropy(own: Evidence) -> Estimate | None:
    """Kolhe's score: how unexpected the answers were to the model, in nats. Lower is closer."""
    first = own.take(~np.isnan(own.prediction[:, 0]) & (cumcount(own.image) == 0))
    if len(first.answer) < 2:
        return None
    losses = -np.log(first.prediction[np.arange(len(first.answer)), first.answer].clip(1e-4))
    mean, half = float(losses.mean()), 1.96 * float(losses.std(ddof=1)) / len(losses) ** 0.5
    return Estimate(mean, max(0.0, mean - half), mean + half, len(losses))


def repeat_curves(own: Evidence, reading: ExpertFit, repeated: Ints, label: Ints) -> RepeatCurves | None:
    """`label` is the final class of each of the `repeated` images."""
    if not len(repeated):
        return None
    views, place = np.searchsorted(reading.views.image, repeated), cumcount(own.image)
    entropies, losses = [], []
    for asks in range(1, MAX_ASKS + 1):
        gains = tally(reading.view_t, own.answer, (len(reading.prior_vc), own.classes), reading.gain_t * (place < asks))
        posterior = softmax(np.log(reading.prior_vc[views]) + gains[views])
        entropies.append(entropy(posterior).mean())
        losses.append(-np.log(posterior[np.arange(len(views)), label]).mean())
    return RepeatCurves(len(views), np.array(entropies), np.array(losses))


def _share(hits: int, cases: int) -> Estimate | None:
    return proportion(int(hits), int(cases)) if cases else None
