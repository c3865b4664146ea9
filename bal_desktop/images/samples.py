"""Bringing samples of any depth to 8 bits. Pillow's own conversions clip them, or drop their low bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Samples = NDArray[Any]
"""Pixels of any numeric type, as [H, W] or [H, W, channels]."""
Bytes = NDArray[np.uint8]


def scaled(samples: Samples, black: float, white: float) -> Bytes:
    """Map the range from `black` to `white` to that from 0 to 255, and clip the rest."""
    if samples.dtype == np.uint8 and black == 0 and white == 255:
        return samples
    if samples.dtype == np.uint16:
        # A table needs no copy of a large picture in floating point.
        return scaled(np.arange(2**16), black, white)[samples]
    levels = np.subtract(samples, black, dtype=np.result_type(samples, np.float32))
    levels *= 255 / ((white - black) or 1)
    return np.nan_to_num(levels, copy=False).clip(0, 255).round().astype(np.uint8)


def extremes(samples: Samples) -> tuple[float, float]:
    """Return the lowest and the highest of the finite samples."""
    finite = samples[np.isfinite(samples)] if samples.dtype.kind == "f" else samples
    if not finite.size:
        return 0, 0
    return float(finite.min()), float(finite.max())


def black_and_white(samples: Samples, bits: int) -> tuple[float, float]:
    """Return the values that stand for black and for white, in samples that are said to have `bits` bits."""
    if samples.dtype.kind in "ub" and bits < 16:
        return 0, 2**bits - 1
    lowest, highest = extremes(samples)
    if lowest < -highest / 4:  # More than what sharpening leaves below black.
        return lowest, highest
    if samples.dtype.kind == "f":
        if highest <= 1:
            return 0, 1
        return 0, 255 if 64 <= highest <= 255 else highest
    if samples.dtype.kind == "i" and highest >= 2 ** (bits - 2):
        return 0, 2 ** (bits - 1) - 1
    # Cameras store 10, 12 or 14 bits in 16 without saying so, which would show dark or black.
    used_bits = max(8, int(highest).bit_length())
    return 0, 2 ** (used_bits + used_bits % 2) - 1


def to_eight_bits(samples: Samples, bits: int) -> Bytes:
    """Scale samples that are said to have `bits` bits to 8."""
    return scaled(samples, *black_and_white(samples, bits))


def with_alpha(image: Image.Image, alpha: Samples, bits: int) -> Image.Image:
    """Return a grey or RGB image with an alpha channel, which need not use as many bits as the colours do."""
    channels = [*image.split(), Image.fromarray(to_eight_bits(alpha, bits))]
    return Image.merge(image.mode + "A", channels)
