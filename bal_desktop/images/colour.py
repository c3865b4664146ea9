"""Colour spaces, and the conversion from them to sRGB."""

import io
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageCms

from bal_desktop.images.formats import unsupported


class ColourSpace(NamedTuple):
    """An RGB space, by the chromaticities x and y of its white and its primaries."""

    white: tuple[float, float]
    red: tuple[float, float]
    green: tuple[float, float]
    blue: tuple[float, float]
    gamma: float | None = None
    """None stands for the curve of sRGB."""


_D65 = (0.3127, 0.3290)
_D50 = (0.3457, 0.3585)
ADOBE_RGB = ColourSpace(_D65, (0.640, 0.330), (0.210, 0.710), (0.150, 0.060), gamma=563 / 256)
DISPLAY_P3 = ColourSpace(_D65, (0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
PROPHOTO = ColourSpace(_D50, (0.7347, 0.2653), (0.1596, 0.8404), (0.0366, 0.0001), gamma=1.8)
REC_2020 = ColourSpace(_D65, (0.708, 0.292), (0.170, 0.797), (0.131, 0.046))
# HEIC, AVIF and PNG name colour spaces by the code points of ITU-T H.273.
_CODED_PRIMARIES = {9: REC_2020, 12: DISPLAY_P3}
_CODED_HDR_CURVES = {16: "PQ", 18: "HLG"}


@cache
def profile_of(space: ColourSpace) -> bytes:
    """Build the ICC profile of a colour space."""
    import imagecodecs

    coded = np.linspace(0, 1, 1024)
    if space.gamma:
        linear = coded**space.gamma
    else:
        linear = np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
    return bytes(
        imagecodecs.cms_profile(
            "rgb",
            whitepoint=[*space.white, 1],
            primaries=[*space.red, 1, *space.green, 1, *space.blue, 1],
            transferfunction=(linear * 65535).round().astype(np.uint16),
        )
    )


def profile_of_code_points(primaries: int, curve: int) -> bytes | None:
    """Return the profile of a colour space that is given by code points, or None for sRGB. Refuse HDR."""
    if curve in _CODED_HDR_CURVES:
        raise unsupported(f"an HDR picture ({_CODED_HDR_CURVES[curve]})")
    return profile_of(_CODED_PRIMARIES[primaries]) if primaries in _CODED_PRIMARIES else None


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Convert an 8-bit image of any mode to sRGB, with white behind whatever is transparent."""
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode in ("1", "LA"):
        image = image.convert("L")
    elif image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")

    transform = srgb_transform(profile, image.mode)
    if transform:
        image = transform.apply(image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha is None:
        return image
    white = Image.new("RGB", image.size, "white")
    return Image.composite(image, white, alpha)


@lru_cache(maxsize=16)
def srgb_transform(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the transform from a colour profile to sRGB, or None if the pixels are sRGB already.

    A missing or unusable profile counts as sRGB, as it does in other viewers.
    """
    if not profile:
        return None
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if (source.profile.profile_description or "").startswith("sRGB IEC61966"):
            return None
        srgb = ImageCms.createProfile("sRGB")
        # Without its one-pixel cache, a transform can be shared between threads.
        return ImageCms.buildTransform(source, srgb, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
