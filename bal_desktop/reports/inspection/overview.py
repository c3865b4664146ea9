"""All that is known of each image, as arrays over the pool. A control's class stays blinded until it is asked for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bal_desktop.arrays import Bools, Floats, Ints, entropy
from bal_desktop.caching import cached_property
from bal_desktop.core import blinding
from bal_desktop.core.decision_rule import DecisionRule
from bal_desktop.core.pool import NONE
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.store.questions import QuestionRecord, Role
from bal_desktop.store.records import Answer


class Embedding(NamedTuple):
    """A map of the pool, on which alike images lie together."""

    place_n2: Floats
    """Each image's place in the unit square."""
    novelty_n: Floats
    """How unlike the rest of the pool each image is, from 0 to about 1."""
    made_from: bytes
    """A hash of the features, which says whether the map still holds."""


class ModelView(NamedTuple):
    """The model's scores over the pool, with NaN for images that have no features. They are not blinded."""

    decision: DecisionRule
    probs_nc: Floats
    predicted_n: Ints
    unfamiliar_n: Bools
    bald_n: Floats
    mean_std_n: Floats
    label_error_n: Floats
    """For a training image, the chance of another class than its label, by a model without its group."""
    unit_nd: NDArray[np.float32]
    """The features, scaled to a length of 1."""
    embedding: Embedding


@dataclass(frozen=True)
class Inspection:
    """A study at one moment, image by image. Get one from `Study.inspect`.

    The properties are blinded, and are all that a page may use. The fields are the records behind them, and are not.
    """

    snapshot: Snapshot
    answers: Sequence[Answer]
    questions: Mapping[int, QuestionRecord]
    notes: Mapping[int, str]
    flagged_questions: frozenset[int]
    exposed: frozenset[int]
    """The references whose classes have been shown."""
    folded_paths: NDArray[np.str_]
    """The paths without their case, to search in."""
    path_rank: Ints
    """Each image's place in the alphabetical order of the paths."""
    experts: Sequence[str]
    """Everybody who has signed in. A page may use this, and `status`."""
    status: Ints
    """Each image's `Status`."""
    model: ModelView | None = None

    @classmethod
    def of(cls, state: State) -> Self:
        """Inspect a study without its model. The slow work is all done here, so that the properties are quick."""
        log = state.log
        snapshot = state.snapshot()
        folded_paths = np.array([path.casefold() for path in snapshot.pool.paths], dtype=np.dtypes.StringDType())
        return cls(
            snapshot=snapshot,
            answers=tuple(log.answers),
            questions=dict(state.questions.by_id),
            notes=dict(log.notes),
            flagged_questions=frozenset(log.flagged),
            exposed=frozenset(log.exposed),
            folded_paths=folded_paths,
            path_rank=np.argsort(np.argsort(folded_paths, kind="stable")),
            experts=tuple(log.experts),
            status=snapshot.labels.status,
        )

    def __len__(self) -> int:
        return len(self.snapshot.pool)

    def with_scores_of(self, earlier: Self | None) -> Self:
        """Return a copy with the model's scores from an earlier inspection, if they still fit the pool."""
        if earlier is None or len(earlier) != len(self):
            return self
        return replace(self, model=earlier.model)

    def unblind(self, images: Iterable[int]) -> Self:
        """Return a copy that shows these images' classes. Log that first, with `Study.review.reveal`."""
        references = blinding.references_behind(self.snapshot.pool, images)
        return replace(self, exposed=self.exposed | references)

    # The images

    @property
    def classes(self) -> Sequence[str]:
        """The names of the classes."""
        return self.snapshot.settings.classes

    @property
    def paths(self) -> Sequence[str]:
        """Each image's path within the pool."""
        return self.snapshot.pool.paths

    @property
    def present(self) -> Bools:
        """Which images still have a file."""
        return self.snapshot.pool.present

    def file_of(self, image: int) -> tuple[Path, str]:
        """Return an image's file, and the hash that identifies it."""
        return self.snapshot.image_folder / self.paths[image], self.snapshot.pool.hashes[image]

    # Blinding

    @cached_property
    def blinded(self) -> Bools:
        """Which images have their class and their scores hidden, as they can still serve as controls."""
        return blinding.blinded_images(self.snapshot.pool, self.exposed)

    @cached_property
    def is_control(self) -> Bools:
        """Which images are references, or have been chosen as controls."""
        return blinding.control_images(self.snapshot)

    @cached_property
    def would_unblind(self) -> Bools:
        """Which images must be logged with `Study.review.reveal` once their tile has been on screen."""
        shows_class = (self.predicted >= 0) | (self.label >= 0)
        return blinding.would_unblind(self.snapshot, shows_class)

    def blind(self, values_n: Floats) -> Floats:
        """Return values over the pool, with NaN for the blinded images."""
        return np.where(self.blinded, np.nan, values_n)

    # Questions and labels

    @cached_property
    def label(self) -> Ints:
        """Each image's class, or -1 where it has none or is blinded."""
        return np.where(self.blinded, NONE, self.snapshot.labels.label)

    @property
    def flagged(self) -> Bools:
        """Which images have a question that is flagged for follow-up."""
        return self.snapshot.pool.mask(self.questions[question].image for question in self.flagged_questions)

    @property
    def batches(self) -> list[int]:
        """The numbers of the batches, in rising order."""
        history = self.snapshot.history
        in_a_batch = ~history.has_role(Role.REVIEW)
        return [int(batch) for batch in np.unique(history.batch[in_a_batch])]

    @cached_property
    def current_batch(self) -> Bools:
        """Which images are in the first batch that has a question waiting."""
        history = self.snapshot.history
        if not history.waiting.any():
            return np.zeros(len(self), dtype=bool)
        first = history.batch[history.waiting].min()
        return history.images(history.batch == first, len(self))

    # The model. Its figures are NaN for a blinded image, and for every image until there are scores.

    @property
    def has_scores(self) -> bool:
        """Whether the model's scores are here."""
        return self.model is not None

    @property
    def decision_rule(self) -> DecisionRule | None:
        """The class mix and the operating point that the scores assume."""
        return self.model.decision if self.model else None

    @cached_property
    def trained_on(self) -> Bools:
        """Which images the model trains on, the blinded ones aside."""
        return self.snapshot.trains & ~self.blinded

    @cached_property
    def probs_nc(self) -> Floats:
        """Each image's class probabilities."""
        if self.model is None:
            return np.full((len(self), len(self.classes)), np.nan)
        return np.where(self.blinded[:, None], np.nan, self.model.probs_nc)

    @cached_property
    def predicted(self) -> Ints:
        """Each image's predicted class, or -1 where it has no probabilities or is unfamiliar."""
        if self.model is None:
            return np.full(len(self), NONE)
        return np.where(self.blinded | self.unfamiliar, NONE, self.model.predicted_n)

    @cached_property
    def unfamiliar(self) -> Bools:
        """Which images are so unlike the pool that the model gives them no class."""
        if self.model is None:
            return np.zeros(len(self), dtype=bool)
        return self.model.unfamiliar_n & ~self.blinded

    @cached_property
    def entropy(self) -> Floats:
        """Each prediction's total uncertainty, in nats."""
        return entropy(self.probs_nc)

    @cached_property
    def bald(self) -> Floats:
        """How much of each prediction's uncertainty more labels would remove, in nats."""
        return self.blind(self.model.bald_n) if self.model else self._unknown()

    @property
    def mean_std(self) -> Floats:
        """The standard deviation between the model's samples, averaged over the classes."""
        return self.blind(self.model.mean_std_n) if self.model else self._unknown()

    @property
    def label_error(self) -> Floats:
        """For a training image, the chance of another class than its label, by a model without its group."""
        return self.blind(self.model.label_error_n) if self.model else self._unknown()

    @property
    def novelty(self) -> Floats:
        """How unlike the rest of the pool each image is, from 0 to about 1."""
        return self.blind(self.model.embedding.novelty_n) if self.model else self._unknown()

    @property
    def places_n2(self) -> Floats:
        """Each image's place on the map, in the unit square. It rests on no label, so a blinded image has one too."""
        if self.model is None:
            return np.full((len(self), 2), np.nan)
        return np.where(self.present[:, None], self.model.embedding.place_n2, np.nan)

    def _unknown(self) -> Floats:
        return np.full(len(self), np.nan)
