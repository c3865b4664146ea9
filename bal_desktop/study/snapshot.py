"""What goes to the worker and what comes back. Both are immutable."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from bal_desktop.evaluation import Estimate
from bal_desktop.expert.evidence import Bools, Ints
from bal_desktop.store.batches import Role
from bal_desktop.study.history import OTHER, History
from bal_desktop.study.labels import Labels, Status, derive_labels
from bal_desktop.study.pool import Pool, scrambled
from bal_desktop.study.settings import Settings

MAX_CHECKS = 200
MAX_CHECK_SHARE = 0.2


@dataclass(frozen=True)
class Snapshot:
    settings: Settings
    image_folder: Path
    cache_folder: Path
    pool: Pool
    history: History

    @property
    def answers(self) -> int:
        return int(self.history.answered.sum())

    @cached_property
    def labels(self) -> Labels:
        return derive_labels(self.pool, self.history, len(self.settings.classes))

    @cached_property
    def checks(self) -> Bools:
        return self.history.images(self.history.has_role(Role.CHECK), len(self.pool))

    @cached_property
    def future_checks(self) -> Ints:
        """One image from each of a random sample of groups, in the order they will be asked.

        They are set aside before acquisition can choose, or checks would be drawn from the easy images that it left.
        """
        pool = self.pool
        if pool.measured_on_references:
            return np.empty(0, dtype=np.int64)
        present = pool.shuffled[pool.present[pool.shuffled]]
        one_a_group = present[np.unique(pool.group[present], return_index=True)[1]]
        wanted = min(MAX_CHECKS, int(MAX_CHECK_SHARE * len(one_a_group))) - int(self.checks.sum())
        known = pool.reference >= 0
        known[self.history.image] = True
        untouched = one_a_group[~pool.same_group(known)[one_a_group]]
        # A second draw, as the first favours large groups: the least of many numbers is smaller.
        return untouched[np.argsort(scrambled(pool.draw[untouched]))[: max(0, wanted)]]

    @cached_property
    def held_out(self) -> Bools:
        """The groups of checks, asked or set aside. They never train."""
        checks = self.checks.copy()
        checks[self.future_checks] = True
        return self.pool.same_group(checks)

    @cached_property
    def unasked(self) -> Bools:
        """Images whose lesion has no diagnosis yet, and no question waiting."""
        pool, history = self.pool, self.history
        covered = history.images((history.answer >= 0) | (history.answer == OTHER) | ~history.answered, len(pool))
        covered |= pool.reference >= 0
        return pool.present & ~pool.same_lesion(covered) & ~history.images(history.answered, len(pool))

    @cached_property
    def candidates(self) -> Bools:
        return self.unasked & ~self.held_out

    @cached_property
    def trains(self) -> Bools:
        return np.equal(self.labels.status, Status.SETTLED) & ~self.held_out


class Round(NamedTuple):
    """One point of the plots."""

    answers: int
    trained_on: int
    accuracy: Estimate | None
    unmeasurable: tuple[str, ...]
    on_references: bool
    """Otherwise accuracy is agreement with the expert on checks."""
    label_entropy: float | None
    model_entropy: float
    """Entropies are means, in nats."""

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        accuracy = Estimate(*saved["accuracy"]) if saved["accuracy"] else None
        return cls(**{**saved, "accuracy": accuracy, "unmeasurable": tuple(saved["unmeasurable"])})


class RoundResult(NamedTuple):
    round: Round
    ranking: tuple[int, ...]
    """Images to ask, best first: a batch chosen jointly, then reserves in case the next round is late."""
