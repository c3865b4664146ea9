"""Image files to cached rows: a backbone's features, or pixels for a network."""

import os
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images import load_identified
from bal_desktop.progress import Progress, Stage
from bal_desktop.store.cache import FeatureCache

SAVE_SECONDS = 2.0
DECODERS = min(16, os.cpu_count() or 1)


class Source(NamedTuple):
    file: Path
    sha256: str


class Encoder(Protocol):
    recipe: str
    """Names its cache."""
    side: int

    def start(self, progress: Progress) -> int:
        """Get ready, and say how many images to pass at once."""

    def encode(self, prepared: Sequence[NDArray[np.uint8]]) -> list[bytes]: ...

    def decode(self, rows: Sequence[bytes]) -> Tensor: ...


class Features:
    def __init__(self, cache_folder: Path, encoder: Encoder) -> None:
        self.encoder = encoder
        self.cache = FeatureCache(cache_folder / f"{encoder.recipe}.sqlite")
        self.cached = self.cache.hashes()

    def read(self, sources: Sequence[Source], progress: Progress) -> Generator[int, None, None]:
        """Compute and cache rows, yielding the count done so far. An unreadable file is left without one."""
        if not sources:
            return
        size = self.encoder.start(progress)
        unsaved: dict[str, bytes] = {}
        due = time.monotonic() + SAVE_SECONDS
        with ThreadPoolExecutor(DECODERS) as decoders:
            try:
                decoding = decoders.map(self._prepared, sources[:size])
                for start in range(0, len(sources), size):
                    batch = zip(sources[start : start + size], list(decoding), strict=True)
                    decoding = decoders.map(self._prepared, sources[start + size : start + 2 * size])
                    if ready := {source.sha256: pixels for source, pixels in batch if pixels is not None}:
                        unsaved.update(zip(ready, self.encoder.encode(list(ready.values())), strict=True))
                    if time.monotonic() > due:
                        self._save(unsaved)
                        due = time.monotonic() + SAVE_SECONDS
                    yield min(start + size, len(sources))
            finally:
                self._save(unsaved)

    def extract_missing(self, sources: Sequence[Source], progress: Progress, stage: Stage) -> None:
        missing = list({source.sha256: source for source in sources if source.sha256 not in self.cached}.values())
        for done in self.read(missing, progress):
            progress(stage, done, len(missing))

    def load(self, hashes: Sequence[str]) -> Tensor:
        rows = self.cache.features(hashes)
        try:
            return self.encoder.decode(rows)
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise self.cache.emptied() from error

    def _save(self, unsaved: dict[str, bytes]) -> None:
        self.cache.add_features(unsaved.items())
        self.cached.update(unsaved)
        unsaved.clear()

    def _prepared(self, source: Source) -> NDArray[np.uint8] | None:
        try:
            return central_square(source, self.encoder.side)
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


def central_square(source: Source, side: int) -> NDArray[np.uint8]:
    image = load_identified(source.file, source.sha256, at_least=2 * side)
    return np.asarray(ImageOps.fit(image, (side, side), Image.Resampling.BICUBIC))
