"""A practice study that needs no files."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from bal_desktop import preferences
from bal_desktop.demo.lesions import draw_lesion
from bal_desktop.errors import StorageError
from bal_desktop.progress import Progress, Stage, silent
from bal_desktop.study.creation import prepare_study
from bal_desktop.tables import write_csv

SHARES = {"mel": 0.2, "nv": 0.45, "bcc": 0.15, "bkl": 0.2}
CLASSES = list(SHARES)
IMAGES = 300
REFERENCES_A_CLASS = 6
GUIDE = (
    "Synthetic practice images. Melanoma: ragged, black and blue · Nevus: round, even brown · "
    "Basal cell: pink, red vessels · Keratosis: sharp edge, white dots"
)


def practice_truth(images: int = IMAGES, seed: int = 0) -> dict[str, str]:
    """The class of each file. Names say nothing of it."""
    order = np.random.default_rng(seed).permutation(images)
    classes = np.searchsorted(np.cumsum(list(SHARES.values())), (order + 0.5) / images)
    return {f"synthetic-{number:04}.jpg": CLASSES[index] for number, index in enumerate(classes)}


def draw_practice_images(
    folder: Path, images: int = IMAGES, seed: int = 0, progress: Progress = silent
) -> dict[str, str]:
    """Fill `folder`, and return the class of each file."""
    truth = practice_truth(images, seed)

    def draw(number: int, name: str) -> None:
        draw_lesion(truth[name], np.random.default_rng([seed, number])).save(folder / name, quality=92)

    threads = ThreadPoolExecutor(min(8, os.cpu_count() or 1))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for done, _ in enumerate(threads.map(draw, count(), truth), start=1):
            progress(Stage.DRAWING, done, images)
    except OSError as error:
        raise StorageError(f"Could not write to {folder}: {error.strerror}. Free some space.") from error
    finally:
        threads.shutdown(cancel_futures=True)
    return truth


def first_of_each_class(truth: dict[str, str], each: int) -> list[tuple[str, str]]:
    return [row for name in CLASSES for row in [row for row in truth.items() if row[1] == name][:each]]


def prepare_demo(progress: Progress = silent) -> Path:
    """A fresh study each time, so that practice is never overwritten. Images and features are made once."""
    home = preferences.home() / "demo"
    images, reference = home / "images", home / "reference.csv"
    # The table is written last, so it also marks a complete set of images.
    if not reference.exists() or len(list(images.glob("*.jpg"))) < IMAGES:
        truth = draw_practice_images(images, progress=progress)
        write_csv(reference, ["image", "label"], first_of_each_class(truth, REFERENCES_A_CLASS), overwrite=True)
    number = next(number for number in count(1) if not (home / f"Demo {number}").exists())
    # The word on each image would give a turned repeat away.
    options: dict[str, Any] = {"seed": number, "synthetic": True, "turn_repeats": False}
    return prepare_study(home / f"Demo {number}", images, CLASSES, reference=reference, cache=home / "cache", **options)
