"""Which images measure the model, and which of them are kept from training."""

from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints
from bal_desktop.core.history import History
from bal_desktop.core.pool import Pool
from bal_desktop.core.settings import Settings
from bal_desktop.evaluation import MIN_CASES
from bal_desktop.store.questions import Role

MIN_CHECKS = 10
"""The fewest checks on which a figure is reported."""
MAX_CHECKS = 200
MAX_CHECK_SHARE = 0.2
HIDDEN_REFERENCES = 25
"""This many cases of each class have no say in the choice of images. Any more are too useful to leave out."""


class CheckAnswers(NamedTuple):
    """The readers' diagnoses of a random sample of the cases that have no class from outside the study."""

    images: Ints
    answer: Ints
    """A class, or OTHER."""
    weight: Floats
    """How many cases each stands for. A group gives one check, so that of a patient with many lesions counts more."""

    def take(self, rows: Bools) -> "CheckAnswers":
        """Return the checks that a mask selects."""
        return CheckAnswers(self.images[rows], self.answer[rows], self.weight[rows])


def cross_validates(pool: Pool, settings: Settings) -> bool:
    """Return whether the references both train and measure. For a slow learner they are a test set."""
    return settings.learner_kind.quick and not (settings.test_references and pool.measured_on_references)


def asked_checks(pool: Pool, history: History) -> Bools:
    """Mark the images that have been put as checks."""
    return history.images(history.has_role(Role.CHECK) & history.kept, len(pool))


def check_sample(pool: Pool, settings: Settings) -> Ints:
    """Return one image from each of a random sample of groups, in the order that they are asked as checks.

    They are set aside before acquisition can choose, or checks would be drawn from the easy images that it left.
    """
    if not settings.checks:
        return np.empty(0, dtype=np.int64)
    count = min(MAX_CHECKS, int(MAX_CHECK_SHARE * len(pool.check_order)))
    return pool.check_order[:count]


def future_checks(pool: Pool, history: History, settings: Settings) -> Ints:
    """Return the images of the sample that are still to be asked, in order."""
    sample = check_sample(pool, settings)
    wanted = max(0, len(sample) - int(asked_checks(pool, history).sum()))
    touched = pool.same_lesion(history.images(history.kept, len(pool)))
    return sample[~touched[sample]][:wanted]


def check_answers(pool: Pool, history: History, settings: Settings) -> CheckAnswers:
    """Return the answer to the first question on each case of the sample, where that was a blind diagnosis.

    Later answers and decisions are passed over, as they are sought most where the model disagrees. A case of the sample
    that was answered before its turn counts once its turn has come: such cases tend to be the hard ones.
    """
    sample = check_sample(pool, settings)
    touched = pool.same_lesion(history.images(history.kept, len(pool)))
    had_their_turn = sample[np.logical_and.accumulate(touched[sample])]
    counted = pool.same_lesion(asked_checks(pool, history) | pool.mask(had_their_turn)) & pool.unknown

    rows = history.take(history.answered & counted[history.image] & ~history.has_role(Role.REVIEW))
    rows = rows.take(np.argsort(rows.first_order))
    _, first_of_lesion = np.unique(pool.lesion[rows.image], return_index=True)
    rows = rows.take(first_of_lesion)
    rows = rows.take(rows.blind & rows.names_diagnosis)

    group_n = pool.group[rows.image]
    images_of_group = np.bincount(pool.group[pool.unknown], minlength=len(pool))[group_n]
    views_of_lesion = np.bincount(pool.lesion[pool.unknown], minlength=len(pool))[pool.lesion[rows.image]]
    checks_of_group = np.bincount(group_n)[group_n]
    return CheckAnswers(rows.image, rows.answer, weight=images_of_group / views_of_lesion / checks_of_group)


def hidden_from_choice(pool: Pool, settings: Settings) -> Bools:
    """Mark the lesions of the references that train the model, but not the one that chooses the images.

    Otherwise images are chosen to correct what each reference wrongly suggests about its neighbours. Cross-validation
    then leaves the reference out and those corrections in, and comes out too low: by ten points for a rare class.
    """
    hidden = np.zeros(len(pool), dtype=bool)
    if not (settings.checks and cross_validates(pool, settings)):
        return hidden
    for index in range(len(settings.classes)):
        own = pool.reference == index
        cases = pool.one_a_group_of(own)
        if len(cases) >= MIN_CASES:
            first = cases[np.argsort(pool.draw[cases])][:HIDDEN_REFERENCES]
            hidden |= own & pool.same_group(pool.mask(first))
    return pool.same_lesion(hidden)


def held_out(pool: Pool, settings: Settings, set_aside: Bools) -> Bools:
    """Mark the groups that never train: references that are a test set, and for a slow learner those `set_aside`."""
    kept_out = np.zeros(len(pool), dtype=bool) if settings.learner_kind.quick else set_aside
    if pool.measured_on_references and not cross_validates(pool, settings):
        return kept_out | pool.same_group(pool.reference >= 0)
    return kept_out
