"""What may be shown beside a question: table columns and the lesion's other views, unless they mark out controls."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache

import numpy as np

from bal_desktop.core.classes import spellings
from bal_desktop.core.pool import Pool
from bal_desktop.evaluation import MIN_CASES
from bal_desktop.store.catalogue import Catalogue, FactKind
from bal_desktop.tables import plain

COMMON, TELLING = 0.25, 5
"""A value gives references away if it is this common on one side, and this many times rarer on the other."""
REVEALING = 0.6
MAX_TEXTS, MAX_VIEWS = 40, 4
_DIAGNOSIS = re.compile(
    r"diagnos|histo(?!ry)|patholog|malignan|benign|melanocytic|biops|\b(dx|label|class|target|truth)\b", re.I
)
_IDENTITY = re.compile(
    r"\b(id|uid|mrn|dob|(sur|first|last|file)?name|birth\w*|address|phone|email|(patient|case)( n\w+)?$)\b", re.I
)
_MEASURE = re.compile(r"-?\d{1,3}([.,]\d+)?")


class ClinicalMetadata:
    def __init__(self, catalogue: Catalogue, pool: Pool, classes: Sequence[str]) -> None:
        self._pool, self._classes = pool, spellings(classes)
        parsed = cache(json.loads)
        self.columns: dict[str, dict[int, str]] = {}
        for image, value in catalogue.facts[FactKind.DETAIL].pairs():
            column, cell = parsed(value)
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
            return self._marks_references((np.bincount(pool.lesion, pool.present)[pool.lesion] > 1).tolist())
        cells, words = (
            self.columns[column],
            " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", column))),
        )
        counts, values = Counter(cells.values()), [cells.get(image) for image in range(len(pool))]
        naming = sum(count for cell, count in counts.items() if plain(cell) in self._classes)
        if (
            plain(column) in self._classes
            or _DIAGNOSIS.search(words)
            or naming > len(cells) / 2
            or self._tells_class(values)
        ):
            return "it gives the class away"
        texts = [cell for cell in counts if not _MEASURE.fullmatch(cell)]
        if _IDENTITY.search(words) or len(texts) > MAX_TEXTS:
            return "it may identify a patient or a lesion"
        return self._marks_references(values)

    def _tells_class(self, values: Sequence[Hashable]) -> bool:
        """Whether a reference's class can be guessed from the other references with its value."""
        references = np.flatnonzero(self._pool.reference >= 0).tolist()
        known: dict[Hashable, Counter[int]] = {}
        for image in references:
            known.setdefault(values[image], Counter())[int(self._pool.reference[image])] += 1
        guessed = sum(
            best[0][1] for own in known.values() if (best := [*own.most_common(2), (0, 0)])[0][1] - 1 > best[1][1]
        )
        commonest = max(sum(known.values(), Counter[int]()).values(), default=0)
        return len(references) >= 2 * MIN_CASES and guessed - commonest >= REVEALING * (len(references) - commonest) > 0

    def _marks_references(self, values: Sequence[Hashable]) -> str:
        pool = self._pool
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
