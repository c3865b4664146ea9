"""Joining the images of an outside folder into cases and groups, and leaving out those that cannot measure a model."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from bal_desktop.images.near_duplicates import near_duplicates
from bal_desktop.reports.external.folder_tables import FolderTables
from bal_desktop.reports.external.overlap import Overlap
from bal_desktop.store.catalogue import FileRecord

Tie = tuple[str, str]
"""The paths of two files that belong together."""


class Unusable(StrEnum):
    """Why an image that is not in the pool is left out, as the end of a sentence about such images."""

    NO_DIAGNOSIS = "they have no diagnosis"
    TWO_DIAGNOSES = "their lesion is given different diagnoses"


class OutsideCase(NamedTuple):
    """One lesion with all its views, or without lesion ids one picture."""

    files: list[FileRecord]
    truth: str
    group: int

    @property
    def views(self) -> list[FileRecord]:
        """One file for each different picture."""
        return list({file.picture: file for file in self.files}.values())


def form_cases(
    files: Sequence[FileRecord], tables: FolderTables, overlap: Mapping[str, Overlap]
) -> tuple[list[OutsideCase], dict[str, Overlap | Unusable]]:
    """Return the cases in the order of their paths, and why each other file is left out.

    A group goes as a whole if any of its files is in the `overlap`, even one without a diagnosis.
    """
    files = sorted(files, key=lambda file: file.path)
    case_ties = _ties({file.path: file.picture for file in files}) + _ties(tables.lesions)
    group_ties = _ties(tables.groups) + _ties({file.path: file.patient for file in files}) + _near_duplicates(files)
    groups = _joined(files, case_ties + group_ties)
    group_of = {file.path: number for number, group in enumerate(groups) for file in group}
    overlapping = {group_of[path] for path in overlap}

    cases = []
    left_out: dict[str, Overlap | Unusable] = {}
    for views in _joined(files, case_ties):
        paths = [file.path for file in views]
        group = group_of[paths[0]]
        diagnoses = {name for path in paths for name in tables.diagnoses[path]}
        if group in overlapping:
            left_out |= {path: overlap.get(path, Overlap.RELATED_TO_POOL) for path in paths}
        elif len(diagnoses) == 1:
            cases.append(OutsideCase(views, diagnoses.pop(), group))
        else:
            left_out |= dict.fromkeys(paths, Unusable.TWO_DIAGNOSES if diagnoses else Unusable.NO_DIAGNOSIS)
    return cases, left_out


def reasons_in_words(left_out: Mapping[str, Overlap | Unusable]) -> str:
    """Count the images that are left out for each reason, as the end of a sentence."""
    return "; ".join(f"{count:,} because {reason}" for reason, count in Counter(left_out.values()).most_common())


def _ties(values: Mapping[str, Hashable]) -> list[Tie]:
    """Tie each path to the first that has the same value."""
    first: dict[Hashable, str] = {}
    return [(first.setdefault(value, path), path) for path, value in values.items() if value]


def _near_duplicates(files: Sequence[FileRecord]) -> list[Tie]:
    fingerprints = {file.path: file.fingerprint for file in files if file.fingerprint}
    paths = list(fingerprints)
    pairs = near_duplicates(b"".join(fingerprints.values()), np.ones(len(paths), dtype=bool))
    return [(paths[one], paths[other]) for one, other in pairs]


def _joined(files: Sequence[FileRecord], ties: Iterable[Tie]) -> list[list[FileRecord]]:
    """Return the sets of files that any chain of ties joins."""
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import.

    sets = DisjointSet(file.path for file in files)
    for one, other in ties:
        sets.merge(one, other)
    members = defaultdict(list)
    for file in files:
        members[sets[file.path]].append(file)
    return list(members.values())
