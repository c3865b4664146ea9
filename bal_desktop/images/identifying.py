"""Identifying files by their bytes and by their picture, and noticing the ones that changed."""

import hashlib
import os
import stat
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images.decoding import as_shown, decode, explained, plain_suffix, read_stored
from bal_desktop.images.formats import MAX_BYTES, TOO_MANY_BYTES, Format, format_of, read_image_file
from bal_desktop.images.jpeg import Jpeg
from bal_desktop.images.near_duplicates import SMALLEST, fingerprint_of
from bal_desktop.images.picture_hash import picture_hash
from bal_desktop.images.png import as_png
from bal_desktop.store.catalogue import FileRecord

STEP_SECONDS = 0.3
STEP_FILES = 200
THREADS = min(8, os.cpu_count() or 1)
CHUNK = 4 * THREADS


class ScanStep(NamedTuple):
    """A part of a scan's findings."""

    found: tuple[FileRecord, ...]
    """New and changed files."""
    gone: tuple[str, ...]
    done: int
    total: int


def signature(file: Path | str) -> str:
    """Return a text that changes whenever the file's content may have, or an empty one if it is not there."""
    try:
        status = os.stat(file)  # noqa: PTH116  Building a Path for each file would double a rescan.
    except OSError:
        return ""
    # The change time catches a replacement that keeps size and date.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def identify(root: Path, path: str) -> FileRecord:
    """Read a file, and return its hashes or the reason why it holds no image."""
    storable = path.encode(errors="replace").decode()
    if storable != path:
        return FileRecord(storable, "", reason="its name is not valid text; rename it")
    before = signature(root / path)
    try:
        with explained():
            _check_ordinary(root / path)
            content = read_image_file(root / path)
            # Its content could otherwise be a mixture of two files.
            if signature(root / path) != before:
                raise UnreadableImageError("changed while it was being read; try again")
            stored = read_stored(content, SMALLEST)
            picture = picture_hash(content, stored)
            # Format 1 knew no named colour spaces, and its fingerprints must match to the bit to find an edited file.
            shown = as_shown(stored._replace(named_profile=None))
            return FileRecord(
                path=path,
                signature=before,
                sha256=hashlib.sha256(content).hexdigest(),
                picture=picture,
                fingerprint=fingerprint_of(shown),
                patient=stored.patient,
            )
    except UnreadableImageError as error:
        return FileRecord(path, before, reason=str(error))


def identified_content(file: Path, sha256: str) -> bytes:
    """Return a file's content, or raise `UnreadableImageError` if it no longer has that hash."""
    content = file.read_bytes()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise UnreadableImageError("changed since it was found")
    return content


def load_identified(file: Path, sha256: str, at_least: int | None = None) -> Image.Image:
    """Load an image like `load`, but never another picture that has taken the file's name."""
    with explained():
        return decode(identified_content(file, sha256), at_least)


def is_shown_as_before(file: Path, sha256: str) -> bool:
    """Tell whether version 0.1.0 surely decoded a file to the same picture, so that its features still hold."""
    try:
        with explained():
            content = identified_content(file, sha256)
            file_format = format_of(content)
            if file_format in (Format.DICOM, Format.TIFF):
                return False
            if file_format == Format.JPEG:
                jpeg = Jpeg(content)
                return jpeg.is_ordinary and not jpeg.names_its_colour_space
            stored = read_stored(content)
            return stored.samples is None and stored.named_profile is None
    except UnreadableImageError:
        return False


def copy_plainly(file: Path, sha256: str, folder: Path, stem: str) -> Path:
    """Copy an image so that any library shows the same picture, and return the copy's path.

    An upright JPEG or PNG is copied as it is, and all else as PNG.
    """
    with explained():
        content = identified_content(file, sha256)
        suffix = plain_suffix(content)
        if suffix is None:
            content = as_png(decode(content))
            suffix = ".png"
    copy = folder / f"{stem}{suffix}"
    copy.write_bytes(content)
    return copy


def scan(root: Path, paths: Sequence[str], known: Mapping[str, FileRecord]) -> Iterator[ScanStep]:
    """Yield how `paths` differ from what is known, in steps short enough to show. Unchanged images are not read."""
    stale = [path for path in paths if not _unchanged(os.path.join(root, path), known.get(path))]  # noqa: PTH118
    yield ScanStep(found=(), gone=tuple(known.keys() - set(paths)), done=0, total=len(paths))

    found: list[FileRecord] = []
    due = time.monotonic() + STEP_SECONDS
    for start in range(0, len(stale), CHUNK):
        chunk = stale[start : start + CHUNK]
        # The threads end before each step, so a scan that is dropped halfway leaves none behind.
        with ThreadPoolExecutor(THREADS) as threads:
            records = list(threads.map(lambda path: identify(root, path), chunk))
        # A file whose name cannot be stored is known under another, which was reported as gone.
        found += [
            record
            for path, record in zip(chunk, records, strict=True)
            if record != known.get(path) or record.path != path
        ]
        if time.monotonic() > due or len(found) >= STEP_FILES:
            done = len(paths) - len(stale) + start + len(chunk)
            yield ScanStep(found=tuple(found), gone=(), done=done, total=len(paths))
            found = []
            due = time.monotonic() + STEP_SECONDS
    yield ScanStep(found=tuple(found), gone=(), done=len(paths), total=len(paths))


def _check_ordinary(file: Path) -> None:
    status = file.stat()
    if status.st_size > MAX_BYTES:
        raise UnreadableImageError(TOO_MANY_BYTES)
    # A folder that cannot be listed is left to fail with the system's own reason.
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise UnreadableImageError("not an ordinary file")


def _unchanged(file: str, record: FileRecord | None) -> bool:
    # Skipped files are always tried again: the cause may have been the disk.
    return record is not None and record.sha256 is not None and record.signature == signature(file)
