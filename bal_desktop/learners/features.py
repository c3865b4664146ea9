"""Image files to cached backbone features, and those to the head's input."""

import hashlib
import os
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images import load_identified
from bal_desktop.learners import backbone
from bal_desktop.learners.device import best_device
from bal_desktop.learners.projection import Projection, fit_projection
from bal_desktop.learners.weights import find_weights
from bal_desktop.progress import Progress
from bal_desktop.store.cache import FeatureCache

PROJECTION_IMAGES = 4096
SAVE_SECONDS = 2.0
CHUNK = 2048


class Source(NamedTuple):
    file: Path
    sha256: str


class Features:
    def __init__(self, cache_folder: Path) -> None:
        self.device = best_device()
        self._cache = FeatureCache(cache_folder / f"{backbone.RECIPE}.sqlite")
        self.cached = self._cache.hashes()
        self._backbone: backbone.Backbone | None = None

    def read(self, sources: Sequence[Source], progress: Progress) -> Generator[int, None, None]:
        """Compute and cache features, yielding the count done so far. An unreadable file is left without any."""
        if not sources:
            return
        self._backbone = self._backbone or backbone.Backbone(find_weights(progress), self.device)
        size = self._backbone.batch_size
        unsaved: dict[str, bytes] = {}
        due = time.monotonic() + SAVE_SECONDS
        with ThreadPoolExecutor(2 if self.device.type == "cpu" else os.cpu_count()) as decoders:
            try:
                decoding = decoders.map(_prepared, sources[:size])
                for start in range(0, len(sources), size):
                    batch = zip(sources[start : start + size], list(decoding), strict=True)
                    decoding = decoders.map(_prepared, sources[start + size : start + 2 * size])
                    if ready := {source.sha256: pixels for source, pixels in batch if pixels is not None}:
                        rows = self._backbone(list(ready.values()))
                        unsaved |= {sha256: row.tobytes() for sha256, row in zip(ready, rows, strict=True)}
                    if time.monotonic() > due:
                        self._save(unsaved)
                        due = time.monotonic() + SAVE_SECONDS
                    yield min(start + size, len(sources))
            finally:
                self._save(unsaved)

    def projection(self, hashes: Sequence[str], checkpoint: Callable[[], None], *, keep: bool) -> Projection:
        # Hashes are as good as random, so the lowest are a fair sample that does not depend on any order.
        sample = sorted(hashes)[:PROJECTION_IMAGES]
        key = hashlib.sha256("".join(sample).encode()).hexdigest()
        if content := self._cache.projection(key):
            tensors = safetensors.torch.load(content)
        else:
            tensors = fit_projection(self._raw(sample), checkpoint)._asdict()
            if keep:
                self._cache.add_projection(key, safetensors.torch.save(tensors))
        return Projection(**{name: tensor.to(self.device) for name, tensor in tensors.items()})

    def projected(self, projection: Projection, hashes: Sequence[str], checkpoint: Callable[[], None]) -> Tensor:
        features_nd = projection.matrix.new_empty(len(hashes), projection.matrix.shape[1])
        for start in range(0, len(hashes), CHUNK):
            checkpoint()
            features_nd[start : start + CHUNK] = projection(self._raw(hashes[start : start + CHUNK]))
        return features_nd

    def _raw(self, hashes: Sequence[str]) -> Tensor:
        return torch.frombuffer(self._cache.features(hashes), dtype=torch.float16).view(-1, backbone.WIDTH)

    def _save(self, unsaved: dict[str, bytes]) -> None:
        self._cache.add_features(unsaved.items())
        self.cached.update(unsaved)
        unsaved.clear()


def _prepared(source: Source) -> NDArray[np.uint8] | None:
    try:
        return backbone.prepare(load_identified(source.file, source.sha256, at_least=2 * backbone.SIDE))
    except UnreadableImageError:
        return None
