"""Finding the images of an outside folder that are not from outside at all."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import compress
from typing import NamedTuple, Self

from bal_desktop.progress import Progress
from bal_desktop.reports.external.folder_tables import FolderTables
from bal_desktop.reports.external.pool_record import PoolRecord
from bal_desktop.spelling import folded
from bal_desktop.store.catalogue import Catalogue, FactKind, FileRecord


class Overlap(StrEnum):
    """How an image overlaps with the pool, as the end of a sentence about such images."""

    IN_POOL = "they are in the model's pool"
    NEAR_DUPLICATE = "they are near-duplicates of images in the pool"
    LIKELY_VIEW = "they look like crops or other photographs of the pool's lesions"
    LESION_IN_POOL = "their lesion id is in the pool"
    PATIENT_IN_POOL = "their patient or group id is in the pool"
    RELATED_TO_POOL = "their lesion or patient has another image that overlaps with the pool"


class Sought(NamedTuple):
    """Which kinds of overlap could be looked for. Ids of a kind must be known on both sides."""

    pictures: bool
    views: bool
    lesions: bool
    patients: bool


class PoolIds(NamedTuple):
    """The ids in a study's pool, folded. They never go into an exported model."""

    lesions: set[str]
    groups: set[str]
    dicom_patients: set[str]


class KnownPool(NamedTuple):
    """What is known of the pool that a model came from."""

    record: PoolRecord | None
    ids: PoolIds | None = None

    @classmethod
    def of(cls, catalogue: Catalogue) -> Self:
        """Take the pictures and the ids of a study's pool."""
        kinds = (FactKind.LESION, FactKind.GROUP, FactKind.PATIENT)
        ids = PoolIds(*(set(map(folded, catalogue.facts[kind].number_of)) for kind in kinds))
        return cls(PoolRecord.of(catalogue), ids)

    def overlap(self, files: Sequence[FileRecord], tables: FolderTables, progress: Progress) -> dict[str, Overlap]:
        """Return the plainest way in which each file overlaps with the pool, for those that do."""
        by_id = _by_id(files, tables, self.ids) if self.ids else {}
        by_picture = _by_picture(files, self.record, progress) if self.record else {}
        return by_id | by_picture

    def sought(self, files: Sequence[FileRecord], tables: FolderTables, *, views: bool) -> Sought:
        """Say which kinds of overlap can be found among these files. `views` are sought elsewhere, by the model."""
        ids = self.ids or PoolIds(set(), set(), set())
        by_dicom = ids.dicom_patients and any(file.patient for file in files)
        return Sought(
            pictures=self.record is not None,
            views=views,
            lesions=bool(ids.lesions and tables.lesions),
            patients=bool((ids.groups and tables.groups) or by_dicom),
        )


def _by_id(files: Sequence[FileRecord], tables: FolderTables, ids: PoolIds) -> dict[str, Overlap]:
    same_patient = [path for path, group in tables.groups.items() if group in ids.groups]
    same_patient += [file.path for file in files if file.patient in ids.dicom_patients]
    same_lesion = [path for path, lesion in tables.lesions.items() if folded(lesion.saved()) in ids.lesions]
    return dict.fromkeys(same_patient, Overlap.PATIENT_IN_POOL) | dict.fromkeys(same_lesion, Overlap.LESION_IN_POOL)


def _by_picture(files: Sequence[FileRecord], record: PoolRecord, progress: Progress) -> dict[str, Overlap]:
    pictures = {file.path: file.picture for file in files if file.picture}
    fingerprints = {file.path: file.fingerprint for file in files if file.fingerprint}
    same = compress(pictures, record.has_pictures(list(pictures.values())))
    near = compress(fingerprints, record.has_near_duplicates(b"".join(fingerprints.values()), progress))
    return dict.fromkeys(near, Overlap.NEAR_DUPLICATE) | dict.fromkeys(same, Overlap.IN_POOL)
