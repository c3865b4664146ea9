"""The catalogue as arrays over the pool's images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bal_desktop.arrays import Bools, Ints
from bal_desktop.caching import cached_property
from bal_desktop.core.settings import Settings
from bal_desktop.evaluation import MIN_CASES
from bal_desktop.store.catalogue import Catalogue, FactKind

NONE = -1
CONFLICT = -2


@dataclass(frozen=True)
class Pool:
    hashes: tuple[str, ...]
    paths: tuple[str, ...]
    present: Bools
    lesion: Ints
    group: Ints
    """Lesions and groups are numbered below the count of images. An image without ids is its own."""
    reference: Ints
    """A class, NONE, or CONFLICT where identical files were given different ones."""
    imported: Ints
    """Likewise, of labels made elsewhere."""
    has_near_duplicate: Bools
    """Whether another image is a near-duplicate."""
    draw: NDArray[np.uint64]
    """A random number from the image's content and the study's seed."""
    measured_on_references: bool
    has_references: bool
    """Whether controls measure proficiency. Otherwise they measure consistency with earlier answers."""

    def __len__(self) -> int:
        return len(self.hashes)

    @cached_property
    def shuffled(self) -> Ints:
        return np.argsort(self.draw)

    @cached_property
    def one_a_group(self) -> Ints:
        """A random one of each group's present images."""
        present, first = self.shuffled[self.present[self.shuffled]][::-1], np.full(len(self), NONE)
        first[self.group[present]] = present
        return first[first >= 0]

    @cached_property
    def given(self) -> Bools:
        """Images with a class from outside the study."""
        return (self.reference >= 0) | (self.imported >= 0)

    def same_lesion(self, images: Bools) -> Bools:
        return _spread(self.lesion, images)

    def same_group(self, images: Bools) -> Bools:
        return _spread(self.group, images)


def index_pool(catalogue: Catalogue, settings: Settings) -> Pool:
    count, classes, seed = len(catalogue.hashes), settings.classes, settings.seed
    reference, imported = (
        _classes(count, catalogue, kind, classes) for kind in (FactKind.REFERENCE, FactKind.IMPORTED)
    )
    twins = _linked(count, catalogue, {FactKind.LIKENESS})
    lesion = _linked(count, catalogue, {FactKind.LESION})
    group = _linked(count, catalogue, {FactKind.LESION, FactKind.GROUP, FactKind.PATIENT, FactKind.LIKENESS})
    # References whose files are still to be identified count too, or a new study would start asking checks.
    waiting = list(catalogue.waiting_references.values())
    cases = [len(np.unique(group[reference == index])) + waiting.count(name) for index, name in enumerate(classes)]
    content = np.array(catalogue.seeds, dtype=np.uint64)
    return Pool(
        hashes=tuple(catalogue.hashes),
        paths=tuple(catalogue.path),
        present=np.array(catalogue.present, dtype=bool),
        lesion=lesion,
        group=group,
        reference=reference,
        imported=imported,
        has_near_duplicate=np.bincount(twins)[twins] > 1,
        draw=scrambled(content ^ scrambled(np.array([seed + 1], dtype=np.uint64))),
        measured_on_references=all(
            own >= MIN_CASES or name in settings.later_classes for name, own in zip(classes, cases, strict=True)
        )
        and max(cases) >= MIN_CASES,
        has_references=int((reference >= 0).sum()) + len(waiting) >= MIN_CASES,
    )


def agreed(count: int, owner: Ints, value: Ints) -> Ints:
    """For each owner, the one value that it was given, NONE or CONFLICT."""
    result = np.full(count, NONE)
    result[owner] = value
    result[owner[result[owner] != value]] = CONFLICT
    return result


def scrambled(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Numbers that look independent of `values` and depend on nothing else."""
    for _ in range(3):
        values = (values ^ (values >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    return values


def _classes(count: int, catalogue: Catalogue, wanted: FactKind, classes: Sequence[str]) -> Ints:
    facts = catalogue.facts[wanted]
    class_of = np.array([classes.index(name) for name in facts.number_of], dtype=np.int64)
    return agreed(count, np.array(facts.images), class_of[np.array(facts.numbers)])


def _spread(owner: Ints, images: Bools) -> Bools:
    marked = np.zeros(len(owner), dtype=bool)
    marked[owner[images]] = True
    return marked[owner]


def _linked(count: int, catalogue: Catalogue, kinds: set[FactKind]) -> Ints:
    """For each image, the first that it is tied to through any chain of shared values."""
    first = np.arange(count)
    ties = [
        (np.array(facts.images), np.array(facts.numbers)) for kind in kinds if (facts := catalogue.facts[kind]).images
    ]
    while True:
        before = first.copy()
        for images, values in ties:
            lowest = np.full(values.max() + 1, count)
            np.minimum.at(lowest, values, first[images])
            np.minimum.at(first, first[images], lowest[values])
            first = first[first]
        if np.array_equal(first, before):
            return first
