"""What goes to a worker and what comes back from a round. Both are immutable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from bal_desktop.arrays import Bools, Halves, Ints
from bal_desktop.caching import cached_property
from bal_desktop.core import splits
from bal_desktop.core.history import History
from bal_desktop.core.labels import Labels, Status, derive_labels, gather_evidence
from bal_desktop.core.measures import Forecast, Measures
from bal_desktop.core.pool import Pool
from bal_desktop.core.settings import Settings
from bal_desktop.evaluation import Estimate
from bal_desktop.expert import POLICIES, Assessment, Evidence
from bal_desktop.expert.advice import Condition, condition
from bal_desktop.expert.annotator import Traits
from bal_desktop.expert.policies import Policy
from bal_desktop.store.questions import Role

SPACING = 30
"""Answers before an image, or another view of its lesion, comes back."""


@dataclass(frozen=True)
class Snapshot:
    """A study at one moment. What follows from it is worked out when first asked for, on whichever thread asks."""

    settings: Settings
    folder: Path
    image_folder: Path
    pool: Pool
    history: History
    expert: int
    """The number of the present reader."""
    sitting: int
    known_traits: Mapping[int, Traits] | None = None
    """With these, the assessment is quick and close. Without, it depends on the log alone."""

    @property
    def answers(self) -> int:
        """The number of questions answered."""
        return int((~self.history.waiting & ~self.history.has_role(Role.REVIEW)).sum())

    @property
    def cache_folder(self) -> Path:
        """The folder that holds the features."""
        return self.settings.cache_folder(self.folder)

    @property
    def policy(self) -> Policy:
        """How answers become labels."""
        return POLICIES[self.settings.policy]

    @cached_property
    def evidence(self) -> Evidence:
        """The answers as the expert model takes them."""
        return gather_evidence(self.pool, self.history)

    @cached_property
    def assessment(self) -> Assessment:
        """The expert model, fitted to the answers. This is the slow part."""
        return self.policy.assess(self.evidence, self.known_traits)

    @cached_property
    def labels(self) -> Labels:
        """Every image's label."""
        return derive_labels(self.pool, self.history, self.assessment)

    @cached_property
    def condition(self) -> Condition:
        """How tired the present reader is."""
        sittings = self.evidence.sitting[self.evidence.expert == self.expert]
        return condition(self.assessment.fits.get(self.expert), sittings, self.sitting)

    @property
    def cross_validates(self) -> bool:
        """Whether the references both train the model and measure it."""
        return splits.cross_validates(self.pool, self.settings)

    @cached_property
    def checks(self) -> Bools:
        """Which images have been put as checks."""
        return splits.asked_checks(self.pool, self.history)

    @cached_property
    def future_checks(self) -> Ints:
        """The images that are set aside as checks, in the order they will be asked."""
        return splits.future_checks(self.pool, self.history, self.settings)

    @cached_property
    def set_aside(self) -> Bools:
        """Which images belong to the group of a check, asked or still to come. Acquisition cannot choose them."""
        return self.pool.same_group(self.checks | self.pool.mask(splits.check_sample(self.pool, self.settings)))

    @cached_property
    def held_out(self) -> Bools:
        """Which images never train."""
        return splits.held_out(self.pool, self.settings, self.set_aside)

    @cached_property
    def trains(self) -> Bools:
        """Which images the model trains on."""
        usable = self.labels.label >= 0 if self.policy.trains_on_open else self.labels.status == Status.SETTLED
        return np.asarray(usable & ~self.held_out)

    @property
    def can_predict(self) -> bool:
        """Whether the model has labels of two classes to train on."""
        return len(np.unique(self.labels.label[self.trains])) >= 2

    @cached_property
    def unasked(self) -> Bools:
        """Which images have no answer that holds for their lesion yet, and no question waiting."""
        pool = self.pool
        history = self.history
        covers_case = history.names_diagnosis | history.waiting | (history.answered & history.whole_case)
        covered = history.images(covers_case, len(pool)) | pool.given
        return pool.present & ~pool.same_lesion(covered) & ~history.images(history.answered, len(pool))

    @cached_property
    def candidates(self) -> Bools:
        """Which images acquisition may choose from."""
        just_discarded = self._lesions_of(self._latest_rows(SPACING) & ~self.history.kept)
        return self.unasked & ~self.set_aside & ~self.held_out & ~just_discarded

    def asked_within(self, answers: int) -> Bools:
        """Mark the lesions that have a question waiting, or among that many latest answers."""
        return self._lesions_of(self._latest_rows(answers))

    def _latest_rows(self, answers: int) -> Bools:
        first = (~self.history.waiting).sum() - answers
        return np.asarray(np.arange(len(self.history.image)) >= first)

    def _lesions_of(self, rows: Bools) -> Bools:
        return self.pool.same_lesion(self.history.images(rows, len(self.pool)))


class Round(NamedTuple):
    """One point of the plots. Entropies are means, in nats."""

    answers: int
    trained_on: int
    measures: Measures
    forecast: Forecast | None
    label_entropy: float | None
    model_entropy: float

    @property
    def accuracy(self) -> Estimate | None:
        """Balanced accuracy against confirmed diagnoses, on cases like the references."""
        return self.measures.accuracy

    @property
    def agreement(self) -> Estimate | None:
        """Agreement with the reader on random checks of the pool."""
        return self.measures.agreement

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        """Make a round from its saved summary."""
        return cls(
            answers=saved["answers"],
            trained_on=saved["trained_on"],
            measures=Measures.from_saved(saved["measures"]) if "measures" in saved else _of_format_1(saved),
            forecast=Forecast(*saved["forecast"]) if saved.get("forecast") else None,
            label_entropy=saved["label_entropy"],
            model_entropy=saved["model_entropy"],
        )


def _of_format_1(saved: Mapping[str, Any]) -> Measures:
    """Keep an accuracy over all classes. Format 1's figure on checks was neither of today's two.

    Its count of classes stays 0, so that no curve joins it with a later figure, which is measured differently.
    """
    is_whole = saved["accuracy"] and saved["on_references"] and not saved["unmeasurable"]
    return Measures(accuracy=Estimate(*saved["accuracy"]) if is_whole else None)


def curve_of(summaries: Sequence[Mapping[str, Any]]) -> list[Round]:
    """Return rounds by rising count of answers. One gives way to a later one with as many, or fewer after an undo."""
    kept: list[Mapping[str, Any]] = []
    for saved in summaries:
        while kept and kept[-1]["answers"] >= saved["answers"]:
            kept.pop()
        kept.append(saved)
    return [Round.from_saved(saved) for saved in kept]


def accuracy_curve(rounds: Sequence[Round]) -> list[tuple[int, Estimate]]:
    """Return the accuracy by count of answers, from the rounds that measured as many classes as the newest."""
    classes = rounds[-1].measures.classes if rounds else 0
    return [(point.answers, point.accuracy) for point in rounds if point.accuracy and point.measures.classes == classes]


def agreement_curve(rounds: Sequence[Round]) -> list[tuple[int, Estimate]]:
    """Return the agreement by count of answers."""
    return [(point.answers, point.agreement) for point in rounds if point.agreement]


class RoundResult(NamedTuple):
    """All that a round hands back to the study."""

    round: Round
    ranking: tuple[int, ...]
    """Images to ask, best first: a batch chosen jointly, then reserves in case the next round is late."""
    predictions: Halves
    """[N, C]: each image's by a model that has not seen its label, or NaN where there is none."""
    uncertainty: Halves
    """[N, 2]: entropy and BALD, under the class mix of the labels."""
