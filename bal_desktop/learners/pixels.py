"""Images at a network's size, kept in the cache so that training never decodes an original twice."""

import io
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from bal_desktop.progress import Progress

RAW_UP_TO = 64
"""Larger squares are kept as JPEG of high quality, in a fifth of the space."""


class Pixels:
    def __init__(self, side: int) -> None:
        self.recipe, self.side = f"pixels-{side}-v1", side

    def start(self, progress: Progress) -> int:
        return 64

    def encode(self, prepared: Sequence[NDArray[np.uint8]]) -> list[bytes]:
        return [square.tobytes() if self.side <= RAW_UP_TO else _compressed(square) for square in prepared]

    def decode(self, rows: Sequence[bytes]) -> Tensor:
        """[N, 3, H, W] between 0 and 255."""
        raw = (
            rows
            if self.side <= RAW_UP_TO
            else [Image.open(io.BytesIO(row), formats=["JPEG"]).tobytes() for row in rows]
        )
        pixels = torch.frombuffer(bytearray().join(raw), dtype=torch.uint8)
        return pixels.view(len(rows), self.side, self.side, 3).permute(0, 3, 1, 2)


def _compressed(square: NDArray[np.uint8]) -> bytes:
    Image.fromarray(square).save(content := io.BytesIO(), "JPEG", quality=95, subsampling=0)
    return content.getvalue()
