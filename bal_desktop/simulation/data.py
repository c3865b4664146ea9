"""Images with their true classes: a folder and a table, or a pair of MNIST's IDX files."""

import gzip
import hashlib
import math
import struct
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bal_desktop.core.scanning import list_images
from bal_desktop.errors import InputError
from bal_desktop.images.finding import MAX_FILES
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, Stage, silent
from bal_desktop.tables import ImageFiles, TableReport, Use, read_classes, read_table

MAX_IDX_BYTES = 2**31
_IDX_UNSIGNED_BYTES = 0x800
"""An IDX file starts with this code for its type plus its number of dimensions. The size of each follows."""


class Dataset(NamedTuple):
    """A folder of images, with the true class of each by its path in the folder."""

    folder: Path
    truth: dict[str, str]
    classes: list[str]
    reports: Sequence[TableReport] = ()
    """The account of the table that gave the truth."""


def load_dataset(
    images: Path, truth: PathLike, cache: Path, progress: Progress = silent, *, classes: Sequence[str] | None = None
) -> Dataset:
    """Match images with their true classes.

    Args:
        images: A folder, or an IDX file.
        truth: A table for a folder, or an IDX file for an IDX file.
        cache: Where IDX images are unpacked, once.
        progress: Hears how far it has come.
        classes: The names of the classes. By default they are those that the truth uses.
    """
    images = absolute(images)
    if images.is_file():
        return _load_idx(images, absolute(truth), cache, progress, classes=classes)
    files = ImageFiles(images, list_images(images, progress), progress=progress)
    names = list(classes or read_classes(truth, files))
    reading = read_table(truth, files, names, Use.REFERENCES)
    return Dataset(images, reading.classes, names, reading.reports)


def _load_idx(images: Path, truth: Path, cache: Path, progress: Progress, *, classes: Sequence[str] | None) -> Dataset:
    pixels = _read_idx(images, "images", dimensions=3)
    labels = _read_idx(truth, "labels", dimensions=1)
    if len(pixels) != len(labels):
        raise InputError(f"{images.name} holds {len(pixels):,} images, but {truth.name} {len(labels):,} labels.")
    return Dataset(
        folder=_unpack(pixels, cache, progress),
        truth={_file_name(index): str(label) for index, label in enumerate(labels.tolist())},
        classes=list(classes or map(str, np.unique(labels))),
    )


def _read_idx(file: Path, what: str, *, dimensions: int) -> NDArray[np.uint8]:
    header = struct.Struct(f">{1 + dimensions}I")
    is_packed = file.suffix.lower() == ".gz"
    try:
        with gzip.open(file) if is_packed else file.open("rb") as content:
            magic, *shape = header.unpack(content.read(header.size))
            if magic != _IDX_UNSIGNED_BYTES + dimensions or 0 in shape:
                raise ValueError("its header says otherwise")
            size = math.prod(shape)
            if shape[0] > MAX_FILES or size > MAX_IDX_BYTES:
                raise InputError(f"{file.name} is too large: the limits are {MAX_FILES:,} images and 2 GB.")
            return np.frombuffer(content.read(size), np.uint8).reshape(shape)
    except InputError:  # It is a ValueError too.
        raise
    except (OSError, EOFError, ValueError, struct.error, zlib.error) as error:
        raise InputError(f"{file} is not a whole IDX file of {what} ({error}).") from error


def _file_name(index: int) -> str:
    return f"{index:06}.png"


def _unpack(pixels: NDArray[np.uint8], cache: Path, progress: Progress) -> Path:
    """Return a folder with the images as PNG files. It is named after them, and appears whole or not at all."""
    folder = cache / f"idx-{hashlib.sha256(pixels.data).hexdigest()[:16]}"
    if folder.is_dir():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        draft = Path(scratch, "images")
        draft.mkdir()
        for index, image in enumerate(pixels):
            progress(Stage.UNPACKING, index, len(pixels))
            Image.fromarray(image).save(draft / _file_name(index), compress_level=1)
        if not folder.is_dir():  # Another run may have been quicker.
            draft.rename(folder)
    return folder
