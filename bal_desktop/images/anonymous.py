"""Copies of images that hold the picture and nothing else, for whatever leaves the clinic."""

import io
from pathlib import Path

from PIL import Image

from bal_desktop.images.decoding import decode, explained
from bal_desktop.images.formats import Format, format_of
from bal_desktop.images.identifying import identified_content
from bal_desktop.images.jpeg import Jpeg
from bal_desktop.images.png import as_png


def write_anonymous(source: Path, sha256: str, target_without_suffix: Path) -> Path:
    """Write a copy of an image without any metadata, and return its path.

    Any library decodes the copy to the pixels that `load_identified` gives for the original. A JPEG stays one, and is
    not compressed again, unless its picture depends on its metadata. All else becomes a PNG.

    Raises `UnreadableImageError` if the file cannot be read, or is no longer the one with that hash.
    """
    with explained():
        content = identified_content(source, sha256)
        shown = decode(content)
        jpeg = _bare_jpeg(content, shown)
        suffix, copy = (".jpg", jpeg) if jpeg else (".png", as_png(shown))
    target = target_without_suffix.with_name(target_without_suffix.name + suffix)
    target.write_bytes(copy)
    return target


def _bare_jpeg(content: bytes, shown: Image.Image) -> bytes | None:
    """Return an ordinary JPEG without its metadata, or None if it would then not show the same picture."""
    if format_of(content) != Format.JPEG:
        return None
    jpeg = Jpeg(content)
    bare = jpeg.bare() if jpeg.is_ordinary else None
    if bare is None:
        return None
    plain = Image.open(io.BytesIO(bare), formats=["JPEG"])
    # Libraries differ in how they turn CMYK into RGB.
    if plain.mode == "CMYK" or plain.size != shown.size:
        return None
    return bare if plain.convert("RGB").tobytes() == shown.tobytes() else None
