"""Each class's share of the pool's cases, from the random checks and from what is already known.

Axes: C classes, with a last one for any other diagnosis.
"""

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints, normalised
from bal_desktop.core import splits
from bal_desktop.core.classes import NoClass
from bal_desktop.core.history import OTHER
from bal_desktop.core.labels import Status
from bal_desktop.core.pool import NONE
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.evaluation import Estimate
from bal_desktop.evaluation.intervals import count_groups, share_of


def class_shares(snapshot: Snapshot, rows: Bools) -> dict[str, Estimate]:
    """Estimate each class's share of the cases, as the readers would label them, from those rows of the history.

    References and imported labels are counted, and the checks stand for all other cases. No share can lie outside
    what the labels so far allow, so those of a finished study are exact. Cases that nobody could diagnose are left out.

    The result has "other" once a reader has answered that. It is empty while there are too few checks.
    """
    pool = snapshot.pool
    history = snapshot.history.take(rows)
    answered = pool.same_lesion(history.images(history.answered, len(pool)))
    given_c = _count_cases(snapshot, pool.present & ~pool.unknown)
    labelled_c = _count_cases(snapshot, pool.unknown & answered)
    unanswered = count_groups(pool.lesion[pool.unknown & ~answered])
    rest = int(labelled_c.sum()) + unanswered
    total = int(given_c.sum()) + rest
    checks = splits.check_answers(pool, history, snapshot.settings)
    if total == 0 or (unanswered and len(checks.images) < splits.MIN_CHECKS):
        return {}

    least_c = (given_c + labelled_c) / total
    if unanswered:
        from_checks_c3 = (given_c[:, None] + rest * _shares_of_checks(snapshot, checks)) / total
        estimates = _within_bounds(from_checks_c3, least_c, unanswered / total, cases=len(checks.images))
    else:
        estimates = [Estimate(share, share, share, total) for share in least_c.tolist()]
    shares = dict(zip(snapshot.settings.classes, estimates, strict=False))
    if least_c[-1] > 0:
        shares[NoClass.OTHER.value] = estimates[-1]
    return shares


def _count_cases(snapshot: Snapshot, images: Bools) -> Ints:
    """Count the lesions of those images by their label."""
    pool = snapshot.pool
    classes = len(snapshot.settings.classes)
    code_n = np.where(snapshot.labels.status == Status.OTHER, classes, snapshot.labels.label)
    code_of_lesion = np.full(len(pool), NONE)
    for donors in (images & (code_n >= 0), images & (pool.reference >= 0)):  # A reference outranks an answer.
        code_of_lesion[pool.lesion[donors]] = code_n[donors]
    return np.bincount(code_of_lesion[code_of_lesion >= 0], minlength=classes + 1)


def _shares_of_checks(snapshot: Snapshot, checks: splits.CheckAnswers) -> Floats:
    """Return each class's share of the checks, and the two ends of its interval."""
    group_n = snapshot.pool.group[checks.images]
    answers = [*range(len(snapshot.settings.classes)), OTHER]
    return np.array([share_of(checks.answer == answer, group_n, checks.weight)[:3] for answer in answers])


def _within_bounds(shares_c3: Floats, least_c: Floats, open_share: float, cases: int) -> list[Estimate]:
    """Fit shares and their intervals to what is certain: each is at least `least_c`, and `open_share` is left."""
    value_c, low_c, high_c = shares_c3.T
    value_c = least_c + open_share * normalised((value_c - least_c).clip(0))
    low_c = np.minimum(np.maximum(low_c, least_c), value_c)
    high_c = np.maximum(np.minimum(high_c, least_c + open_share), value_c)
    return [
        Estimate(value, low, high, cases) for value, low, high in np.column_stack([value_c, low_c, high_c]).tolist()
    ]
