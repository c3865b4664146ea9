"""Cohen's kappa and Krippendorff's alpha for unordered categories, with intervals that count groups instead of cases.

Both are 1 minus the observed disagreement over the disagreement that chance would give, and both depend only on a few
sums over the cases. The interval is a Bayesian bootstrap of those sums by group. A plain bootstrap would give readers
who happened to agree on 20 cases the interval 1 to 1, so imagined groups, in agreement and not, join the draws.

Axes: N cases, G groups, C categories, S sums.
"""

from collections.abc import Callable

import numpy as np

from bal_desktop.arrays import Floats, Ints
from bal_desktop.evaluation.accuracy import MIN_CASES
from bal_desktop.evaluation.intervals import Estimate, count_groups

DRAWS = 4000
IMAGINED_GROUPS = 2
"""Half of them agree, as in the interval of Agresti and Coull for a share."""

Coefficient = Callable[[Floats], Floats]
"""Turns sums, along the last axis, into kappa or alpha."""


def cohens_kappa(first_n: Ints, second_n: Ints, group_n: Ints) -> Estimate | None:
    """Estimate kappa from two readers' categories.

    Returns None for fewer than `MIN_CASES` groups, and where only one category was ever given.
    """
    categories, index_2n = np.unique([first_n, second_n], return_inverse=True)
    if len(categories) < 2 or count_groups(group_n) < MIN_CASES:
        return None
    first_nc, second_nc = np.eye(len(categories))[index_2n.reshape(2, -1)]
    sums_ns = _kappa_sums(first_nc, second_nc)
    return _estimate(_kappa, sums_ns, group_n, imagined=_kappa_sums(*_imagined_cases(len(categories))))


def krippendorffs_alpha(votes_nc: Floats, group_n: Ints) -> Estimate | None:
    """Estimate alpha from how many readers gave each case each category. A case with one vote is passed over.

    Returns None where `cohens_kappa` does.
    """
    shared_n = votes_nc.sum(1) >= 2
    votes_nc = votes_nc[shared_n]
    votes_nc = votes_nc[:, votes_nc.any(0)]
    categories = votes_nc.shape[1]
    if categories < 2 or count_groups(group_n[shared_n]) < MIN_CASES:
        return None
    first_nc, second_nc = _imagined_cases(categories)
    imagined = np.column_stack([2 * _differ(first_nc, second_nc), first_nc + second_nc])

    # Each of a case's m votes is paired with the m - 1 others.
    readers_n = votes_nc.sum(1)
    disagreements_n = (readers_n**2 - (votes_nc**2).sum(1)) / (readers_n - 1)
    return _estimate(_alpha, np.column_stack([disagreements_n, votes_nc]), group_n[shared_n], imagined)


def _kappa_sums(first_nc: Floats, second_nc: Floats) -> Floats:
    return np.column_stack([_differ(first_nc, second_nc), first_nc, second_nc])


def _differ(first_nc: Floats, second_nc: Floats) -> Floats:
    return np.asarray(1 - (first_nc * second_nc).sum(1))


def _kappa(sums_s: Floats) -> Floats:
    """Compute kappa from the count of disagreements, then each of the two readers' count of each category."""
    first_c, second_c = np.split(sums_s[..., 1:], 2, axis=-1)
    cases = first_c.sum(-1)
    by_chance = cases - (first_c * second_c).sum(-1) / cases
    return np.asarray(1 - sums_s[..., 0] / by_chance)


def _alpha(sums_s: Floats) -> Floats:
    """Compute alpha from the count of disagreements, then the count of votes for each category."""
    votes_c = sums_s[..., 1:]
    votes = votes_c.sum(-1)
    by_chance = (votes**2 - (votes_c**2).sum(-1)) / (votes - 1)
    return np.asarray(1 - sums_s[..., 0] / by_chance)


def _imagined_cases(categories: int) -> tuple[Floats, Floats]:
    """Return two readers' answers as shares: an agreement on each category, and then a disagreement on each."""
    same_cc = np.eye(categories)
    any_other_cc = (1 - same_cc) / (categories - 1)
    return np.vstack([same_cc, same_cc]), np.vstack([same_cc, any_other_cc])


def _estimate(coefficient: Coefficient, sums_ns: Floats, group_n: Ints, imagined: Floats) -> Estimate:
    groups, owner_n = np.unique(group_n, return_inverse=True)
    sums_gs = np.zeros((len(groups), sums_ns.shape[1]))
    np.add.at(sums_gs, owner_n, sums_ns)
    # Groups with equal sums are drawn as one, which is quick, and makes the result free of their order.
    distinct, counts = np.unique(sums_gs, axis=0, return_counts=True)
    # The imagined cases have two votes each, and are made as large as an average group.
    imagined = imagined * sums_gs[:, 1:].sum(1).mean() / 2
    imagined_counts = np.full(len(imagined), IMAGINED_GROUPS / len(imagined))

    shape = np.concatenate([counts, imagined_counts])
    weights = np.random.default_rng(0).gamma(shape, size=(DRAWS, len(shape)))
    tail = _tail(len(groups))
    low, high = np.quantile(coefficient(weights @ np.vstack([distinct, imagined])), [tail, 1 - tail]).tolist()
    value = float(coefficient(sums_gs.sum(0)))
    return Estimate(value, min(low, value), max(high, value), len(group_n))


def _tail(groups: int) -> float:
    """Return the share of draws to leave out at each end: 2.5%, or less for few groups, as with Student's t."""
    from scipy.special import ndtr, stdtrit  # Slow to import, and only a report needs it.

    return float(ndtr(stdtrit(groups - 1, 0.025)))
