"""An image is its bytes: hashing files, and noticing the ones that changed."""

import hashlib
import io
import os
import stat
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images.decoding import as_shown, decode, explained, plain_suffix, read_pixels
from bal_desktop.images.dicom import PATIENT
from bal_desktop.images.near_duplicates import SMALLEST, fingerprint_of
from bal_desktop.store.catalogue import FileRecord

MAX_BYTES = 10**9
STEP_SECONDS = 0.3
STEP_FILES = 200
THREADS = min(8, os.cpu_count() or 1)


class ScanStep(NamedTuple):
    found: tuple[FileRecord, ...]
    """New and changed files."""
    gone: tuple[str, ...]
    done: int
    total: int


def signature(file: Path | str) -> str:
    """Changes whenever the content may have. The change time catches a replacement that keeps size and date."""
    try:
        status = os.stat(file)  # noqa: PTH116  Building a Path for each file would double a rescan.
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def identify(root: Path, path: str) -> FileRecord:
    if (storable := path.encode(errors="replace").decode()) != path:
        return FileRecord(storable, "", None, "its name is not valid text; rename it")
    before = signature(root / path)
    try:
        with explained():
            mode = (status := (root / path).stat()).st_mode
            if status.st_size > MAX_BYTES:
                raise UnreadableImageError(f"larger than {MAX_BYTES // 10**9} GB; save a smaller copy")
            if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
                raise UnreadableImageError("not an ordinary file")
            with (root / path).open("rb") as file:
                image = read_pixels(file, SMALLEST)
                patient, sketch = image.info.get(PATIENT), fingerprint_of(as_shown(image))
                file.seek(0)
                return FileRecord(path, before, hashlib.file_digest(file, "sha256").hexdigest(), None, sketch, patient)
    except UnreadableImageError as error:
        return FileRecord(path, before, None, str(error))


def load_identified(file: Path, sha256: str, at_least: int | None = None) -> Image.Image:
    """Like `load`, but never another picture that has taken the file's name."""
    with explained():
        return decode(io.BytesIO(_content(file, sha256)), at_least)


def copy_plainly(file: Path, sha256: str, folder: Path, stem: str) -> None:
    """So that any library shows the same picture: an ordinary upright JPEG or PNG as it is, all else as PNG."""
    with explained():
        content = _content(file, sha256)
        suffix = plain_suffix(io.BytesIO(content))
        if suffix is None:
            decode(io.BytesIO(content)).save(converted := io.BytesIO(), "PNG", compress_level=1)
            content = converted.getvalue()
    (folder / f"{stem}{suffix or '.png'}").write_bytes(content)


def _content(file: Path, sha256: str) -> bytes:
    content = file.read_bytes()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise UnreadableImageError("changed since it was found")
    return content


def scan(root: Path, paths: Sequence[str], known: Mapping[str, FileRecord]) -> Iterator[ScanStep]:
    """How `paths` differ from what is known, in steps short enough to show. Unchanged images are not read."""
    gone = tuple(known.keys() - set(paths))
    yield ScanStep((), gone, 0, len(paths))
    stale = [path for path in paths if not _unchanged(os.path.join(root, path), known.get(path))]  # noqa: PTH118
    found: list[FileRecord] = []
    due = time.monotonic() + STEP_SECONDS
    with ThreadPoolExecutor(THREADS) as threads:
        for start in range(0, len(stale), 4 * THREADS):
            chunk = stale[start : start + 4 * THREADS]
            records = threads.map(lambda path: identify(root, path), chunk)
            found += [record for record in records if record != known.get(record.path) or record.path in gone]
            if time.monotonic() > due or len(found) >= STEP_FILES:
                yield ScanStep(tuple(found), (), len(paths) - len(stale) + start + len(chunk), len(paths))
                found, due = [], time.monotonic() + STEP_SECONDS
    yield ScanStep(tuple(found), (), len(paths), len(paths))


def _unchanged(file: str, record: FileRecord | None) -> bool:
    # Skipped files are always tried again: the cause may have been the disk.
    return record is not None and record.sha256 is not None and record.signature == signature(file)
