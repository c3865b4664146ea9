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

from bal_desktop.core.classes import spellings
from bal_desktop.core.scanning import list_images
from bal_desktop.errors import InputError
from bal_desktop.images.finding import MAX_FILES
from bal_desktop.paths import PathLike, absolute
from bal_desktop.progress import Progress, Stage
from bal_desktop.tables import read_classes, read_labels

MAX_IDX_BYTES = 2**31


class Labelled(NamedTuple):
    folder: Path
    truth: dict[str, str]
    classes: list[str]


def labelled(images: Path, truth: PathLike, classes: Sequence[str] | None, cache: Path, progress: Progress) -> Labelled:
    """Without `classes`, they are those that the truth uses. IDX images are unpacked into `cache`."""
    if (images := absolute(images)).is_file():
        truth = absolute(truth)
        pixels, labels = _read_idx(images, 3), _read_idx(truth, 1)
        if len(pixels) != len(labels):
            raise InputError(f"{images.name} holds {len(pixels):,} images, but {truth.name} {len(labels):,} labels.")
        by_name = {_file_name(index): str(label) for index, label in enumerate(labels.tolist())}
        return Labelled(_unpacked(pixels, cache, progress), by_name, list(classes or map(str, np.unique(labels))))
    paths = list_images(images, progress)
    names = list(classes or read_classes(truth, paths))
    return Labelled(images, read_labels(truth, paths, spellings(names)), names)


def _read_idx(file: Path, dimensions: int) -> NDArray[np.uint8]:
    what = "images" if dimensions == 3 else "labels"
    try:
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as content:
            magic, *shape = struct.unpack(f">{1 + dimensions}I", content.read(4 + 4 * dimensions))
            if magic != 0x800 + dimensions or 0 in shape:
                raise ValueError("its header says otherwise")
            if shape[0] > MAX_FILES or math.prod(shape) > MAX_IDX_BYTES:
                raise InputError(f"{file.name} is too large: the limits are {MAX_FILES:,} images and 2 GB.")
            return np.frombuffer(content.read(math.prod(shape)), np.uint8).reshape(shape)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, struct.error, zlib.error) as error:
        raise InputError(f"{file} is not a whole IDX file of {what} ({error}).") from error


def _file_name(index: int) -> str:
    return f"{index:06}.png"


def _unpacked(pixels: NDArray[np.uint8], cache: Path, progress: Progress) -> Path:
    folder = cache / f"idx-{hashlib.sha256(pixels.data).hexdigest()[:16]}"
    if not folder.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            (draft := Path(scratch, "images")).mkdir()
            for index, image in enumerate(pixels):
                progress(Stage.UNPACKING, index, len(pixels))
                Image.fromarray(image).save(draft / _file_name(index), compress_level=1)
            if not folder.is_dir():
                draft.rename(folder)
    return folder
