"""What the answers, the references and the lesion ids add up to."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints, cumcount, normalised
from bal_desktop.core.decisions import Decisions, standing_decisions
from bal_desktop.core.history import OTHER, UNSURE, UNUSABLE, History
from bal_desktop.core.pool import CONFLICT, NONE, Pool, agreed
from bal_desktop.expert import Assessment, Evidence
from bal_desktop.store.questions import Role


class Status(IntEnum):
    """How far an image's label has come."""

    NONE = 0
    SETTLED = 1
    OPEN = 2
    DISPUTED = 3
    OTHER = 4
    UNSURE = 5
    UNUSABLE = 6


class Source(IntEnum):
    """Where a label comes from."""

    EXPERT = 0
    REFERENCE = 1
    SAME_LESION = 2
    IMPORTED = 3


def word(member: Status | Source) -> str:
    """Return the word for a status or a source that the exports use."""
    return member.name.lower().replace("_", "-")


NO_CLASS_STATUS = {UNUSABLE: Status.UNUSABLE, UNSURE: Status.UNSURE, OTHER: Status.OTHER}


@dataclass(frozen=True)
class Labels:
    """The labels, as arrays over the pool's images."""

    label: Ints
    """A class, or NONE."""
    status: Ints
    source: Ints
    confidence: Floats
    """The chance that the label is the true class, or NaN."""
    entropy: Floats
    """The uncertainty about what the rested expert would answer, in nats, or NaN."""
    overturn_probability: Floats
    """The chance that another answer would change the label."""
    target: Floats
    """[N, C]: what the learner trains on. A row sums to less than 1 as far as the label is uncertain."""

    @property
    def mean_entropy(self) -> float | None:
        """The mean over the labels that have an entropy."""
        known = self.entropy[~np.isnan(self.entropy)]
        return float(known.mean()) if len(known) else None


def gather_evidence(pool: Pool, history: History) -> Evidence:
    """Collect the answers that the expert model is fitted to."""
    rows = history.take(history.assessed)
    first_of_group = cumcount(pool.group[rows.image]) == 0
    group_has_reference = pool.same_group(pool.reference >= 0)[rows.image]
    prediction = normalised(rows.prediction.astype(np.float64))
    return Evidence(
        image=rows.image,
        answer=rows.answer,
        expert=rows.expert,
        sitting=rows.sitting,
        batch=rows.batch,
        seconds=rows.seconds,
        reference=pool.reference[rows.image].clip(NONE),
        # Agreeing with a prediction that was seen is no sign of attention.
        prediction=np.where(rows.blind[:, None], prediction, np.nan),
        independent=first_of_group & ~group_has_reference,
        is_check=rows.has_role(Role.CHECK),
        measures_skill=rows.measures_skill,
    )


def derive_labels(pool: Pool, history: History, assessment: Assessment) -> Labels:
    """Work out every image's label.

    A reference on an image's lesion outranks a decision or a correction, and those outrank the answers. Where there
    is none of these, an imported label holds, and failing that the label of the image's lesion.
    """
    count = len(pool)
    labels = Labels(
        label=np.full(count, NONE),
        status=np.full(count, Status.NONE),
        source=np.full(count, Source.EXPERT),
        confidence=np.full(count, np.nan),
        entropy=np.full(count, np.nan),
        overturn_probability=np.zeros(count),
        target=np.zeros((count, history.prediction.shape[1])),
    )
    _apply_answers(labels, history, assessment)
    _dispute_what_repeats_did_not_confirm(labels, history)
    _dispute_between_readers(labels, pool, history, assessment)
    decisions = standing_decisions(pool, history, unusable=labels.status == Status.UNUSABLE)
    _apply_decisions(labels, decisions)
    _set_confidence(labels, pool, history, assessment, decisions)
    _apply_imported(labels, pool)
    _dispute_where_tables_disagree(labels, pool, decided=pool.mask(decisions.image))
    _apply_references(labels, pool)
    _copy_within_lesions(labels, pool)
    _pass_over_whole_cases(labels, pool, history)
    return labels


def _apply_answers(labels: Labels, history: History, assessment: Assessment) -> None:
    for code, status in NO_CLASS_STATUS.items():
        labels.status[history.image[history.answer == code]] = status
    images = assessment.images
    labels.label[images] = assessment.label
    labels.status[images] = Status.OPEN
    labels.status[images[assessment.disputed]] = Status.DISPUTED
    labels.status[images[assessment.settled]] = Status.SETTLED
    labels.entropy[images] = assessment.entropy
    labels.overturn_probability[images] = assessment.overturn_probability
    labels.target[images] = assessment.rested_ic


def _dispute_what_repeats_did_not_confirm(labels: Labels, history: History) -> None:
    """Mark an open label as disputed once its repeat named no class, as there is nothing more to gain from asking."""
    declined_rows = history.has_role(Role.REPEAT) & history.answered & (history.answer < 0)
    declined = history.images(declined_rows, len(labels.label))
    labels.status[declined & (labels.status == Status.OPEN)] = Status.DISPUTED


def _dispute_between_readers(labels: Labels, pool: Pool, history: History, assessment: Assessment) -> None:
    """Mark the cases on which readers differ, in one view or across several. No majority outvotes a reader.

    A slip that the reader's own repeats have put right is no opinion of theirs.
    """
    is_opinion = history.names_diagnosis & ~history.has_role(Role.REVIEW)
    is_opinion[np.flatnonzero(history.assessed)[assessment.overruled_t]] = False
    image_t = history.image[is_opinion]
    expert_t = history.expert[is_opinion]
    answer_t = history.answer[is_opinion]
    lesion_t = pool.lesion[image_t]
    label_t = np.where(labels.label[image_t] >= 0, labels.label[image_t], OTHER)

    readers = _count_readers(len(pool), lesion_t, expert_t)
    in_favour = _count_readers(len(pool), lesion_t[answer_t == label_t], expert_t[answer_t == label_t])
    # The codes are shifted, so that "other" counts as a value too.
    labels_differ = agreed(len(pool), lesion_t, label_t - OTHER) == CONFLICT
    answers_differ = agreed(len(pool), lesion_t, answer_t - OTHER) == CONFLICT
    is_open = pool.same_lesion(labels.status == Status.OPEN)
    disputed = (readers > 1) & (labels_differ | (in_favour < readers) | (answers_differ & is_open))
    labels.status[image_t[disputed[lesion_t]]] = Status.DISPUTED


def _count_readers(count: int, lesion_t: Ints, expert_t: Ints) -> Ints:
    """Count, for each of `count` lesions, the different readers of those rows."""
    lesions = np.unique(expert_t * count + lesion_t) % count
    return np.bincount(lesions, minlength=count)


def _apply_decisions(labels: Labels, decisions: Decisions) -> None:
    has_class = decisions.answer >= 0
    _settle(labels, decisions.image[has_class], decisions.answer[has_class])
    for code, status in NO_CLASS_STATUS.items():
        images = decisions.image[decisions.answer == code]
        labels.label[images] = NONE
        labels.status[images] = status
        labels.target[images] = 0
    labels.entropy[decisions.image] = np.nan
    labels.source[decisions.image[decisions.image != decisions.made_on]] = Source.SAME_LESION
    labels.status[decisions.image[decisions.is_contested]] = Status.DISPUTED


def _set_confidence(labels: Labels, pool: Pool, history: History, assessment: Assessment, decisions: Decisions) -> None:
    images = assessment.images
    label = labels.label[images]
    confidence = assessment.truth_ic[np.arange(len(label)), label]
    # The answers say nothing fair of a correction, which withdraws them, or of a class that none of them gave. Such a
    # label is taken to be as good as its class's usual one.
    was_answered = history.images(history.assessed & (history.answer == labels.label[history.image]), len(pool))
    overturns = decisions.is_correction | ~was_answered[decisions.made_on]
    overturned = np.isin(images, decisions.made_on[overturns]) & (label != assessment.label)
    is_usual = assessment.settled & (label == assessment.label) & (pool.reference[images] == NONE)
    for index in np.unique(label[overturned]):
        usual = confidence[is_usual & (label == index)]
        confidence[overturned & (label == index)] = usual.mean() if len(usual) else np.nan
    labels.confidence[images] = np.where(label >= 0, confidence, np.nan)
    labels.confidence[decisions.image] = labels.confidence[decisions.made_on]


def _apply_imported(labels: Labels, pool: Pool) -> None:
    images = np.flatnonzero((pool.imported >= 0) & (labels.status == Status.NONE))
    _settle(labels, images, pool.imported[images])
    labels.source[images] = Source.IMPORTED


def _dispute_where_tables_disagree(labels: Labels, pool: Pool, decided: Bools) -> None:
    """Take the label from lesions with several classes. Any answer settles imported ones, but references need more."""
    has_diagnosis = (labels.label >= 0) | (labels.status == Status.OTHER)
    between_labels = (pool.imported == CONFLICT) & (labels.status == Status.NONE) & ~pool.same_lesion(has_diagnosis)
    between_references = pool.same_lesion(pool.reference == CONFLICT) & ~pool.same_lesion(decided)
    disputed = between_labels | between_references
    labels.label[disputed] = NONE
    labels.status[disputed] = Status.DISPUTED
    labels.confidence[disputed] = np.nan
    labels.entropy[disputed] = np.nan
    labels.overturn_probability[disputed] = 0
    labels.target[disputed] = 0
    labels.source[between_labels] = Source.IMPORTED
    labels.source[between_references] = Source.REFERENCE


def _apply_references(labels: Labels, pool: Pool) -> None:
    """Label the references, and all other views of their lesions but the unusable ones."""
    is_reference = pool.reference >= 0
    diagnosis = agreed(len(pool), pool.lesion[is_reference], pool.reference[is_reference])[pool.lesion]
    images = np.flatnonzero(is_reference | ((diagnosis >= 0) & (labels.status != Status.UNUSABLE)))
    _settle(labels, images, diagnosis[images])
    labels.source[images] = np.where(is_reference[images], Source.REFERENCE, Source.SAME_LESION)
    labels.confidence[images] = 1.0
    labels.entropy[images] = np.nan


def _settle(labels: Labels, images: Ints, label: Ints) -> None:
    labels.label[images] = label
    labels.status[images] = Status.SETTLED
    labels.overturn_probability[images] = 0
    labels.target[images] = np.eye(labels.target.shape[1])[label]


def _copy_within_lesions(labels: Labels, pool: Pool) -> None:
    """Label the images that were not answered themselves, where their lesion's labels agree."""
    donors = np.flatnonzero((labels.label >= 0) | (labels.status == Status.OTHER))
    # One is added so that "other", which has no class, counts as a value too.
    unanimous = agreed(len(pool), pool.lesion[donors], labels.label[donors] + 1) >= 0
    donor_of_lesion = np.full(len(pool), NONE)
    donor_of_lesion[pool.lesion[donors]] = donors

    takers = (labels.status == Status.NONE) & unanimous[pool.lesion]
    donor = donor_of_lesion[pool.lesion[takers]]
    labels.label[takers] = labels.label[donor]
    labels.status[takers] = labels.status[donor]
    labels.confidence[takers] = labels.confidence[donor]
    labels.target[takers] = labels.target[donor]
    labels.source[takers] = Source.SAME_LESION


def _pass_over_whole_cases(labels: Labels, pool: Pool, history: History) -> None:
    """Let "can't tell" and "unusable" hold for the other views that were on screen with the answer."""
    for code in (UNUSABLE, UNSURE):
        declined = history.images(history.whole_case & (history.answer == code), len(pool))
        declined &= labels.status == NO_CLASS_STATUS[code]
        takers = pool.same_lesion(declined) & (labels.status == Status.NONE)
        labels.status[takers] = NO_CLASS_STATUS[code]
        labels.source[takers] = Source.SAME_LESION
