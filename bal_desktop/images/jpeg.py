"""JPEG, as a file or within DICOM. The decoders get the coded picture alone, so that no metadata can stop them."""

import hashlib
import io
import re
import struct
from typing import Any

from PIL import Image

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images.exif import with_metadata
from bal_desktop.images.formats import DAMAGED, check_size, unsupported
from bal_desktop.images.samples import Samples, to_eight_bits
from bal_desktop.images.stored import Stored

START_OF_IMAGE = b"\xff\xd8"
_END_OF_IMAGE = re.compile(b"\xff\xd9")
_START_OF_SCAN = 0xDA
_LAST_MARKER = 0xD9
_MARKER = re.compile(b"\xff[^\x00\xd0-\xd7\xff]")
"""A marker that ends a scan's coded data, as a stuffed zero, a restart and padding do not."""
_METADATA = {*range(0xE0, 0xF0), 0xFE}
# The markers that start a frame, by how it is coded.
_HUFFMAN = {0xC0, 0xC1, 0xC2}
_ARITHMETIC = {0xC9, 0xCA}
_LOSSLESS = 0xC3
_JPEG_LS = 0xF7
_RARE = {0xC5, 0xC6, 0xC7, 0xCB, 0xCD, 0xCE, 0xCF, 0xDE}
_FRAMES = {*_HUFFMAN, *_ARITHMETIC, _LOSSLESS, _JPEG_LS, *_RARE}
_NEEDED_TO_DECODE = {*_HUFFMAN, 0xC4, 0xDB, 0xDD}
"""An ordinary JPEG's frame, its Huffman and quantisation tables, and its restart interval."""
# What the contents of metadata segments start with.
_JFIF = b"JFIF\0"
_ADOBE = b"Adobe"
_EXIF = b"Exif\0\0"
_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_ICC = b"ICC_PROFILE\0"
_HP_TRANSFORM = b"mrfx"
_EMPTY_JFIF = b"\xff\xe0\x00\x10JFIF\0\x01\x01\x00\x00\x01\x00\x01\x00\x00"
"""The segment by which programs know a JPEG file, with square pixels and no thumbnail."""


class Jpeg:
    """A JPEG or JPEG-LS stream, split into its metadata, its tables and its scans."""

    def __init__(self, content: bytes) -> None:
        segments, scans_start = _split(content)
        self._metadata = [segment for segment in segments if segment[1] in _METADATA]
        self._tables = [segment for segment in segments if segment[1] not in _METADATA]
        self._scans = memoryview(content)[scans_start:]

        frame = next((segment for segment in self._tables if segment[1] in _FRAMES), None)
        if frame is None:
            raise UnreadableImageError(DAMAGED)
        self._coding = frame[1]
        self.bits, height, width = struct.unpack_from(">BHH", frame, 4)
        self._channel_names = frame[10::3]
        self._samplings = frame[11::3]
        if self._coding in _RARE:
            raise unsupported("a hierarchical or arithmetic lossless JPEG")
        if height == 0:
            raise unsupported("a JPEG that gives its height last")
        check_size(width, height)

    @property
    def is_ordinary(self) -> bool:
        """Whether it is of the kind that every program reads."""
        return self._coding in _HUFFMAN and self.bits == 8

    @property
    def is_lossy(self) -> bool:
        """Whether it is coded with cosines. The other kinds hold whatever channels they were given."""
        return self._coding not in (_LOSSLESS, _JPEG_LS)

    @property
    def is_subsampled(self) -> bool:
        """Whether some channels are stored smaller than others, as only those of YCbCr are."""
        return len(set(self._samplings)) > 1

    @property
    def names_its_colour_space(self) -> bool:
        """Whether it is in another space than sRGB, without holding a profile."""
        return with_metadata(Stored(Image.Image()), self._info()).named_profile is not None

    def read(self, at_least: int | None) -> Stored:
        """Decode it as a file of its own. With `at_least`, it may come back smaller, with no side shorter than that."""
        if self.is_ordinary:
            image: Image.Image = Image.open(io.BytesIO(self._coded()), formats=["JPEG"])
            if at_least:
                image.draft(None, (at_least, at_least))
            image.load()
        elif len(self._channel_names) in (1, 3):
            image = Image.fromarray(to_eight_bits(self.samples(presume_ycbcr=True), self.bits))
        else:
            raise unsupported(f"a JPEG of {len(self._channel_names)} channels in an unusual coding")
        return with_metadata(Stored(image), self._info())

    def samples(self, *, presume_ycbcr: bool) -> Samples:
        """Decode it at its full depth.

        Lossy colour comes as RGB, and `presume_ycbcr` says how it is coded if the stream does not.
        """
        import imagecodecs

        if not _END_OF_IMAGE.search(self._scans):
            raise UnreadableImageError(DAMAGED)  # The decoder would fill the rest with grey.
        coded = self._coded()
        if self._coding == _JPEG_LS:
            return imagecodecs.jpegls_decode(coded)
        if len(self._channel_names) != 3:
            return imagecodecs.jpeg_decode(coded)
        is_ycbcr = self.is_lossy and self._is_ycbcr(presume_ycbcr)
        return imagecodecs.jpeg_decode(coded, colorspace="YCbCr" if is_ycbcr else "RGB", outcolorspace="RGB")

    def picture_hash(self) -> str:
        """Hash the tables and the scans, without any metadata and whatever follows the image."""
        end = _END_OF_IMAGE.search(self._scans)
        digest = hashlib.sha256(b"".join(self._tables))
        digest.update(self._scans[: end.start()] if end else self._scans)
        return digest.hexdigest()

    def bare(self) -> bytes | None:
        """Return an ordinary JPEG with nothing but its tables and scans, or None if it has no proper end.

        Metadata can also stand between the scans and after the image, and is left out there too.
        """
        parts = [START_OF_IMAGE, _EMPTY_JFIF, *(table for table in self._tables if table[1] in _NEEDED_TO_DECODE)]
        start = 0
        while self._scans[start + 1] != _LAST_MARKER:
            marker = self._scans[start + 1]
            end = start + 2 + int.from_bytes(self._scans[start + 2 : start + 4], "big")
            following = _MARKER.search(self._scans, end)
            if following is None:
                return None
            if marker == _START_OF_SCAN:
                parts.append(bytes(self._scans[start : following.start()]))
            elif marker in _NEEDED_TO_DECODE:
                parts.append(bytes(self._scans[start:end]))
            start = following.start()
        return b"".join([*parts, _END_OF_IMAGE.pattern])

    def _is_ycbcr(self, presumed: bool) -> bool:
        for adobe in self._contents(_ADOBE):
            if len(adobe) >= 7:
                return adobe[6] != 0
        if self._channel_names.upper() == b"RGB":
            return False
        return presumed or self.is_subsampled or bool(self._contents(_JFIF))

    def _coded(self) -> bytes:
        """Return the stream with only the metadata that says how its colours are coded."""
        shortest = {_JFIF: 18, _ADOBE: 16, _HP_TRANSFORM: 9}
        kept = [
            segment
            for segment in self._metadata
            for name, length in shortest.items()
            if segment.startswith(name, 4) and len(segment) >= length
        ]
        return b"".join([START_OF_IMAGE, *kept, *self._tables, self._scans])

    def _info(self) -> dict[str, Any]:
        # Each part of a profile starts with its number and the count of parts.
        profile_parts = [part[2:] for part in sorted(self._contents(_ICC))]
        return {
            "exif": b"".join(self._contents(_EXIF)) or None,
            "xmp": b"".join(self._contents(_XMP)),
            "icc_profile": b"".join(profile_parts) or None,
        }

    def _contents(self, name: bytes) -> list[bytes]:
        """Return what follows the name in each metadata segment of that name."""
        return [segment[4 + len(name) :] for segment in self._metadata if segment.startswith(name, 4)]


def _split(content: bytes) -> tuple[list[bytes], int]:
    """Return the segments before the first scan, each with its marker and its length, and where that scan starts."""
    segments: list[bytes] = []
    start = content.find(b"\xff", len(START_OF_IMAGE))
    while 0 <= start <= len(content) - 4:
        marker = content[start + 1]
        if marker == _START_OF_SCAN:
            return segments, start
        if marker < 0xC0 or 0xD0 <= marker <= 0xD9 or marker == 0xFF:
            end = start + 1  # Padding, or a marker without a segment.
        else:
            end = start + 2 + max(2, int.from_bytes(content[start + 2 : start + 4], "big"))
            segments.append(content[start:end])
        start = content.find(b"\xff", end)
    raise UnreadableImageError(DAMAGED)
