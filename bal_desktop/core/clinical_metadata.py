"""What may be shown with a question: table columns and the lesion's other views, unless they give something away."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from bal_desktop.arrays import Bools, Floats, Ints
from bal_desktop.clinical_columns import Topic, is_dermoscopic, topic_of
from bal_desktop.core.pool import NONE, Pool
from bal_desktop.diagnoses import ClassMatcher, is_diagnosis
from bal_desktop.evaluation import MIN_CASES
from bal_desktop.store.catalogue import Catalogue, FactColumn, FactKind

# A value marks out the references if it is this common among them or among the rest, and so much rarer in the other.
COMMON_SHARE = 0.25
TIMES_RARER = 5
REVEALING_SHARE = 0.6
"""A column gives the class away if it corrects this share of the errors of always guessing the commonest class."""
MAX_TEXTS = 40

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


class Column(NamedTuple):
    """One column of a table."""

    cells: list[str]
    """Its different values."""
    cell_n: Ints
    """The number of each image's value, or NONE."""

    def cell_of(self, image: int) -> str:
        """Return an image's value, which may be empty."""
        return self.cells[self.cell_n[image]] if self.cell_n[image] >= 0 else ""


class ClinicalMetadata:
    """The columns that were added to a study, and which of them may be shown."""

    def __init__(self, catalogue: Catalogue, pool: Pool, classes: Sequence[str]) -> None:
        self.pool = pool
        self.columns = _columns(catalogue.facts[FactKind.METADATA], len(pool))
        self._kinds = [column for name, column in self.columns.items() if topic_of(name) == Topic.VIEW]
        self._matcher = ClassMatcher(classes)
        self._objections: dict[str | None, Objection | None] = {}

    def objection(self, column: str | None) -> Objection | None:
        """Return why a column, or with None the other views, must stay hidden, if it must."""
        if column not in self._objections:
            self._objections[column] = self._judge_views() if column is None else self._judge_column(column)
        return self._objections[column]

    def cells(self, image: int, columns: Sequence[str]) -> list[tuple[str, str]]:
        """Return those of the columns that may be shown, each with the image's cell."""
        shown = [column for column in columns if column in self.columns and not self.objection(column)]
        return [(column, self.columns[column].cell_of(image)) for column in shown]

    def views(self, image: int) -> list[int]:
        """Return all images of the lesion, or only this one if the others must stay hidden.

        The dermoscopic ones come first, and among its own kind this image does.
        """
        if self.objection(None):
            return [image]
        others = [view for view in self.pool.views_of(image).tolist() if self.pool.present[view]]
        return sorted({image, *others}, key=lambda view: (not self.is_dermoscopic(view), view != image, view))

    def is_dermoscopic(self, image: int) -> bool:
        """Return whether a table, or else its path, calls an image dermoscopic."""
        kinds = [column.cell_of(image) for column in self._kinds]
        return is_dermoscopic(" ".join(kinds).strip() or self.pool.paths[image])

    def _judge_views(self) -> Objection | None:
        views_of_lesion = np.bincount(self.pool.lesion, self.pool.present)
        has_other_views = views_of_lesion[self.pool.lesion] > 1
        return Objection.MARKS_CONTROLS if self._marks_references(has_other_views.astype(np.int64)) else None

    def _judge_column(self, name: str) -> Objection | None:
        cells, cell_n = self.columns[name]
        counts = dict(zip(cells, np.bincount(cell_n[cell_n >= 0], minlength=len(cells)).tolist(), strict=True))
        heading = _words_of(name)

        named_for_a_class = self._names_a_class(name) or _DIAGNOSIS.search(heading)
        class_cells = sum(count for cell, count in counts.items() if self._names_a_class(cell))
        if named_for_a_class or class_cells > sum(counts.values()) / 2 or self._predicts_class(cell_n):
            return Objection.GIVES_CLASS_AWAY
        texts = [cell for cell, count in counts.items() if count and not _MEASURE.fullmatch(cell)]
        if _IDENTITY.search(heading) or len(texts) > MAX_TEXTS:
            return Objection.MAY_IDENTIFY
        return Objection.MARKS_CONTROLS if self._marks_references(cell_n) else None

    def _names_a_class(self, text: str) -> bool:
        return self._matcher.synonym_of(text) is not None or is_diagnosis(text)

    def _predicts_class(self, value_n: Ints) -> bool:
        """Return whether a reference's class can be guessed from the other references with its value."""
        references = np.flatnonzero(self.pool.reference >= 0)
        if len(references) < 2 * MIN_CASES:
            return False
        classes_by_value: dict[int, Counter[int]] = defaultdict(Counter)
        for image in references.tolist():
            classes_by_value[int(value_n[image])][int(self.pool.reference[image])] += 1
        guessed = sum(_guessed_from_the_others(classes) for classes in classes_by_value.values())
        commonest = int(np.bincount(self.pool.reference[references]).max())
        errors = len(references) - commonest
        return errors > 0 and guessed - commonest >= REVEALING_SHARE * errors

    def _marks_references(self, value_n: Ints) -> bool:
        """Return whether some value tells the references from the rest of the pool."""
        references = self.pool.present & (self.pool.reference >= 0)
        others = self.pool.present & ~references
        if min(references.sum(), others.sum()) < MIN_CASES:
            return False
        among_references = _shares(value_n, references)
        among_others = _shares(value_n, others)
        return _stands_out(among_references, among_others) or _stands_out(among_others, among_references)


def _columns(facts: FactColumn, count: int) -> dict[str, Column]:
    """Sort facts, each a column's name with a cell, into columns over `count` images."""
    images = np.array(facts.images)
    numbers = np.array(facts.numbers)
    cells_by_name: dict[str, dict[int, str]] = defaultdict(dict)
    for number, fact in enumerate(facts.number_of):
        name, cell = json.loads(fact)
        cells_by_name[name][number] = cell

    columns = {}
    for name, cells in cells_by_name.items():
        cell_of_number = np.full(len(facts.number_of), NONE)
        cell_of_number[list(cells)] = np.arange(len(cells))
        own = cell_of_number[numbers] >= 0
        cell_n = np.full(count, NONE)
        cell_n[images[own]] = cell_of_number[numbers[own]]
        if own.any():
            columns[name] = Column(list(cells.values()), cell_n)
    return columns


def _words_of(heading: str) -> str:
    """Split a heading such as "PatientName" or "patient_name" into words."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+", spaced))


def _guessed_from_the_others(classes: Counter[int]) -> int:
    """Count the cases whose class is still the commonest when they are left out."""
    first, second, *_ = [*sorted(classes.values(), reverse=True), 0]
    return first if first - 1 > second else 0


def _shares(value_n: Ints, images: Bools) -> Floats:
    """Return how common each value is among those images. Having none counts as one more."""
    return np.bincount(value_n[images] + 1, minlength=value_n.max() + 2) / int(images.sum())


def _stands_out(shares: Floats, elsewhere: Floats) -> bool:
    return bool(((shares >= COMMON_SHARE) & (shares > TIMES_RARER * elsewhere)).any())
