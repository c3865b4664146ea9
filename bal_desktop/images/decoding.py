"""The one loader behind the viewer, the thumbnails and the model."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images.dicom import is_dicom, read_dicom

MAX_PIXELS = 150_000_000
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
_TOO_LARGE = f"larger than {MAX_PIXELS // 10**6} megapixels; save a smaller copy"

Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def load(path: str | os.PathLike[str]) -> Image.Image:
    """The upright 8-bit sRGB image that the window shows and the model reads."""
    with explained(), Path(path).open("rb") as file:
        return decode(file)


def decode(file: BinaryIO, at_least: int | None = None) -> Image.Image:
    """With `at_least`, a JPEG may come back smaller, and much sooner, though no side shorter than that."""
    return as_shown(read_pixels(file, at_least))


def as_shown(image: Image.Image) -> Image.Image:
    ImageOps.exif_transpose(image, in_place=True)
    upright = _to_srgb(image)
    upright.info = {}
    return upright


def read_pixels(file: BinaryIO, at_least: int | None) -> Image.Image:
    start = file.read(132)
    file.seek(0)
    if is_dicom(start):
        return read_dicom(file, MAX_PIXELS)
    image = Image.open(file, formats=_heif() if start[4:8] == b"ftyp" else FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise UnreadableImageError(_TOO_LARGE)
    if at_least:
        image.draft(None, (at_least, at_least))
    # Only decoding finds a file that was cut short; verify() passes half a JPEG.
    image.load()
    return image


@cache
def _heif() -> tuple[str]:
    import pi_heif

    pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    return ("HEIF",)


def plain_suffix(file: BinaryIO) -> str | None:
    """For a JPEG or PNG whose stored pixels are already what `decode` gives."""
    try:
        image = Image.open(file, formats=("JPEG", "PNG"))
    except UnidentifiedImageError:
        return None
    profile, upright = image.info.get("icc_profile"), image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    if (
        image.mode not in ("RGB", "L")
        or image.has_transparency_data
        or not upright
        or (profile and _transform(profile, image.mode))
    ):
        return None
    return ".png" if image.format == "PNG" else ".jpg"


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except UnreadableImageError:
        raise
    except UnidentifiedImageError as error:
        raise UnreadableImageError(
            "not a JPEG, PNG, TIFF, BMP, WebP, HEIC or DICOM image; convert it if it is one"
        ) from error
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise UnreadableImageError(_TOO_LARGE) from error
    except MemoryError as error:
        raise UnreadableImageError("too large for this computer's free memory") from error
    except Exception as error:  # Decoders raise many kinds of error on a damaged file.
        if isinstance(error, OSError) and error.strerror:
            raise UnreadableImageError(f"cannot be read ({error.strerror}); check the file and its disk") from error
        raise UnreadableImageError("damaged or cut short; copy it again from its source") from error


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("L" if image.mode in ("1", "LA") else "RGB")
    if profile and (transform := _transform(profile, image.mode)):
        image = transform.apply(image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    return Image.composite(image, Image.new("RGB", image.size, "white"), alpha) if alpha else image


def _to_eight_bits(image: Image.Image) -> Image.Image:
    # Pillow's own conversion clips everything above 255 to white.
    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    white = max(float(values.max()), 1.0)
    if image.mode.startswith("I;16"):
        white = 4095 if white <= 4095 else 65535  # Cameras store 12 bits in 16, which would show as black.
    return Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the pixels are sRGB already, or the profile is unusable, as other viewers then assume sRGB too."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB IEC61966"):
            return None
        # Without its one-pixel cache, a transform can be shared between threads.
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ImageCms.PyCMSError):
        return None
