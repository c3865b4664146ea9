"""What EXIF says about showing a picture. Cameras and editors write much that is odd, which counts as not said."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from PIL import ExifTags, Image

from bal_desktop.images.colour import ADOBE_RGB, profile_of
from bal_desktop.images.stored import Stored

TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""What brings a picture of each orientation upright."""
# Values of the tag ColorSpace.
_SRGB = 1
_ADOBE_RGB = 2

warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")  # It warns of each odd tag.


def with_metadata(stored: Stored, info: Mapping[Any, Any]) -> Stored:
    """Add the orientation and the colour space from metadata, which is given as in the `info` of Pillow's images."""
    stored = stored._replace(profile=info.get("icc_profile"))
    holder = Image.Image()
    holder.info = dict(info)
    with suppress(Exception):  # Pillow raises many kinds of error on odd tags.
        exif = holder.getexif()
        orientation = exif.get(ExifTags.Base.Orientation)
        if orientation in TURNS:
            stored = stored._replace(orientation=int(orientation))
        if not stored.profile and _names_adobe_rgb(exif):
            stored = stored._replace(named_profile=profile_of(ADOBE_RGB))
    return stored


def _names_adobe_rgb(exif: Image.Exif) -> bool:
    """Tell whether a camera was set to Adobe RGB, for which most embed no profile."""
    camera_tags = exif.get_ifd(ExifTags.IFD.Exif)
    space = camera_tags.get(ExifTags.Base.ColorSpace)
    if space in (_SRGB, _ADOBE_RGB):
        return bool(space == _ADOBE_RGB)
    # Some editors drop the index that cameras write, and keep the primaries that they write beside it.
    primaries = exif.get(ExifTags.Base.PrimaryChromaticities)
    if isinstance(primaries, tuple) and tuple(round(float(value), 2) for value in primaries[2:4]) == ADOBE_RGB.green:
        return True
    if ExifTags.IFD.Interop not in camera_tags:
        return False
    return exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
