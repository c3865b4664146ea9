"""Which images are kept from training, so that they can measure the model."""

import numpy as np

from bal_desktop.arrays import Bools, Ints
from bal_desktop.core.history import History
from bal_desktop.core.pool import Pool, scrambled
from bal_desktop.core.settings import Settings
from bal_desktop.store.questions import Role

MAX_CHECKS = 200
MAX_CHECK_SHARE = 0.2


def cross_validates(pool: Pool, settings: Settings) -> bool:
    """Return whether the references both train and measure. For a slow learner they are a test set."""
    return pool.measured_on_references and settings.learner_kind.quick and not settings.test_references


def asked_checks(pool: Pool, history: History) -> Bools:
    """Mark the images that have been put as checks."""
    return history.images(history.has_role(Role.CHECK) & history.kept, len(pool))


def future_checks(pool: Pool, history: History, settings: Settings) -> Ints:
    """Return one image from each of a random sample of groups, in the order they will be asked.

    They are set aside before acquisition can choose, or checks would be drawn from the easy images that it left.
    """
    if pool.measured_on_references or not settings.checks:
        return np.empty(0, dtype=np.int64)
    in_all = min(MAX_CHECKS, int(MAX_CHECK_SHARE * len(pool.one_a_group)))
    wanted = max(0, in_all - int(asked_checks(pool, history).sum()))
    known = pool.given | history.images(history.kept, len(pool))
    untouched = pool.one_a_group[~pool.same_group(known)[pool.one_a_group]]
    # A second draw, as the first favours large groups: the least of many numbers is smaller.
    order = np.argsort(scrambled(pool.draw[untouched]))
    return untouched[order[:wanted]]


def held_out(pool: Pool, settings: Settings, checks: Bools) -> Bools:
    """Mark the groups that never train: those of `checks`, and those of references that are a test set."""
    if pool.measured_on_references and not cross_validates(pool, settings):
        return pool.same_group(checks | (pool.reference >= 0))
    return pool.same_group(checks)
