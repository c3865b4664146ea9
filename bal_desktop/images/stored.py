"""A picture as its file stores it, which is what the reader of each format returns."""

from typing import NamedTuple

from PIL import Image

from bal_desktop.images.samples import Samples


class Stored(NamedTuple):
    """A picture in 8 bits, before it is turned upright and converted to sRGB."""

    image: Image.Image
    samples: Samples | None = None
    """What `image` was made from, if any scaling, window or palette lies between them."""
    orientation: int = 1
    """As in EXIF."""
    profile: bytes | None = None
    """The ICC profile that the file holds."""
    named_profile: bytes | None = None
    """The ICC profile of a colour space that the file only names."""
    patient: str | None = None
    """A hash of a DICOM file's patient id."""
