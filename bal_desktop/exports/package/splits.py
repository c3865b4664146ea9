"""Dealing whole groups to the splits for training, validation and testing."""

from collections import defaultdict

import numpy as np

from bal_desktop.arrays import Bools, Ints
from bal_desktop.core.pool import Pool, scrambled

SHARES = {"train": 0.7, "test": 0.15, "validation": 0.15}
"""Of each class's groups. Where a class has few, the earlier split is served first."""


def split_groups(pool: Pool, label: Ints, images: Bools) -> dict[int, str]:
    """Return the split of each group that has a marked image, by the study's seed.

    A group counts towards its rarest class, so that a rare class reaches every split that it can.
    """
    images_of_class = np.bincount(label[images])
    by_falling_size = np.flatnonzero(images)[np.argsort(-images_of_class[label[images]], kind="stable")]
    # The last entry of each group holds.
    rarest_class = dict(zip(pool.group[by_falling_size].tolist(), label[by_falling_size].tolist(), strict=True))
    # Scrambled once more than the draws that choose the first batch and the checks, and so unrelated to them.
    draw = scrambled(scrambled(pool.draw))

    dealt: dict[int, dict[str, int]] = defaultdict(lambda: dict.fromkeys(SHARES, 0))
    splits = {}
    for group in sorted(rarest_class, key=lambda group: draw[group]):
        so_far = dealt[rarest_class[group]]
        splits[group] = _furthest_behind(so_far)
        so_far[splits[group]] += 1
    return splits


def _furthest_behind(so_far: dict[str, int]) -> str:
    return min(SHARES, key=lambda split: so_far[split] / SHARES[split])
