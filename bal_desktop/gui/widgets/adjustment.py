"""Changing how a picture is shown. The file, and what the model reads, stay as they are."""

from typing import NamedTuple, Self

import numpy as np
from PySide6.QtGui import QImage

STEP = 10
LIMIT = 80
MID_GREY = 128


class Adjustment(NamedTuple):
    """Quarter turns to the right, and changes of brightness and contrast in percent."""

    turns: int = 0
    brightness: int = 0
    contrast: int = 0

    def changed(self, *, turns: int = 0, brightness: int = 0, contrast: int = 0) -> Self:
        """Return this with that many more steps of each, within the limits."""
        return self._replace(
            turns=(self.turns + turns) % 4,
            brightness=_limited(self.brightness + STEP * brightness),
            contrast=_limited(self.contrast + STEP * contrast),
        )

    @property
    def changes_colours(self) -> bool:
        """Whether the pixels on screen differ from the file's."""
        return bool(self.brightness or self.contrast)

    @property
    def description(self) -> str:
        """What has been changed, in words. It is empty if nothing has."""
        parts = [
            f"Brightness {self.brightness:+}%" if self.brightness else "",
            f"Contrast {self.contrast:+}%" if self.contrast else "",
            f"Rotated {90 * self.turns}°" if self.turns else "",
        ]
        return "  ·  ".join(part for part in parts if part).replace("-", "−")

    def recolour(self, image: QImage) -> None:
        """Apply the brightness and the contrast to an opaque image of 32 bits a pixel, in place."""
        # Brightness is a gain, as a longer exposure is, so that hues stay.
        levels = np.arange(256) * (1 + self.brightness / 100)
        levels = MID_GREY + (levels - MID_GREY) * (1 + self.contrast / 100)
        table = levels.round().clip(0, 255).astype(np.uint8)
        pixels = memoryview(image.bits())
        pixels[:] = pixels.tobytes().translate(table.tobytes())
        np.frombuffer(pixels, np.uint32)[:] |= np.uint32(0xFF000000)


def _limited(percent: int) -> int:
    return min(max(percent, -LIMIT), LIMIT)
