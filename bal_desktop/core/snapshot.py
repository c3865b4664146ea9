"""What goes to the worker and what comes back. Both are immutable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from bal_desktop.arrays import Bools, Ints
from bal_desktop.caching import cached_property
from bal_desktop.core.history import OTHER, History
from bal_desktop.core.labels import Labels, Status, derive_labels, gather_evidence
from bal_desktop.core.pool import Pool, scrambled
from bal_desktop.core.settings import Settings
from bal_desktop.evaluation import Estimate
from bal_desktop.expert import POLICIES, Assessment, Evidence
from bal_desktop.expert.advice import Condition, condition
from bal_desktop.expert.annotator import Traits
from bal_desktop.expert.policies import Policy
from bal_desktop.store.questions import Role

SPACING = 30
"""Answers before an image, or another view of its lesion, comes back."""
MAX_CHECKS = 200
MAX_CHECK_SHARE = 0.2


@dataclass(frozen=True)
class Snapshot:
    settings: Settings
    folder: Path
    image_folder: Path
    pool: Pool
    history: History
    expert: int
    sitting: int
    known_traits: Mapping[int, Traits] | None = None
    """Given, the assessment is quick and close. Without, it depends on the log alone."""

    @property
    def answers(self) -> int:
        return int((~self.history.waiting & ~self.history.has_role(Role.REVIEW)).sum())

    @property
    def cache_folder(self) -> Path:
        return self.settings.cache_folder(self.folder)

    @property
    def cross_validates(self) -> bool:
        """Whether the references both train and measure. A learner that is slow to refit keeps them as a test set."""
        settings = self.settings
        return self.pool.measured_on_references and settings.learner_kind.quick and not settings.test_references

    @property
    def policy(self) -> Policy:
        return POLICIES[self.settings.policy]

    @cached_property
    def evidence(self) -> Evidence:
        return gather_evidence(self.pool, self.history)

    @cached_property
    def assessment(self) -> Assessment:
        return self.policy.assess(self.evidence, self.known_traits)

    @cached_property
    def labels(self) -> Labels:
        return derive_labels(self.pool, self.history, self.assessment)

    @cached_property
    def condition(self) -> Condition:
        sittings = self.evidence.sitting[self.evidence.expert == self.expert]
        return condition(self.assessment.fits.get(self.expert), sittings, self.sitting)

    @cached_property
    def checks(self) -> Bools:
        return self.history.images(self.history.has_role(Role.CHECK) & self.history.kept, len(self.pool))

    @cached_property
    def future_checks(self) -> Ints:
        """One image from each of a random sample of groups, in the order they will be asked.

        They are set aside before acquisition can choose, or checks would be drawn from the easy images that it left.
        """
        pool = self.pool
        if pool.measured_on_references or not self.settings.checks:
            return np.empty(0, dtype=np.int64)
        one_a_group = pool.one_a_group
        wanted = min(MAX_CHECKS, int(MAX_CHECK_SHARE * len(one_a_group))) - int(self.checks.sum())
        known = pool.given.copy()
        known[self.history.image[self.history.kept]] = True
        untouched = one_a_group[~pool.same_group(known)[one_a_group]]
        # A second draw, as the first favours large groups: the least of many numbers is smaller.
        return untouched[np.argsort(scrambled(pool.draw[untouched]))[: max(0, wanted)]]

    @cached_property
    def held_out(self) -> Bools:
        """Groups that never train: of checks, asked or set aside, and of references that are a test set."""
        checks = self.checks.copy()
        checks[self.future_checks] = True
        if self.pool.measured_on_references and not self.cross_validates:
            checks |= self.pool.reference >= 0
        return self.pool.same_group(checks)

    @cached_property
    def unasked(self) -> Bools:
        """Images whose lesion has no diagnosis yet, and no question waiting."""
        pool, history = self.pool, self.history
        covered = history.images((history.answer >= 0) | (history.answer == OTHER) | history.waiting, len(pool))
        covered |= pool.given
        return pool.present & ~pool.same_lesion(covered) & ~history.images(history.answered, len(pool))

    @cached_property
    def candidates(self) -> Bools:
        return self.unasked & ~self.held_out & ~self.seen_within(SPACING, discarded_only=True)

    @cached_property
    def in_finished_batch(self) -> Bools:
        """By row of the history. What the expert is shown stops there, or it would move with each control."""
        history = self.history
        open_to_expert = history.waiting & self.pool.present[history.image] & (history.expert == self.expert)
        return ~np.isin(history.batch, history.batch[open_to_expert])

    def in_pool(self, pool: Pool) -> "Snapshot":
        """With images that have been found since, and without assessing the same answers again."""
        grown = replace(self, pool=pool)
        vars(grown).update(evidence=self.evidence, assessment=self.assessment)
        return grown

    def seen_within(self, answers: int, *, discarded_only: bool = False) -> Bools:
        """Images with a question waiting or among the last answers, and the other views of their lesions."""
        history = self.history
        rows = np.arange(len(history.image)) >= (~history.waiting).sum() - answers
        return self.pool.same_lesion(history.images(rows & ~(history.kept & discarded_only), len(self.pool)))

    @cached_property
    def trains(self) -> Bools:
        usable = self.labels.label >= 0 if self.policy.trains_on_open else self.labels.status == Status.SETTLED
        return np.asarray(usable & ~self.held_out)

    @property
    def can_predict(self) -> bool:
        return len(np.unique(self.labels.label[self.trains])) >= 2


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


def curve_of(summaries: Sequence[Mapping[str, Any]]) -> list[Round]:
    """By rising count of answers. A round gives way to a later one with as many answers, or fewer after an undo."""
    kept: list[Mapping[str, Any]] = []
    for saved in summaries:
        while kept and kept[-1]["answers"] >= saved["answers"]:
            kept.pop()
        kept.append(saved)
    return [Round.from_saved(saved) for saved in kept]


class RoundResult(NamedTuple):
    round: Round
    ranking: tuple[int, ...]
    """Images to ask, best first: a batch chosen jointly, then reserves in case the next round is late."""
    predictions: bytes
    """[N, C] of PREDICTION_TYPE, each by a model that has not seen the image's label; NaN where there is none."""
    uncertainty: bytes
    """[N, 2] of PREDICTION_TYPE: entropy and BALD as the strategy saw them."""
