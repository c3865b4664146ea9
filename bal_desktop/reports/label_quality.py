"""Which labels are fit to be handed on, and what share of them is expected to be wrong."""

from numbers import Real
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Ints
from bal_desktop.core.labels import Status
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.errors import InputError
from bal_desktop.evaluation import MIN_CASES, proportion


class WrongShare(NamedTuple):
    """The share of the readers' labels that is expected to differ from the true class."""

    expected: float
    at_most: float
    """The upper end of a 95% interval. There is no lower end: a few controls cannot show that a reader never errs."""
    controls: int
    """The count of first answers on references, from which the readers' skills are known."""


class LabelQuality(NamedTuple):
    """The settled labels that an export holds."""

    images: int
    below_cut: int
    """The further images whose label is settled, and whose confidence is lower than was asked for, or unknown."""
    by_readers: int
    """The count of the cases among `images` that the readers labelled."""
    wrong: WrongShare | None
    """None without such cases, or until the readers have answered `MIN_CASES` references each."""

    @property
    def expected_share_wrong(self) -> float | None:
        """The figure that the exports' column of this name holds."""
        return self.wrong.expected if self.wrong else None


def settled_images(snapshot: Snapshot, min_confidence: float | None = None) -> Bools:
    """Mark the images that have a file and a settled label, with at least that confidence."""
    settled = snapshot.pool.present & (snapshot.labels.status == Status.SETTLED)
    return np.asarray(settled & confident_images(snapshot, min_confidence))


def confident_images(snapshot: Snapshot, min_confidence: float | None) -> Bools:
    """Mark the images whose label has at least that confidence, or with None all images.

    Raises `InputError` for a cut that is no share, and for a study in which no reader's label has a confidence.
    """
    confidence = snapshot.labels.confidence
    if min_confidence is None:
        return np.ones(len(confidence), dtype=bool)
    if isinstance(min_confidence, bool) or not isinstance(min_confidence, Real) or not 0 <= float(min_confidence) <= 1:
        raise InputError(f"The least confidence must be a number from 0 to 1, such as 0.8, not {min_confidence}.")
    if not snapshot.evidence.is_reference_control.any():
        raise InputError(
            "The labels cannot be cut at a confidence, as they have none until a reader has answered references. "
            "Add confirmed diagnoses and go on labelling, or export all labels."
        )
    return confidence >= float(min_confidence)


def label_quality(snapshot: Snapshot, min_confidence: float | None = None) -> LabelQuality:
    """Count the settled labels with at least that confidence, and judge those of them that come from the readers."""
    pool = snapshot.pool
    confidence = snapshot.labels.confidence
    kept = settled_images(snapshot, min_confidence)
    answered = pool.same_lesion(snapshot.history.images(snapshot.history.answered, len(pool)))
    by_readers = np.flatnonzero(kept & answered & ~pool.same_lesion(pool.reference >= 0))
    return LabelQuality(
        images=int(kept.sum()),
        below_cut=int((settled_images(snapshot) & ~kept).sum()),
        by_readers=len(np.unique(pool.lesion[by_readers])),
        wrong=_wrong_share(snapshot, by_readers[~np.isnan(confidence[by_readers])]),
    )


def _wrong_share(snapshot: Snapshot, images: Ints) -> WrongShare | None:
    """Average the labels' chances of being wrong, by case.

    They all rest on the same few controls, so the interval is that of a share of a reader's controls.
    """
    evidence = snapshot.evidence
    controls = evidence.take(evidence.is_reference_control)
    if not len(images) or not len(controls.image):
        return None
    # A reference counts once for each reader, however often they were asked it.
    readers, _ = np.unique([controls.expert, snapshot.pool.lesion[controls.image]], axis=1)
    controls_of_reader = np.bincount(readers, minlength=evidence.expert.max() + 1)
    # Each reader counts by their share of the answers.
    usual_controls = float(controls_of_reader[evidence.expert].mean())
    if usual_controls < MIN_CASES:
        return None
    lesion = snapshot.pool.lesion[images]
    expected = 1 - float(np.average(snapshot.labels.confidence[images], weights=1 / np.bincount(lesion)[lesion]))
    return WrongShare(expected, proportion(expected * usual_controls, usual_controls).high, len(readers))
