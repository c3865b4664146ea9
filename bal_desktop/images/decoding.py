"""Decoding image files: the one loader behind the viewer, the thumbnails and the model."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images.dicom import PREAMBLE_BYTES, is_dicom, read_dicom
from bal_desktop.paths import PathLike

MAX_PIXELS = 150_000_000
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
_TOO_LARGE = f"larger than {MAX_PIXELS // 10**6} megapixels; save a smaller copy"

Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def load(path: PathLike) -> Image.Image:
    """Load a file as the upright 8-bit sRGB image that the window shows and the model reads.

    Raises `UnreadableImageError`, which says why, if that cannot be done.
    """
    with explained(), Path(path).open("rb") as file:
        return decode(file)


def decode(file: BinaryIO, at_least: int | None = None) -> Image.Image:
    """Decode an open file into an upright 8-bit sRGB image.

    With `at_least`, a JPEG may come back smaller, and much sooner, though with no side shorter than that.
    """
    return as_shown(read_pixels(file, at_least))


def as_shown(image: Image.Image) -> Image.Image:
    """Return an image upright, in 8-bit sRGB and without metadata. This may change `image` itself."""
    ImageOps.exif_transpose(image, in_place=True)
    shown = _to_srgb(image)
    shown.info = {}
    return shown


def read_pixels(file: BinaryIO, at_least: int | None) -> Image.Image:
    """Decode an open file as it is stored, with its metadata. `at_least` is as for `decode`."""
    start = file.read(PREAMBLE_BYTES)
    file.seek(0)
    if is_dicom(start):
        return read_dicom(file, MAX_PIXELS)
    if start[4:8] == b"ftyp":
        _register_heif()
        image = Image.open(file, formats=("HEIF",))
    else:
        image = Image.open(file, formats=FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise UnreadableImageError(_TOO_LARGE)
    if at_least:
        image.draft(None, (at_least, at_least))
    # Only decoding finds a file that was cut short; verify() passes half a JPEG.
    image.load()
    return image


def plain_suffix(file: BinaryIO) -> str | None:
    """Return ".jpg" or ".png" for such a file whose stored pixels are already what `decode` gives, and else None."""
    try:
        image = Image.open(file, formats=("JPEG", "PNG"))
    except UnidentifiedImageError:
        return None
    profile = image.info.get("icc_profile")
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        return None
    if image.mode not in ("RGB", "L") or image.has_transparency_data:
        return None
    if _srgb_transform(profile, image.mode):
        return None
    return ".png" if image.format == "PNG" else ".jpg"


@contextmanager
def explained() -> Iterator[None]:
    """Turn any error in reading an image into an `UnreadableImageError` that gives the cause and the remedy."""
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


@cache
def _register_heif() -> None:
    import pi_heif

    pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def _to_srgb(image: Image.Image) -> Image.Image:
    """Convert an image of any mode to 8-bit sRGB, with white behind whatever is transparent."""
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode in ("1", "LA"):
        image = image.convert("L")
    elif image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")

    transform = _srgb_transform(profile, image.mode)
    if transform:
        image = transform.apply(image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha is None:
        return image
    white = Image.new("RGB", image.size, "white")
    return Image.composite(image, white, alpha)


def _to_eight_bits(image: Image.Image) -> Image.Image:
    # Pillow's own conversion clips everything above 255 to white.
    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    white = max(float(values.max()), 1.0)
    if image.mode.startswith("I;16"):
        white = 4095 if white <= 4095 else 65535  # Cameras store 12 bits in 16, which would show as black.
    scaled = values * (255 / white)
    return Image.fromarray(scaled.round().clip(0, 255).astype(np.uint8))


@lru_cache(maxsize=16)
def _srgb_transform(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the transform from a colour profile to sRGB, or None if the pixels are sRGB already.

    A missing or unusable profile counts as sRGB, as it does in other viewers.
    """
    if not profile:
        return None
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB IEC61966"):
            return None
        srgb = ImageCms.createProfile("sRGB")
        # Without its one-pixel cache, a transform can be shared between threads.
        return ImageCms.buildTransform(source, srgb, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except (OSError, ImageCms.PyCMSError):
        return None
