"""What may be shown with a question: table columns and the lesion's other views, unless they give something away."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from enum import Enum, auto
from functools import cache

import numpy as np

from bal_desktop.arrays import Bools
from bal_desktop.core.pool import Pool
from bal_desktop.diagnoses import ClassMatcher, is_diagnosis
from bal_desktop.evaluation import MIN_CASES
from bal_desktop.store.catalogue import Catalogue, FactKind

# A value marks out the references if it is this common among them or among the rest, and so much rarer in the other.
COMMON_SHARE = 0.25
TIMES_RARER = 5
REVEALING_SHARE = 0.6
"""A column gives the class away if it corrects this share of the errors of always guessing the commonest class."""
MAX_TEXTS = 40
MAX_VIEWS = 4

_DIAGNOSIS = re.compile(
    r"diagnos|histo(?!ry)|patholog|malignan|benign|melanocytic|biops|\b(dx|label|class|target|truth)\b", re.I
)
_IDENTITY = re.compile(
    r"\b(id|uid|mrn|dob|(sur|first|last|file)?name|birth\w*|address|phone|email|(patient|case)( n\w+)?$)\b", re.I
)
_MEASURE = re.compile(r"-?\d{1,3}([.,]\d+)?")


class Objection(Enum):
    """Why something must stay hidden."""

    GIVES_CLASS_AWAY = auto()
    MAY_IDENTIFY = auto()
    MARKS_CONTROLS = auto()


class ClinicalMetadata:
    """The columns that were added to a study, and which of them may be shown."""

    def __init__(self, catalogue: Catalogue, pool: Pool, classes: Sequence[str]) -> None:
        self.pool = pool
        self.columns: dict[str, dict[int, str]] = {}
        """Each column's cells, by image."""
        self._matcher = ClassMatcher(classes)
        self._objections: dict[str | None, Objection | None] = {}
        parse = cache(json.loads)
        for image, value in catalogue.facts[FactKind.METADATA].pairs():
            column, cell = parse(value)
            self.columns.setdefault(column, {})[image] = cell

    def objection(self, column: str | None) -> Objection | None:
        """Return why a column, or with None the other views, must stay hidden, if it must."""
        if column not in self._objections:
            self._objections[column] = self._judge_views() if column is None else self._judge_column(column)
        return self._objections[column]

    def cells(self, image: int, columns: Sequence[str]) -> list[tuple[str, str]]:
        """Return those of the columns that may be shown, each with the image's cell."""
        shown = [column for column in columns if column in self.columns and not self.objection(column)]
        return [(column, self.columns[column].get(image, "")) for column in shown]

    def other_views(self, image: int) -> list[int]:
        """Return the other images of the same lesion, if they may be shown."""
        if self.objection(None):
            return []
        views = np.flatnonzero((self.pool.lesion == self.pool.lesion[image]) & self.pool.present).tolist()
        return [view for view in views if view != image][:MAX_VIEWS]

    def _judge_views(self) -> Objection | None:
        views_of_lesion = np.bincount(self.pool.lesion, self.pool.present)
        has_other_views = views_of_lesion[self.pool.lesion] > 1
        return Objection.MARKS_CONTROLS if self._marks_references(has_other_views.tolist()) else None

    def _judge_column(self, column: str) -> Objection | None:
        cells = self.columns[column]
        values = [cells.get(image) for image in range(len(self.pool))]
        counts = Counter(cells.values())
        heading = _words_of(column)

        named_for_a_class = self._names_a_class(column) or _DIAGNOSIS.search(heading)
        class_cells = sum(count for cell, count in counts.items() if self._names_a_class(cell))
        if named_for_a_class or class_cells > len(cells) / 2 or self._predicts_class(values):
            return Objection.GIVES_CLASS_AWAY
        texts = [cell for cell in counts if not _MEASURE.fullmatch(cell)]
        if _IDENTITY.search(heading) or len(texts) > MAX_TEXTS:
            return Objection.MAY_IDENTIFY
        return Objection.MARKS_CONTROLS if self._marks_references(values) else None

    def _names_a_class(self, text: str) -> bool:
        return self._matcher.synonym_of(text) is not None or is_diagnosis(text)

    def _predicts_class(self, values: Sequence[Hashable]) -> bool:
        """Return whether a reference's class can be guessed from the other references with its value."""
        references = np.flatnonzero(self.pool.reference >= 0)
        if len(references) < 2 * MIN_CASES:
            return False
        classes_by_value: dict[Hashable, Counter[int]] = defaultdict(Counter)
        for image in references.tolist():
            classes_by_value[values[image]][int(self.pool.reference[image])] += 1
        guessed = sum(_guessed_from_the_others(classes) for classes in classes_by_value.values())
        commonest = int(np.bincount(self.pool.reference[references]).max())
        errors = len(references) - commonest
        return errors > 0 and guessed - commonest >= REVEALING_SHARE * errors

    def _marks_references(self, values: Sequence[Hashable]) -> bool:
        """Return whether some value tells the references from the rest of the pool."""
        references = self.pool.present & (self.pool.reference >= 0)
        others = self.pool.present & ~references
        if min(references.sum(), others.sum()) < MIN_CASES:
            return False
        among_references = _shares(values, references)
        among_others = _shares(values, others)
        return _stands_out(among_references, among_others) or _stands_out(among_others, among_references)


def _words_of(heading: str) -> str:
    """Split a heading such as "PatientName" or "patient_name" into words."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+", spaced))


def _guessed_from_the_others(classes: Counter[int]) -> int:
    """Count the cases whose class is still the commonest when they are left out."""
    first, second, *_ = [*sorted(classes.values(), reverse=True), 0]
    return first if first - 1 > second else 0


def _shares(values: Sequence[Hashable], images: Bools) -> dict[Hashable, float]:
    counts = Counter(values[image] for image in np.flatnonzero(images).tolist())
    total = counts.total()
    return {value: count / total for value, count in counts.items()}


def _stands_out(shares: dict[Hashable, float], elsewhere: dict[Hashable, float]) -> bool:
    return any(
        share >= COMMON_SHARE and share > TIMES_RARER * elsewhere.get(value, 0) for value, share in shares.items()
    )
