"""Which images the study knows, which files hold them now, and what the user's tables said about them.

An image is a picture. A file is known as one of its files by its own hash, or else by the hash of the picture in it,
so an image keeps its answers when a file is renamed or its metadata is edited.
"""

import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, Self

from bal_desktop.store.database import Database, LoadedTable


class FactKind(StrEnum):
    """What a fact says about an image."""

    REFERENCE = "reference"
    LESION = "lesion"
    DOUBTFUL_LESION = "doubtful-lesion"
    """An id from format 1 that does not behave like a lesion's. It only groups."""
    GROUP = "group"
    PATIENT = "patient"
    """From a DICOM tag."""
    NEAR_DUPLICATE = "likeness"
    IMPORTED = "imported"
    METADATA = "detail"
    """A cell of a column such as age, as JSON."""
    PREVIEWED = "previewed"
    """The image was shown beside its diagnosis when a table was added. The value is empty."""
    TICKET = "ticket"
    """In a sent folder: by this, only the study that sent it can tell which of its images this is."""


class FileRecord(NamedTuple):
    """A file within the image folder: either its hash or the reason it was skipped."""

    path: str
    signature: str
    sha256: str | None = None
    reason: str | None = None
    picture: str | None = None
    """The hash of its picture. This and the rest are only there when the file has just been read."""
    fingerprint: bytes | None = None
    """Enough of the picture to find its near-duplicates."""
    patient: str | None = None


Fact = tuple[int, str, str]
"""An image, a `FactKind` and a value."""

_INSERT_FACT = "INSERT OR IGNORE INTO facts (image, kind, value) VALUES (?, ?, ?)"


class FactColumn:
    """The facts of one kind, as columns that numpy can take at once. Each value is numbered when first seen."""

    def __init__(self) -> None:
        self.images = array("q")
        self.numbers = array("q")
        self.number_of: dict[str, int] = {}

    def add(self, image: int, value: str) -> None:
        """Add one fact."""
        self.images.append(image)
        self.numbers.append(self.number_of.setdefault(value, len(self.number_of)))

    def pairs(self) -> list[tuple[int, str]]:
        """Return each fact as its image and its value."""
        values = list(self.number_of)
        return [(image, values[number]) for image, number in zip(self.images, self.numbers, strict=True)]

    def copy(self) -> "FactColumn":
        """Return a copy that later facts do not reach."""
        duplicate = FactColumn()
        duplicate.images = self.images[:]
        duplicate.numbers = self.numbers[:]
        duplicate.number_of = self.number_of.copy()
        return duplicate


class Catalogue(LoadedTable):
    """The images, numbered from 0 in the order they were first seen. None is ever removed."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.keys: list[str] = []
        """Each image's id in every copy of the study: the hash of the first file that held it."""
        self.seeds = bytearray()
        """The first eight bytes of each key."""
        self.pictures: list[str | None] = []
        """The hash of each picture. An image from format 1 has none until its file is read again."""
        self.paths: list[str] = []
        """A file that holds each image, or the last one that did."""
        self.hashes: list[str] = []
        """The hash of that file."""
        self.copies: list[tuple[str, ...]] = []
        """Every file that holds each image now."""
        self.present = bytearray()
        self.files: dict[str, FileRecord] = {}
        self.skipped: dict[str, str] = {}
        """Why each file that holds no image was skipped, by path."""
        self.facts = {kind: FactColumn() for kind in FactKind}
        self.waiting_facts: dict[str, tuple[tuple[str, str], ...]] = {}
        """A fact waits under its file's path until that file is identified, and then belongs to the image."""
        self.waiting_references: dict[str, str] = {}
        """The class of each reference whose file is still to be identified, by path."""
        self.compared_below: int = database.rows("SELECT below FROM compared")[0][0]
        """Images with lower numbers have been searched for near-duplicates."""
        self.version = 0
        self._image_of_hash: dict[str, int] = dict(database.rows("SELECT sha256, image FROM file_hashes"))
        self._image_of_picture: dict[str, int] = {}
        self._load()

    def image_of(self, sha256: str) -> int | None:
        """Return the image that a file with this hash holds, if such a file was ever seen. A key is such a hash."""
        return self._image_of_hash.get(sha256)

    def image_of_picture(self, picture: str) -> int | None:
        """Return the image whose picture has this hash, if there is one."""
        return self._image_of_picture.get(picture)

    def hash_by_path(self) -> dict[str, str]:
        """Return the hash of every file that holds an image."""
        return {path: record.sha256 for path, record in self.files.items() if record.sha256}

    def image_by_path(self) -> dict[str, int]:
        """Return the image of every file that holds one."""
        return {path: self._image_of_hash[sha256] for path, sha256 in self.hash_by_path().items()}

    def image_by_hash(self) -> Mapping[str, int]:
        """Return the image of every file that was ever seen, by its hash."""
        return self._image_of_hash

    def facts_by_path(self, kind: FactKind) -> dict[str, list[str]]:
        """Return the values of one kind that each file has, whether it has been identified or not."""
        values = defaultdict(list)
        for image, value in self.facts[kind].pairs():
            for path in self.copies[image]:
                values[path].append(value)
        for path, facts in self.waiting_facts.items():
            for waiting_kind, value in facts:
                if waiting_kind == kind:
                    values[path].append(value)
        return dict(values)

    def fingerprints(self) -> list[tuple[int, bytes]]:
        """Return each image that has a fingerprint, with it."""
        return self._database.rows("SELECT image, content FROM fingerprints")

    def update(self, found: Sequence[FileRecord], gone: Sequence[str]) -> None:
        """Take in the files that are new or changed, and forget the paths that are gone."""
        if not found and not gone:
            return
        identified = self._match([record for record in found if record.sha256])
        facts = self._facts_of(identified)
        with self._database.transaction(even_read_only=True) as sql:
            sql.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in gone])
            _write_images(sql, identified)
            sql.executemany(
                "INSERT OR REPLACE INTO files (path, signature, sha256, reason) VALUES (?, ?, ?, ?)",
                [(record.path, record.signature, record.sha256, record.reason) for record in found],
            )
            sql.executemany(_INSERT_FACT, facts)
            has_new_pseudonyms = _drop_earlier_patients(sql, identified)
        self._database.note_change()

        for record, image in identified:
            self._remember(record, image)
        self._add_facts(facts)
        if has_new_pseudonyms:
            self.facts[FactKind.PATIENT] = FactColumn()
            query = "SELECT image, kind, value FROM facts WHERE kind = ? ORDER BY rowid"
            self._add_facts(self._database.rows(query, (FactKind.PATIENT,)))
        self._detach([*gone, *(record.path for record in found)])
        for record in found:
            self._attach(FileRecord(record.path, record.signature, record.sha256, record.reason))
        self.version += 1

    def set_facts(self, kind: FactKind, values: Mapping[str, Sequence[str]], *, for_all: bool = False) -> None:
        """Give files facts of one kind, in place of those that their images had, or `for_all` that any had."""
        image_of = self.image_by_path()
        identified = [path for path in values if path in image_of]
        unidentified = [path for path in values if path not in image_of]
        new = list(dict.fromkeys((image_of[path], value) for path in identified for value in values[path]))
        waiting = [(path, kind, value) for path in unidentified for value in values[path]]
        earlier = self.facts[kind].pairs()
        replaced = {image for image, _ in earlier} if for_all else {image_of[path] for path in identified}
        waited = [(path, kind) for path in (self.waiting_facts if for_all else unidentified)]
        kept = [(image, value) for image, value in earlier if image not in replaced]

        def remember() -> None:
            self.facts[kind] = FactColumn()
            self._add_facts((image, kind, value) for image, value in kept + new)
            self._load_waiting_facts()
            self.version += 1

        with self._database.transaction() as sql:
            sql.executemany("DELETE FROM facts WHERE image = ? AND kind = ?", [(image, kind) for image in replaced])
            sql.executemany(_INSERT_FACT, [(image, kind, value) for image, value in new])
            sql.executemany("DELETE FROM waiting_facts WHERE path = ? AND kind = ?", waited)
            sql.executemany("INSERT OR IGNORE INTO waiting_facts (path, kind, value) VALUES (?, ?, ?)", waiting)
            self._database.on_commit(remember)
        self._database.note_change()

    def link_near_duplicates(self, pairs: Sequence[tuple[int, int]], compared_below: int) -> None:
        """Tie each pair of images together, and note how many images have now been searched."""
        facts = [(image, str(FactKind.NEAR_DUPLICATE), str(pair[1])) for pair in pairs for image in pair]
        with self._database.transaction(even_read_only=True) as sql:
            sql.executemany(_INSERT_FACT, facts)
            sql.execute("UPDATE compared SET below = ?", (compared_below,))
        self._add_facts(facts)
        self.compared_below = compared_below
        if facts:
            self.version += 1

    def copy(self, database: Database) -> Self:
        """Return a copy on another database, which later changes to this one do not reach."""
        duplicate = super().copy(database)
        duplicate.facts = {kind: column.copy() for kind, column in self.facts.items()}
        return duplicate

    def _load(self) -> None:
        rows = self._database.rows
        self._extend(rows("SELECT key, picture, last_path FROM images ORDER BY id"))
        for path, signature, sha256, reason in rows("SELECT path, signature, sha256, reason FROM files"):
            self._attach(FileRecord(path, signature, sha256, reason))
        self._add_facts(rows("SELECT image, kind, value FROM facts ORDER BY rowid"))
        self._load_waiting_facts()

    def _load_waiting_facts(self) -> None:
        self.waiting_facts = {}
        self.waiting_references = {}
        for path, kind, value in self._database.rows("SELECT path, kind, value FROM waiting_facts ORDER BY rowid"):
            self.waiting_facts[path] = (*self.waiting_facts.get(path, ()), (FactKind(kind), value))
            if kind == FactKind.REFERENCE:
                self.waiting_references[path] = value

    def _match(self, records: Iterable[FileRecord]) -> list[tuple[FileRecord, int]]:
        """Pair each file with its image. Pictures that are new get the next numbers."""
        new_images: dict[str | None, int] = {}
        matched = []
        for record in records:
            image = self._known_image(record)
            if image is None:
                image = new_images.setdefault(record.picture, len(self.keys) + len(new_images))
            matched.append((record, image))
        return matched

    def _known_image(self, record: FileRecord) -> int | None:
        assert record.sha256 and record.picture
        if record.sha256 in self._image_of_hash:
            return self._image_of_hash[record.sha256]
        # Format 1 took two files of one picture for two images, so an edited file first tries its own.
        earlier_file = self.files.get(record.path)
        if earlier_file and earlier_file.sha256:
            earlier_image = self._image_of_hash[earlier_file.sha256]
            if self._shows(earlier_image, record):
                return earlier_image
        return self._image_of_picture.get(record.picture)

    def _shows(self, image: int, record: FileRecord) -> bool:
        """Return whether the file holds that image's picture."""
        if self.pictures[image]:
            return self.pictures[image] == record.picture
        # All that format 1 kept of a picture is its fingerprint, which is enough for a file under the same name.
        query = "SELECT 1 FROM fingerprints WHERE image = ? AND content = ?"
        return bool(self._database.rows(query, (image, record.fingerprint)))

    def _facts_of(self, identified: Iterable[tuple[FileRecord, int]]) -> list[Fact]:
        facts: list[Fact] = []
        for record, image in identified:
            facts += [(image, kind, value) for kind, value in self.waiting_facts.get(record.path, ())]
            if record.patient:
                facts.append((image, FactKind.PATIENT, record.patient))
        return facts

    def _remember(self, record: FileRecord, image: int) -> None:
        assert record.sha256 and record.picture
        if image == len(self.keys):
            self._extend([(record.sha256, record.picture, record.path)])
        self.pictures[image] = record.picture
        self._image_of_picture.setdefault(record.picture, image)
        self._image_of_hash[record.sha256] = image
        self.waiting_facts.pop(record.path, None)
        self.waiting_references.pop(record.path, None)

    def _extend(self, images: Sequence[tuple[str, str | None, str]]) -> None:
        """Add images, each as its key, its picture's hash and its last path."""
        keys = [key for key, _, _ in images]
        for image, (_, picture, _) in enumerate(images, start=len(self.keys)):
            if picture:
                self._image_of_picture.setdefault(picture, image)
        self.keys += keys
        self.hashes += keys
        self.seeds += bytes.fromhex("".join(key[:16] for key in keys))
        self.pictures += [picture for _, picture, _ in images]
        self.paths += [path for _, _, path in images]
        self.copies += [()] * len(images)
        self.present += bytes(len(images))

    def _add_facts(self, facts: Iterable[Fact]) -> None:
        columns: dict[str, FactColumn] = {str(kind): column for kind, column in self.facts.items()}
        for image, kind, value in facts:
            columns[kind].add(image, value)

    def _attach(self, record: FileRecord) -> None:
        self.files[record.path] = record
        if record.sha256:
            image = self._image_of_hash[record.sha256]
            self._set_copies(image, [*self.copies[image], record.path])
        else:
            self.skipped[record.path] = record.reason or ""

    def _detach(self, paths: Iterable[str]) -> None:
        for path in paths:
            record = self.files.pop(path, None)
            self.skipped.pop(path, None)
            if record and record.sha256:
                image = self._image_of_hash[record.sha256]
                self._set_copies(image, [other for other in self.copies[image] if other != path])

    def _set_copies(self, image: int, paths: list[str]) -> None:
        paths.sort()
        self.copies[image] = tuple(paths)
        self.present[image] = bool(paths)
        if paths:
            first = self.files[paths[0]]
            assert first.sha256
            self.paths[image] = first.path
            self.hashes[image] = first.sha256


def _drop_earlier_patients(sql: sqlite3.Connection, identified: Sequence[tuple[FileRecord, int]]) -> bool:
    """Delete the patient ids that files no longer have, and return whether there were any.

    An anonymiser may give an old pseudonym to somebody else, and keeping both would chain all patients into one group.
    """
    rows = [(image, FactKind.PATIENT, record.patient) for record, image in identified if record.patient]
    latest = list({row[0]: row for row in rows}.values())
    return sql.executemany("DELETE FROM facts WHERE image = ? AND kind = ? AND value <> ?", latest).rowcount > 0


def _write_images(sql: sqlite3.Connection, identified: Sequence[tuple[FileRecord, int]]) -> None:
    sql.executemany(
        "INSERT INTO images (id, key, last_path, picture) VALUES (?, ?, ?, ?) "
        "ON CONFLICT (id) DO UPDATE SET last_path = excluded.last_path, picture = excluded.picture",
        [(image, record.sha256, record.path, record.picture) for record, image in identified],
    )
    sql.executemany(
        "INSERT OR IGNORE INTO file_hashes (sha256, image) VALUES (?, ?)",
        [(record.sha256, image) for record, image in identified],
    )
    sql.executemany(
        "INSERT OR IGNORE INTO fingerprints (image, content) VALUES (?, ?)",
        [(image, record.fingerprint) for record, image in identified if record.fingerprint],
    )
    sql.executemany("DELETE FROM waiting_facts WHERE path = ?", [(record.path,) for record, _ in identified])
