"""All that is known of each image, as arrays. A control's class stays veiled until it is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bal_desktop.arrays import Bools, Floats, Ints
from bal_desktop.caching import cached_property
from bal_desktop.core.decision_rule import DecisionRule
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.progress import Progress, silent
from bal_desktop.store.log import Answer
from bal_desktop.store.questions import QuestionRecord, Role

if TYPE_CHECKING:
    from bal_desktop.training.trainer import Trainer


class Embedding(NamedTuple):
    place_n2: Floats
    novelty_n: Floats
    """How unlike the rest of the pool each image is, from 0 to about 1."""
    made_from: bytes


class ModelView(NamedTuple):
    """Over the pool, with NaN for images that were not read."""

    decision: DecisionRule
    probs_nc: Floats
    bald_n: Floats
    mean_std_n: Floats
    label_doubt_n: Floats
    """For a training image, the chance of another class, by a model without its group."""
    unit_nd: NDArray[np.float32]
    embedding: Embedding


@dataclass(frozen=True)
class Inspection:
    snapshot: Snapshot
    answers: Sequence[Answer]
    questions: Mapping[int, QuestionRecord]
    notes: Mapping[int, str]
    flagged: frozenset[int]
    """Questions."""
    experts: Sequence[str]
    exposed: frozenset[int]
    model: ModelView | None = None

    @classmethod
    def of(cls, state: State) -> Self:
        log = state.log
        records = tuple(log.answers), dict(state.questions.by_id), dict(log.notes), frozenset(log.flagged)
        return cls(state.snapshot(), *records, tuple(log.experts), frozenset(log.exposed))

    def with_model(self, trainer: "Trainer", progress: Progress = silent, earlier: ModelView | None = None) -> Self:
        """`earlier` lends its map, if the features are still the same."""
        from bal_desktop.reports.inspection.model_view import view_pool  # Loads torch.

        return replace(
            self, model=trainer.with_model(self.snapshot, progress, lambda trained: view_pool(trained, earlier))
        )

    def unblind(self, images: Sequence[int]) -> Self:
        pool, shown = self.snapshot.pool, np.zeros(len(self.snapshot.pool), dtype=bool)
        shown[list(images)] = True
        return replace(
            self, exposed=self.exposed | set(np.flatnonzero(pool.same_lesion(shown) & (pool.reference >= 0)).tolist())
        )

    def file_of(self, image: int) -> tuple[Path, str]:
        return self.snapshot.image_folder / self.snapshot.pool.paths[image], self.snapshot.pool.hashes[image]

    @property
    def classes(self) -> Sequence[str]:
        return self.snapshot.settings.classes

    @cached_property
    def blinded(self) -> Bools:
        """References that can still be controls, and their lesions. A model that trained on one would betray it too."""
        hidden = self.snapshot.pool.reference >= 0
        hidden[list(self.exposed)] = False
        return self.snapshot.pool.same_lesion(hidden)

    @cached_property
    def is_control(self) -> Bools:
        history = self.snapshot.history
        return (self.snapshot.pool.reference >= 0) | self.asked(history.has_role(Role.CONTROL))

    @cached_property
    def label(self) -> Ints:
        return np.where(self.blinded, -1, self.snapshot.labels.label)

    @cached_property
    def probs_nc(self) -> Floats:
        unknown = np.full((len(self.blinded), len(self.classes)), np.nan)
        return np.where(self.blinded[:, None], np.nan, self.model.probs_nc) if self.model else unknown

    @cached_property
    def predicted(self) -> Ints:
        labels = self.model.decision.labels(self.probs_nc) if self.model else -1
        return np.where(np.isnan(self.probs_nc[:, 0]), -1, labels)

    @cached_property
    def would_unblind(self) -> Bools:
        """Images whose tile says what a blind reader must not know: a class, or that a coming question is a control."""
        return (np.maximum(self.predicted, self.label) >= 0) | (
            self.is_control & self.asked(self.snapshot.history.waiting)
        )

    @cached_property
    def current_batch(self) -> Bools:
        history = self.snapshot.history
        return self.asked(history.batch == history.batch[history.waiting].min(initial=np.iinfo(np.int64).max))

    @cached_property
    def folded_names(self) -> NDArray[np.str_]:
        return np.array([path.casefold() for path in self.snapshot.pool.paths], dtype=np.dtypes.StringDType())

    @cached_property
    def name_order(self) -> Floats:
        return np.argsort(np.argsort(self.folded_names, kind="stable")).astype(np.float64)

    def asked(self, rows: Bools) -> Bools:
        return self.snapshot.history.images(rows, len(self.snapshot.pool))

    def last(self, values_t: NDArray[np.generic], rows: Bools) -> Floats:
        """For each image, the value in the last of those rows of the history that is about it."""
        result = np.full(len(self.snapshot.pool), np.nan)
        result[self.snapshot.history.image[rows]] = values_t
        return result

    def prepared(self) -> Self:
        """With the slow parts worked out, on whichever thread this is."""
        _ = self.would_unblind, self.name_order
        return self
