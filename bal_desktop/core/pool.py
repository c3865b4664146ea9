"""The catalogue as arrays over the pool's images."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bal_desktop.arrays import Bools, Ints
from bal_desktop.caching import cached_property
from bal_desktop.core.settings import Settings
from bal_desktop.evaluation import MIN_CASES
from bal_desktop.store.catalogue import Catalogue, FactColumn, FactKind

NONE = -1
CONFLICT = -2

HUGE_GROUP_SHARE = 0.1
HUGE_GROUP_CASES = 4
"""A group with more than both is huge. With one image of each such group, a batch would have no room for controls."""

_IDS = (FactKind.LESION, FactKind.GROUP, FactKind.PATIENT)
_GROUPING = (*_IDS, FactKind.DOUBTFUL_LESION, FactKind.NEAR_DUPLICATE)


@dataclass(frozen=True)
class Pool:
    """Every image that the study has ever had, by its number."""

    paths: tuple[str, ...]
    hashes: tuple[str, ...]
    """The hash of the file at each path, which changes when its metadata is edited."""
    present: Bools
    lesion: Ints
    group: Ints
    """Lesions and groups go by the number of their first image. An image without ids is its own."""
    batch_group: Ints
    """What a batch takes at most one image of: the group, or in a huge one the lesion with its near-duplicates."""
    reference: Ints
    """A class, NONE, or CONFLICT where tables gave its lesion different ones."""
    imported: Ints
    """Likewise, of labels made elsewhere."""
    has_id: Bools
    """Whether a table or its file names the image's lesion, patient or group."""
    has_near_duplicate: Bools
    draw: NDArray[np.uint64]
    """A random number from the image's key and the study's seed."""
    measured_on_references: bool
    """Whether two classes have enough references to measure the model's accuracy."""
    has_references: bool
    """Whether controls measure proficiency. Otherwise they measure consistency with earlier answers."""

    def __len__(self) -> int:
        return len(self.hashes)

    @cached_property
    def shuffled(self) -> Ints:
        """The images in the study's own random order."""
        return np.argsort(self.draw)

    @cached_property
    def one_a_group(self) -> Ints:
        """A random one of each group's present images."""
        return self.one_a_group_of(self.present)

    @cached_property
    def check_order(self) -> Ints:
        """A random one of each group's unknown images, with the groups in random order."""
        images = self.one_a_group_of(self.unknown)
        # A second draw, as the first favours large groups: the least of many numbers is smaller.
        return images[np.argsort(scrambled(self.draw[images]))]

    @cached_property
    def given(self) -> Bools:
        """Which images have a class from outside the study, or confirmed diagnoses that are in dispute."""
        return np.asarray((self.reference != NONE) | (self.imported >= 0))

    @cached_property
    def unknown(self) -> Bools:
        """Which present images show a lesion that has no class from outside the study."""
        return self.present & ~self.same_lesion(self.given)

    def mask(self, images: Ints | Iterable[int]) -> Bools:
        """Mark the images with these numbers."""
        marked = np.zeros(len(self), dtype=bool)
        marked[images if isinstance(images, np.ndarray) else list(images)] = True
        return marked

    def views_of(self, image: int) -> Ints:
        """Return all images of that image's lesion."""
        return np.flatnonzero(self.lesion == self.lesion[image])

    def first_views(self, images: Ints) -> Ints:
        """Keep the first of these images of each lesion."""
        _, first = np.unique(self.lesion[images], return_index=True)
        return images[first]

    def same_lesion(self, images: Bools) -> Bools:
        """Widen a mask of images to their whole lesions."""
        return _widened(images, self.lesion)

    def same_group(self, images: Bools) -> Bools:
        """Widen a mask of images to their whole groups."""
        return _widened(images, self.group)

    def one_a_group_of(self, among: Bools) -> Ints:
        """Return a random one of each group's marked images."""
        images = self.shuffled[among[self.shuffled]]
        first = np.full(len(self), NONE)
        first[self.group[images[::-1]]] = images[::-1]  # The last assignment holds.
        return first[first >= 0]


def index_pool(catalogue: Catalogue, settings: Settings, corrected: Mapping[int, str]) -> Pool:
    """Build the pool's arrays from the catalogue. `corrected` diagnoses, by image, outrank those of its tables."""
    count = len(catalogue.keys)
    facts = catalogue.facts
    lesion = _linked(count, [facts[FactKind.LESION]])
    in_tables = _classes(lesion, facts[FactKind.REFERENCE], settings.classes)
    reference = _with_corrections(in_tables, lesion, corrected, settings.classes)
    group = _linked(count, [facts[kind] for kind in _GROUPING])
    duplicate_set = _linked(count, [facts[FactKind.NEAR_DUPLICATE]])

    has_id = np.zeros(count, dtype=bool)
    for kind in _IDS:
        has_id[np.array(facts[kind].images, dtype=np.int64)] = True

    # References whose files are still to be identified count too, or a new study would start as one without any.
    waiting = list(catalogue.waiting_references.values())
    cases = [
        len(np.unique(group[reference == index])) + waiting.count(name) for index, name in enumerate(settings.classes)
    ]

    study_seed = scrambled(np.array([settings.seed + 1], dtype=np.uint64))
    return Pool(
        paths=tuple(catalogue.paths),
        hashes=tuple(catalogue.hashes),
        present=np.array(catalogue.present, dtype=bool),
        lesion=lesion,
        group=group,
        batch_group=_batch_groups(lesion, group, facts),
        reference=reference,
        imported=_classes(lesion, facts[FactKind.IMPORTED], settings.classes),
        has_id=has_id,
        has_near_duplicate=np.bincount(duplicate_set)[duplicate_set] > 1,
        draw=scrambled(np.frombuffer(bytes(catalogue.seeds), "<u8") ^ study_seed),
        measured_on_references=sum(own >= MIN_CASES for own in cases) >= 2,
        has_references=int((reference >= 0).sum()) + len(waiting) >= MIN_CASES,
    )


def agreed(count: int, owner: Ints, value: Ints) -> Ints:
    """Return, for each of `count` owners, the one value that it was given, NONE or CONFLICT."""
    result = np.full(count, NONE)
    result[owner] = value
    result[owner[result[owner] != value]] = CONFLICT
    return result


def scrambled(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Hash numbers into ones that look independent of them, and depend on nothing else."""
    for _ in range(3):
        values = (values ^ (values >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    return values


def _classes(lesion: Ints, facts: FactColumn, classes: Sequence[str]) -> Ints:
    """Return the class of each image that tables gave one, or CONFLICT if they gave its lesion several."""
    class_of_value = np.array([classes.index(name) for name in facts.number_of], dtype=np.int64)
    images = np.array(facts.images)
    class_of_lesion = agreed(len(lesion), lesion[images], class_of_value[np.array(facts.numbers)])
    result = np.full(len(lesion), NONE)
    result[images] = class_of_lesion[lesion[images]]
    return result


def _with_corrections(reference: Ints, lesion: Ints, corrected: Mapping[int, str], classes: Sequence[str]) -> Ints:
    """Let a diagnosis that was set on purpose hold for all references of its lesion, those of later tables too."""
    images = np.array(list(corrected), dtype=np.int64)
    values = np.array([classes.index(name) for name in corrected.values()], dtype=np.int64)
    correction = agreed(len(lesion), lesion[images], values)[lesion]
    applies = (correction != NONE) & (reference != NONE)
    applies[images] = True
    return np.where(applies, correction, reference)


def _batch_groups(lesion: Ints, group: Ints, facts: Mapping[FactKind, FactColumn]) -> Ints:
    count = len(group)
    is_case = lesion == np.arange(count)
    cases = np.bincount(group[is_case], minlength=count)[group]
    is_huge = cases > max(HUGE_GROUP_CASES, HUGE_GROUP_SHARE * is_case.sum())
    if not is_huge.any():
        return group
    return np.where(is_huge, _linked(count, [facts[FactKind.LESION], facts[FactKind.NEAR_DUPLICATE]]), group)


def _widened(images: Bools, owner: Ints) -> Bools:
    marked = np.zeros(len(owner), dtype=bool)
    marked[owner[images]] = True
    return marked[owner]


def _linked(count: int, columns: Sequence[FactColumn]) -> Ints:
    """Return, for each image, the first one that it is tied to through any chain of shared values."""
    columns = [column for column in columns if column.images]
    if not columns:
        return np.arange(count)
    # Slow to import, and a study without ids or near-duplicates never needs them.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    # The graph has a node for each image, then one for each value, and an edge for each fact.
    nodes = count
    values = []
    for column in columns:
        values.append(nodes + np.array(column.numbers))
        nodes += len(column.number_of)
    images = np.concatenate([column.images for column in columns])
    edges = coo_array((np.ones(len(images), dtype=bool), (images, np.concatenate(values))), shape=(nodes, nodes))
    _, component = connected_components(edges, directed=False)
    _, first_node = np.unique(component, return_index=True)
    return np.asarray(first_node[component[:count]], dtype=np.int64)
