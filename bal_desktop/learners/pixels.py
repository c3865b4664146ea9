"""Images at a network's size, kept in the cache so that training never decodes an original twice."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image
from torch import Tensor

from bal_desktop.learners.features import DamagedRowError, Square, stack_rows
from bal_desktop.progress import Progress

MAX_RAW_SIDE = 64
"""Larger squares are kept as JPEG of high quality, in a fifth of the space."""
BATCH = 64


class Pixels:
    """An encoder whose rows are the squares themselves."""

    def __init__(self, side: int) -> None:
        self.recipe = f"pixels-{side}-v1"
        self.side = side

    def start(self, progress: Progress) -> int:
        """Return how many squares to pass at once."""
        return BATCH

    def encode(self, squares: Sequence[Square]) -> list[bytes]:
        """Return each square as raw bytes if it is small, and otherwise as JPEG."""
        if self.side <= MAX_RAW_SIDE:
            return [square.tobytes() for square in squares]
        return [_as_jpeg(square) for square in squares]

    def decode(self, rows: Sequence[bytes]) -> Tensor:
        """Return the rows as [N, 3, H, W], between 0 and 255."""
        if self.side > MAX_RAW_SIDE:
            rows = [_from_jpeg(row) for row in rows]
        pixels = stack_rows(rows, np.uint8, length=self.side * self.side * 3)
        return pixels.view(len(rows), self.side, self.side, 3).permute(0, 3, 1, 2)


def _as_jpeg(square: Square) -> bytes:
    content = io.BytesIO()
    Image.fromarray(square).save(content, "JPEG", quality=95, subsampling=0)
    return content.getvalue()


def _from_jpeg(row: bytes) -> bytes:
    try:
        return Image.open(io.BytesIO(row), formats=["JPEG"]).tobytes()
    except OSError as error:
        raise DamagedRowError from error
