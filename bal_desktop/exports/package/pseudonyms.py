"""The package's names for images, lesions, patients and readers, and the key that leads back from them."""

import hashlib
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from bal_desktop.atomic import write_whole
from bal_desktop.core.state import State
from bal_desktop.reports.effort import reader_names
from bal_desktop.tables.writing import Cell, as_csv

KEY_COLUMNS = ("pseudonym", "file_name", "original", "sha256", "lesion", "patient")
DIGEST_BYTES = 8
"""Enough that no two of a million images share a pseudonym, but for a chance of one in 30 million."""


class Pseudonyms:
    """Gives an image the same name in every package of its study, so that no key can lead to the wrong patient.

    A name is a one-way hash of the hash of the image's first file, and owes nothing to a path or an id.
    """

    def __init__(self, state: State) -> None:
        self._keys = state.catalogue.keys
        self._pool = state.pool
        self.readers = {name: f"reader_{number}" for number, name in enumerate(reader_names(state), start=1)}
        """By their real names. The numbers are those of the report."""

    def image(self, image: int) -> str:
        """Name an image."""
        return self._name("image", image)

    def lesion(self, image: int) -> str:
        """Name an image's lesion."""
        return self._name("lesion", self._pool.lesion[image])

    def patient(self, image: int) -> str:
        """Name an image's group."""
        return self._name("patient", self._pool.group[image])

    def _name(self, kind: str, image: int) -> str:
        digest = hashlib.blake2b(self._keys[image].encode(), digest_size=DIGEST_BYTES, person=kind.encode())
        return f"{kind}_{digest.hexdigest()}"


def write_key(package: Path, state: State, pseudonyms: Pseudonyms, file_names: Mapping[int, str]) -> Path:
    """Write the key beside a package, under a name that no other file has, and return its path.

    It has a row for each file of an image that the package holds or has answers about, and for each reader.
    """
    catalogue = state.catalogue
    answered = (state.questions.by_id[answer.question].image for answer in state.log.answers)
    rows: list[list[Cell]] = []
    for image in sorted({*file_names, *answered}, key=pseudonyms.image):
        names = [pseudonyms.image(image), file_names.get(image)]
        owners = [pseudonyms.lesion(image), pseudonyms.patient(image)]
        hashes = {path: catalogue.files[path].sha256 for path in catalogue.copies[image]}
        for path, sha256 in (hashes or {f"{catalogue.paths[image]} (missing)": catalogue.hashes[image]}).items():
            rows.append([*names, path, sha256, *owners])
    rows += [[pseudonym, None, name, None, None, None] for name, pseudonym in pseudonyms.readers.items()]

    content = as_csv(KEY_COLUMNS, rows)
    key = _place_for(package, content)
    write_whole(key, content)
    return key


def _place_for(package: Path, content: bytes) -> Path:
    """Return the first of "NAME key.csv", "NAME key 2.csv" and so on that is free, or holds this very key."""
    places = (package.with_name(f"{package.name} key{f' {n}' if n > 1 else ''}.csv") for n in count(1))
    return next(place for place in places if not place.exists() or (place.is_file() and place.read_bytes() == content))
