"""What may be shown beside a question: table columns and the lesion's other views, unless they mark out controls."""

import json
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from bal_desktop.evaluation import MIN_CASES
from bal_desktop.store.catalogue import Catalogue, FactKind
from bal_desktop.study.classes import spellings
from bal_desktop.study.pool import Pool
from bal_desktop.tables import plain

COMMON, TELLING = 0.25, 5
"""A value gives references away if it is this common on one side, and this many times rarer on the other."""
MAX_VALUES = 120
MAX_VIEWS = 4


class Context:
    def __init__(self, catalogue: Catalogue, pool: Pool, classes: Sequence[str]) -> None:
        self._pool, self._classes = pool, spellings(classes)
        self.columns: dict[str, dict[int, str]] = {}
        for image, kind, value in catalogue.facts:
            if kind == FactKind.DETAIL:
                column, cell = json.loads(value)
                self.columns.setdefault(column, {})[image] = cell
        self._objections: dict[str | None, str] = {}

    def objection(self, column: str | None) -> str:
        """Why a column, or with None the other views, must stay hidden. Empty if it may be shown."""
        if column not in self._objections:
            self._objections[column] = self._judge(column)
        return self._objections[column]

    def details(self, image: int, columns: Sequence[str]) -> list[tuple[str, str]]:
        return [(column, self.columns[column].get(image, "")) for column in columns if not self.objection(column)]

    def other_views(self, image: int) -> list[int]:
        pool = self._pool
        views = np.flatnonzero((pool.lesion == pool.lesion[image]) & pool.present)
        return [] if self.objection(None) else [int(view) for view in views if view != image][:MAX_VIEWS]

    def _judge(self, column: str | None) -> str:
        pool = self._pool
        if column is None:
            values: Sequence[Hashable] = (np.bincount(pool.lesion, pool.present)[pool.lesion] > 1).tolist()
        else:
            cells = self.columns[column]
            if (
                sum(count for cell, count in Counter(cells.values()).items() if plain(cell) in self._classes)
                > len(cells) / 2
            ):
                return "it names the class"
            if len(set(cells.values())) > max(MAX_VALUES, len(cells) / 4):
                return "it is an id, which would show what is asked twice"
            values = [cells.get(image) for image in range(len(pool))]
        sides = [
            [values[image] for image in np.flatnonzero(pool.present & own).tolist()]
            for own in (pool.reference >= 0, pool.reference < 0)
        ]
        if min(map(len, sides)) < MIN_CASES:
            return ""
        shares = [Counter({value: count / len(side) for value, count in Counter(side).items()}) for side in sides]
        for one, other in (shares, shares[::-1]):
            if any(share >= COMMON and share > TELLING * other[value] for value, share in one.items()):
                return "it would show which images are controls"
        return ""
