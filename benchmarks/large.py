"""Large studies to time. Each image blends two HAM10000 images of one class.

Extracting the features of 100,000 images would take an hour on two cores, so those are blended too, and put in the
cache.
"""

import hashlib
import io
import json
import shutil
from pathlib import Path

import numpy as np
from common import CLASSES, column, peak_megabytes, timed
from PIL import Image

from bal_desktop import Study
from bal_desktop.core.scanning import identify_folder
from bal_desktop.learners.backbone import Backbone
from bal_desktop.learners.device import Device
from bal_desktop.learners.features import Features, ImageFile
from bal_desktop.learners.pretrained import Pretrained
from bal_desktop.progress import Stage, silent
from bal_desktop.registry import DEFAULT_BACKBONE
from bal_desktop.tables import write_csv

SIZE = (96, 72)
IMAGES_A_FOLDER = 5000
CHUNK = 2000
"""Features are saved for this many images at once."""
REFERENCES_A_CLASS = 10
SITTING = 250
RETRAIN_AT = (0, 200, 1000, 5000)


def class_in(name: str) -> str:
    """Return the class of a blended image, which is part of its name."""
    return Path(name).stem.partition("-")[2]


def large_study(data: Path, cache: Path, out: Path, images: int) -> Path:
    """Return a folder with `images/`, its tables, `cache/`, and a `study/` with an answer for every fifth image.

    What an earlier call has finished is not made again.
    """
    folder = out / f"large-{images}"
    if not (folder / "ids.csv").exists():
        names = _blend(data, cache, folder, images)
        _write_tables(folder, names)
    if not (folder / "answering.json").exists():
        shutil.rmtree(folder / "study", ignore_errors=True)
        _answer(folder, images // 5)
    return folder


def options_for(folder: Path) -> dict[str, Path]:
    """Return the keywords of `Study.create` for the images in a folder from `large_study`."""
    return {"reference": folder / "reference.csv", "groups": folder / "ids.csv", "cache": folder / "cache"}


def _blend(data: Path, cache: Path, folder: Path, images: int) -> list[str]:
    """Write the blended images and their features, and return their paths within `images/`."""
    truth = column(data / "pool_truth.csv")
    pool = identify_folder(data / "pool")
    paths = sorted(pool.hashes)
    files = [ImageFile(pool.root / path, pool.hashes[path]) for path in paths]
    backbone = Backbone(Pretrained(DEFAULT_BACKBONE, silent), Device.named("auto"))
    originals = Features(cache, backbone)
    originals.extract_missing(files, silent, Stage.READING)
    features = originals.load([file.sha256 for file in files])
    thumbnails = [Image.open(file.file).resize(SIZE) for file in files]
    of_class = {name: np.flatnonzero([truth[path] == name for path in paths]) for name in CLASSES}

    blended_cache = Features(folder / "cache", backbone).cache
    random = np.random.default_rng(0)
    names = []
    unsaved = []
    for index, first in enumerate(random.integers(len(paths), size=images)):
        label = truth[paths[first]]
        second = random.choice(of_class[label])
        share = random.uniform(0.3, 0.7)
        content = _as_jpeg(Image.blend(thumbnails[first], thumbnails[second].rotate(180), share))
        name = f"{index // IMAGES_A_FOLDER:02}/{index:06}-{label}.jpg"
        file = folder / "images" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        names.append(name)

        blended = features[first].lerp(features[second], share)
        unsaved.append((hashlib.sha256(content).hexdigest(), blended.numpy().tobytes()))
        if len(unsaved) == CHUNK or index == images - 1:
            blended_cache.add_features(unsaved)
            unsaved.clear()
    return names


def _as_jpeg(image: Image.Image) -> bytes:
    content = io.BytesIO()
    image.save(content, "JPEG")
    return content.getvalue()


def _write_tables(folder: Path, names: list[str]) -> None:
    references = []
    for label in CLASSES:
        of_class = [name for name in names if class_in(name) == label]
        references += [(name, label) for name in of_class[:REFERENCES_A_CLASS]]
    write_csv(folder / "reference.csv", ["image", "label"], references)
    patients = [(name, index // 2) for index, name in enumerate(names)]
    write_csv(folder / "ids.csv", ["image", "patient_id"], patients)


def _answer(folder: Path, answers: int) -> None:
    """Answer as a script would, and write down what each answer took and the memory at each sitting."""
    seconds = []
    megabytes = []
    with Study.create(folder / "study", folder / "images", CLASSES, **options_for(folder)) as study:
        for count in range(answers):
            if count in RETRAIN_AT:
                study.retrain()
            if count % SITTING == 0:
                study.begin_sitting()
                megabytes.append(peak_megabytes("VmRSS"))
            seconds.append(timed(_answer_one, study))
    (folder / "answering.json").write_text(json.dumps({"seconds": seconds, "megabytes": megabytes}))


def _answer_one(study: Study) -> None:
    question = study.next_question()
    study.answer(question, class_in(question.path.name), seconds=3)
    study.break_advice()
