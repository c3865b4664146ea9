"""From image files to cached rows: a backbone's features, or pixels for a network."""

import os
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray
from PIL import Image, ImageOps
from torch import Tensor

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images import is_shown_as_before, load_identified
from bal_desktop.progress import Progress, Stage
from bal_desktop.store.cache import FeatureCache

SAVE_SECONDS = 2.0
CHECKED_AT_ONCE = 256
DECODERS = min(16, os.cpu_count() or 1)

Square = NDArray[np.uint8]
"""The pixels of an image's central square, as [H, W, 3]."""


class ImageFile(NamedTuple):
    """A file, and the hash that its content must have."""

    file: Path
    sha256: str


class DamagedRowError(Exception):
    """A row of the cache is not one that its encoder can have written."""


class Encoder(Protocol):
    """Turns squares of pixels into rows of the cache, and rows into tensors."""

    recipe: str
    """The name of its cache."""
    side: int

    def start(self, progress: Progress) -> int:
        """Get ready to encode, and return how many squares to pass at once."""

    def encode(self, squares: Sequence[Square]) -> list[bytes]:
        """Return one row for each square."""

    def decode(self, rows: Sequence[bytes]) -> Tensor:
        """Return any number of rows as one tensor, or raise `DamagedRowError`."""


class Features:
    """An encoder with its cache, whose rows are found by the hash of their file."""

    def __init__(self, cache_folder: Path, encoder: Encoder) -> None:
        self.encoder = encoder
        self.cache = FeatureCache(cache_folder / f"{encoder.recipe}.sqlite")
        self.unchecked = self.cache.unchecked()
        """The hashes whose rows are from version 0.1.0, which decoded some kinds of file to a wrong picture."""
        self.cached = self.cache.hashes()

    def extract(self, files: Sequence[ImageFile], progress: Progress) -> Generator[int, None, None]:
        """Compute and cache rows, yielding the count of files done so far. An unreadable file is left without one."""
        if self.unchecked.isdisjoint(file.sha256 for file in files):
            yield from self._compute(files, progress)
            return
        # Checking reads each file, so it goes in parts, between which the caller can stop.
        for start in range(0, len(files), CHECKED_AT_ONCE):
            part = files[start : start + CHECKED_AT_ONCE]
            self._confirm_old_rows(part)
            lacking = [index for index, file in enumerate(part) if file.sha256 not in self.cached]
            with closing(self._compute([part[index] for index in lacking], progress)) as computing:
                for done in computing:
                    yield start + lacking[done - 1] + 1
            yield start + len(part)

    def extract_missing(self, files: Sequence[ImageFile], progress: Progress, stage: Stage) -> None:
        """Compute and cache the rows that the cache lacks, reporting progress under `stage`."""
        missing = {file.sha256: file for file in files if file.sha256 not in self.cached}
        for done in self.extract(list(missing.values()), progress):
            progress(stage, done, len(missing))

    def load(self, hashes: Sequence[str]) -> Tensor:
        """Return cached rows as one tensor.

        Raises:
            CacheDamagedError: A row is missing or cannot be decoded.
        """
        rows = self.cache.features(hashes)
        try:
            return self.encoder.decode(rows)
        except DamagedRowError as error:
            raise self.cache.emptied() from error

    def _confirm_old_rows(self, files: Sequence[ImageFile]) -> None:
        """Take into use the unchecked rows of the files that still decode to the same picture."""
        unchecked = [file for file in files if file.sha256 in self.unchecked]
        with ThreadPoolExecutor(DECODERS) as readers:
            are_same = list(readers.map(lambda file: is_shown_as_before(*file), unchecked))
        confirmed = {file.sha256 for file in compress(unchecked, are_same)}
        self.cache.confirm(confirmed)
        self.unchecked -= confirmed
        self.cached.update(confirmed)

    def _compute(self, files: Sequence[ImageFile], progress: Progress) -> Generator[int, None, None]:
        if not files:
            return
        size = self.encoder.start(progress)
        unsaved: dict[str, bytes] = {}
        save_at = time.monotonic() + SAVE_SECONDS
        with ThreadPoolExecutor(DECODERS) as decoders:
            try:
                decoding = decoders.map(self._square_or_none, files[:size])
                for start in range(0, len(files), size):
                    end = start + size
                    squares = list(decoding)
                    # The next batch is decoded while this one is encoded.
                    decoding = decoders.map(self._square_or_none, files[end : end + size])
                    unsaved.update(self._encode(files[start:end], squares))
                    if time.monotonic() > save_at:
                        self._save(unsaved)
                        save_at = time.monotonic() + SAVE_SECONDS
                    yield min(end, len(files))
            finally:
                self._save(unsaved)

    def _encode(self, files: Sequence[ImageFile], squares: Sequence[Square | None]) -> dict[str, bytes]:
        readable = {file.sha256: square for file, square in zip(files, squares, strict=True) if square is not None}
        if not readable:
            return {}
        rows = self.encoder.encode(list(readable.values()))
        return dict(zip(readable, rows, strict=True))

    def _save(self, unsaved: dict[str, bytes]) -> None:
        self.cache.add_features(unsaved.items())
        self.cached.update(unsaved)
        self.unchecked.difference_update(unsaved)
        unsaved.clear()

    def _square_or_none(self, file: ImageFile) -> Square | None:
        try:
            return central_square(file, self.encoder.side)
        except UnreadableImageError:
            return None


@dataclass(frozen=True)
class StoredRows:
    """Inputs that stay on disk until they are asked for."""

    features: Features
    hashes: Sequence[str]

    def __len__(self) -> int:
        return len(self.hashes)

    def __getitem__(self, images: Tensor) -> Tensor:
        return self.features.load([self.hashes[image] for image in images.tolist()])


def stack_rows(rows: Sequence[bytes], dtype: DTypeLike, length: int) -> Tensor:
    """Return rows of `length` values each as one matrix, or raise `DamagedRowError` if one has another size."""
    row_bytes = length * np.dtype(dtype).itemsize
    if any(len(row) != row_bytes for row in rows):
        raise DamagedRowError
    values = np.frombuffer(bytearray().join(rows), dtype)
    return torch.from_numpy(values.reshape(len(rows), length))


def central_square(file: ImageFile, side: int) -> Square:
    """Decode a file, and return its central square resized to `side` pixels."""
    image = load_identified(file.file, file.sha256, at_least=2 * side)
    return np.asarray(ImageOps.fit(image, (side, side), Image.Resampling.BICUBIC))
