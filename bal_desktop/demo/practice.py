"""A practice study that needs no files."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np

from bal_desktop import preferences
from bal_desktop.demo.lesions import draw_lesion
from bal_desktop.errors import StorageError
from bal_desktop.progress import Progress, Stage, silent
from bal_desktop.study import Study
from bal_desktop.tables import write_csv

SHARES = {"mel": 0.2, "nv": 0.45, "bcc": 0.15, "bkl": 0.2}
CLASSES = list(SHARES)
IMAGES = 300
REFERENCES_PER_CLASS = 6
GUIDE = (
    "Synthetic practice images. Melanoma: ragged, black and blue · Nevus: round, even brown · "
    "Basal cell: pink, red vessels · Keratosis: sharp edge, white dots"
)


def practice_truth(images: int = IMAGES, seed: int = 0) -> dict[str, str]:
    """Return the class of each practice file, in the shares of SHARES. A file's name says nothing of its class."""
    quantiles = (np.random.default_rng(seed).permutation(images) + 0.5) / images
    class_edges = np.cumsum(list(SHARES.values()))
    classes = np.searchsorted(class_edges, quantiles)
    return {f"synthetic-{number:04}.jpg": CLASSES[index] for number, index in enumerate(classes)}


def draw_practice_images(
    folder: Path, images: int = IMAGES, seed: int = 0, progress: Progress = silent
) -> dict[str, str]:
    """Fill `folder` with practice images, and return the class of each file."""
    truth = practice_truth(images, seed)

    def draw(number: int, name: str) -> None:
        random = np.random.default_rng([seed, number])
        image = draw_lesion(truth[name], random)
        image.save(folder / name, quality=92)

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
    """Return the first `each` files of every class, as rows of a file's name and its class."""
    rows = []
    for name in CLASSES:
        files = [file for file, label in truth.items() if label == name]
        rows += [(file, name) for file in files[:each]]
    return rows


def prepare_demo(progress: Progress = silent) -> Path:
    """Create a practice study, and return its folder.

    It is a new study each time, so that practice is never overwritten. The images and their features are made once.
    """
    home = preferences.home() / "demo"
    images = home / "images"
    reference = home / "reference.csv"
    # The table is written last, so it also marks a complete set of images.
    if not reference.exists() or len(list(images.glob("*.jpg"))) < IMAGES:
        truth = draw_practice_images(images, progress=progress)
        rows = first_of_each_class(truth, REFERENCES_PER_CLASS)
        write_csv(reference, ["image", "label"], rows, overwrite=True)
    number = next(number for number in count(1) if not (home / f"Demo {number}").exists())
    study = Study.create(
        home / f"Demo {number}",
        images,
        CLASSES,
        reference=reference,
        cache=home / "cache",
        seed=number,
        synthetic=True,
        turn_repeats=False,  # The word on each image would give a turned repeat away.
        rescan=False,
    )
    study.close()
    return study.path
