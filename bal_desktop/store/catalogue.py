"""Which images the study knows, which files hold them now, and what the user's tables said about them."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from bal_desktop.store.database import Database


class FactKind(StrEnum):
    REFERENCE = "reference"
    LESION = "lesion"
    GROUP = "group"
    PATIENT = "patient"
    """From a DICOM tag."""
    LIKENESS = "likeness"
    IMPORTED = "imported"
    DETAIL = "detail"


class FileRecord(NamedTuple):
    """A file within the image folder: either the hash of its image or the reason it was skipped."""

    path: str
    signature: str
    sha256: str | None
    reason: str | None
    sketch: bytes | None = None
    """Enough of the picture to find its near-duplicates."""
    patient: str | None = None


Facts = Mapping[str, Mapping[FactKind, str]]
"""By file path. A fact waits under its path until that file is identified, and then belongs to the content."""


def save_waiting_facts(database: Database, facts: Facts) -> None:
    with database.transaction() as sql:
        rows = [(path, kind, value) for path, known in facts.items() for kind, value in known.items()]
        sql.executemany("INSERT INTO waiting_facts VALUES (?, ?, ?)", rows)


class Values:
    """One kind of fact, as columns that numpy can take at once. Each value is numbered when first seen."""

    def __init__(self) -> None:
        self.images, self.numbers = array("q"), array("q")
        self.number_of: dict[str, int] = {}

    def add(self, image: int, value: str) -> None:
        self.images.append(image)
        self.numbers.append(self.number_of.setdefault(value, len(self.number_of)))

    def pairs(self) -> list[tuple[int, str]]:
        return list(zip(self.images, map(list(self.number_of).__getitem__, self.numbers), strict=True))


class Catalogue:
    """Images are numbered from 0 in the order they were first seen, and are never removed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        images = database.rows("SELECT sha256, last_path FROM images ORDER BY id")
        self.hashes: list[str] = [sha256 for sha256, _ in images]
        self.path: list[str] = [path for _, path in images]
        """A file that holds each image, or the last one that did."""
        self.copies: list[tuple[str, ...]] = [()] * len(images)
        """Every file that holds each image now."""
        self.files: dict[str, FileRecord] = {}
        self.facts = {kind: Values() for kind in FactKind}
        self._add_facts(database.rows("SELECT image, kind, value FROM facts ORDER BY rowid"))
        self.seeds = array("Q", map(_seed, self.hashes))
        """The start of each hash, as a number."""
        self.present = bytearray(len(images))
        self.skipped: dict[str, str] = {}
        """The reason, by path."""
        self.waiting_references: dict[str, str] = {}
        """The class of each reference whose file is still to be identified, by path."""
        self.waiting: dict[str, dict[FactKind, str]] = {}
        self.compared_below: int = database.rows("SELECT below FROM compared")[0][0]
        """Images with lower numbers have been searched for near-duplicates."""
        self.version = 0
        self._image_of = {sha256: image for image, sha256 in enumerate(self.hashes)}
        for path, signature, image, reason in database.rows("SELECT path, signature, image, reason FROM files"):
            self._attach(FileRecord(path, signature, None if image is None else self.hashes[image], reason))
        for path, kind, value in database.rows("SELECT path, kind, value FROM waiting_facts"):
            self.waiting.setdefault(path, {})[FactKind(kind)] = value
            if kind == FactKind.REFERENCE:
                self.waiting_references[path] = value

    def update(self, found: Sequence[FileRecord], gone: Sequence[str]) -> None:
        if not found and not gone:
            return
        fresh: dict[str, int] = {}
        placed: list[tuple[FileRecord, int | None]] = []
        for record in found:
            image = self.image_of(record.sha256)
            if record.sha256 and image is None:
                image = fresh.setdefault(record.sha256, len(self.hashes) + len(fresh))
            placed.append((record, image))
        identified = [(record, image) for record, image in placed if image is not None]
        facts = [
            (image, str(kind), value)
            for record, image in identified
            for kind, value in self.waiting.get(record.path, {}).items()
        ]
        facts += [(image, str(FactKind.PATIENT), record.patient) for record, image in identified if record.patient]
        with self._database.transaction() as sql:
            sql.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in gone])
            sql.executemany(
                "INSERT INTO images VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET last_path = excluded.last_path",
                [(image, record.sha256, record.path) for record, image in identified],
            )
            sql.executemany(
                "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)",
                [(record.path, record.signature, image, record.reason) for record, image in placed],
            )
            sketches = [(image, record.sketch) for record, image in identified if record.sketch]
            sql.executemany("INSERT OR IGNORE INTO sketches VALUES (?, ?)", sketches)
            sql.executemany("INSERT OR IGNORE INTO facts VALUES (?, ?, ?)", facts)
            sql.executemany("DELETE FROM waiting_facts WHERE path = ?", [(record.path,) for record, _ in identified])
        self._database.note_change()
        self._image_of |= fresh
        self.hashes += fresh
        self.seeds.extend(map(_seed, fresh))
        self.present += bytes(len(fresh))
        self.path += [""] * len(fresh)
        self.copies += [()] * len(fresh)
        self._add_facts(facts)
        self._detach([*gone, *(record.path for record in found)])
        for record in found:
            self._attach(record)
        for record, _ in identified:
            self.waiting.pop(record.path, None)
            self.waiting_references.pop(record.path, None)
        self.version += 1

    def set_facts(self, kind: FactKind, values: Sequence[tuple[str, str]], *, for_all: bool = False) -> None:
        """By hash. They replace those of that kind that the same images had, or that all had."""
        facts = list(dict.fromkeys((self._image_of[sha256], str(kind), value) for sha256, value in values))
        earlier = self.facts[kind].pairs()
        replaced = {(fact[0], str(kind)) for fact in (earlier if for_all else facts)}
        with self._database.transaction() as sql:
            sql.executemany("DELETE FROM facts WHERE image = ? AND kind = ?", replaced)
            sql.executemany("INSERT INTO facts VALUES (?, ?, ?)", facts)
        self._database.note_change()
        self.facts[kind] = Values()
        self._add_facts([(image, kind, value) for image, value in earlier if (image, kind) not in replaced])
        self._add_facts(facts)
        self.version += 1

    def sketches(self) -> list[tuple[int, bytes]]:
        return self._database.rows("SELECT image, content FROM sketches")

    def link_twins(self, pairs: Sequence[tuple[int, int]], compared_below: int) -> None:
        facts = [(image, str(FactKind.LIKENESS), str(pair[1])) for pair in pairs for image in pair]
        with self._database.transaction() as sql:
            sql.executemany("INSERT OR IGNORE INTO facts VALUES (?, ?, ?)", facts)
            sql.execute("UPDATE compared SET below = ?", (compared_below,))
        self._add_facts(facts)
        self.compared_below = compared_below
        self.version += bool(facts)

    def hash_by_path(self) -> dict[str, str]:
        return {path: record.sha256 for path, record in self.files.items() if record.sha256}

    def image_of(self, sha256: str | None) -> int | None:
        return self._image_of.get(sha256 or "")

    def _add_facts(self, facts: Iterable[tuple[int, str, str]]) -> None:
        by_name: dict[str, Values] = {str(kind): values for kind, values in self.facts.items()}
        for image, kind, value in facts:
            by_name[kind].add(image, value)

    def _attach(self, record: FileRecord) -> None:
        self.files[record.path] = record._replace(sketch=None) if record.sketch else record
        if record.sha256:
            image = self._image_of[record.sha256]
            self._set_copies(image, [*self.copies[image], record.path])
        else:
            self.skipped[record.path] = record.reason or ""

    def _detach(self, paths: Iterable[str]) -> None:
        for path in paths:
            record = self.files.pop(path, None)
            self.skipped.pop(path, None)
            if record and record.sha256:
                image = self._image_of[record.sha256]
                self._set_copies(image, [copy for copy in self.copies[image] if copy != path])

    def _set_copies(self, image: int, paths: list[str]) -> None:
        self.copies[image], self.present[image] = tuple(sorted(paths)), bool(paths)
        if paths:
            self.path[image] = self.copies[image][0]


def _seed(sha256: str) -> int:
    return int.from_bytes(bytes.fromhex(sha256[:16]), "little")
