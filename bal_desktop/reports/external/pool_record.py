"""Recognising the pool's pictures among other images, from a record that leaves the clinic with the model.

The record has 8 bytes for each picture, to know it again, and 64 bytes to know its near-duplicates. Those are the signs
of 512 fixed mixtures of its fingerprint's spectrum, which give back a grey blur of 12×12 pixels at best. Neither part
names an image, and both are sorted, so that they keep nothing of the pool's order.

Axes: N images, M images of the pool, F frequencies along a side, B bits.
"""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from bal_desktop.arrays import Bools
from bal_desktop.errors import InputError
from bal_desktop.images.near_duplicates import FREQUENCIES, MIN_CORRELATION, Floats32, spectra_of
from bal_desktop.progress import Progress, Stage
from bal_desktop.store.catalogue import Catalogue

FILE = "pool.safetensors"
BITS = 512
CHUNK_VALUES = 2**24


class PoolRecord(NamedTuple):
    """What is kept of a pool in order to tell whether an image was in it."""

    digests: NDArray[np.uint64]
    sketches: NDArray[np.uint8]

    @classmethod
    def of(cls, catalogue: Catalogue) -> Self:
        """Record every image that a study has ever had."""
        pictures = [picture for picture in catalogue.pictures if picture]
        spectra_mff = spectra_of(b"".join(content for _, content in catalogue.fingerprints()))
        signs_mb = _mixtures(spectra_mff[spectra_mff.any((1, 2))]) > 0
        return cls(np.unique(_digests(pictures)), np.unique(np.packbits(signs_mb, axis=1), axis=0))

    @classmethod
    def load(cls, model: Path) -> Self | None:
        """Read the record in an exported model's folder, if it has one. Raise `InputError` if that is damaged."""
        if not (model / FILE).exists():
            return None
        try:
            return cls(**safetensors.numpy.load_file(model / FILE))
        except (OSError, TypeError, safetensors.SafetensorError) as error:
            raise InputError(f"The model {model} is damaged ({error}). Copy or export it again.") from error

    def save(self, model: Path) -> None:
        """Write the record into an exported model's folder."""
        (model / FILE).write_bytes(safetensors.numpy.save(self._asdict()))

    def has_pictures(self, pictures: Sequence[str]) -> Bools:
        """Mark those of these hashes of pictures that the pool has."""
        return np.isin(_digests(pictures), self.digests)

    def has_near_duplicates(self, fingerprints: bytes, progress: Progress) -> Bools:
        """Mark the images that the pool has in any size, quality or orientation. Their fingerprints lie end to end."""
        spectra_nff = spectra_of(fingerprints)
        signs_mb = 2 * np.unpackbits(self.sketches, axis=1).astype(np.float32) - 1
        found_n = np.zeros(len(spectra_nff), dtype=bool)
        chunk = max(1, CHUNK_VALUES // max(BITS, len(signs_mb)))
        for start in range(0, len(spectra_nff), chunk):
            progress(Stage.COMPARING, start, len(spectra_nff))
            rows = slice(start, start + chunk)
            for turned_nff in _orientations(spectra_nff[rows]):
                mixtures_nb = _mixtures(turned_nff)
                # The share of the mixtures' size that agrees with a picture's signs estimates their correlation.
                best_n = (mixtures_nb @ signs_mb.T).max(1, initial=0)
                found_n[rows] |= best_n > MIN_CORRELATION * np.abs(mixtures_nb).sum(1)
        return found_n


def _digests(pictures: Sequence[str]) -> NDArray[np.uint64]:
    """Hash the hashes again, so that none can be looked up in a study or in its exports."""
    digests = b"".join(hashlib.blake2b(picture.encode(), digest_size=8).digest() for picture in pictures)
    return np.frombuffer(digests, "<u8")


def _mixtures(spectra_nff: Floats32) -> Floats32:
    """Add up each spectrum with `BITS` sets of signs, from a hash, as no library promises its random stream."""
    stream = hashlib.shake_256(b"BAL Desktop").digest(FREQUENCIES**2 * BITS // 8)
    weights = 2 * np.unpackbits(np.frombuffer(stream, np.uint8)).astype(np.float32) - 1
    return np.asarray(spectra_nff.reshape(-1, FREQUENCIES**2) @ weights.reshape(-1, BITS), dtype=np.float32)


def _orientations(spectra_nff: Floats32) -> Iterable[Floats32]:
    """Yield the spectra of the pictures in all eight positions. Mirroring an axis negates its odd frequencies."""
    mirror_f = (-1) ** np.arange(FREQUENCIES)
    for turned_nff in (spectra_nff, spectra_nff.mT):
        yield turned_nff
        yield turned_nff * mirror_f
        yield turned_nff * mirror_f[:, None]
        yield turned_nff * mirror_f * mirror_f[:, None]
