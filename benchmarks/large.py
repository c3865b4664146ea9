"""Large studies to time. Each image blends two HAM10000 images of one class.

Reading 100,000 images would take an hour on two cores, so their features are blended too, and put in the cache.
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
from bal_desktop.learners.features import Features, Source
from bal_desktop.learners.pretrained import Pretrained
from bal_desktop.progress import Stage, silent
from bal_desktop.registry import DEFAULT_BACKBONE
from bal_desktop.tables import write_csv

SIZE, CHUNK, SITTING = (96, 72), 2000, 250


def class_in(name: str) -> str:
    return Path(name).stem.partition("-")[2]


def large_study(data: Path, cache: Path, out: Path, images: int) -> Path:
    """A folder with `images/`, its tables, `cache/`, and a `study/` with an answer for every fifth image."""
    folder = out / f"large-{images}"
    if not (folder / "ids.csv").exists():
        _blend(data, cache, folder, images)
    if not (folder / "answering.json").exists():
        shutil.rmtree(folder / "study", ignore_errors=True)
        _answer(folder, images // 5)
    return folder


def options_for(folder: Path) -> dict:
    return {"reference": folder / "reference.csv", "groups": folder / "ids.csv", "cache": folder / "cache"}


def _blend(data: Path, cache: Path, folder: Path, images: int) -> None:
    truth, pool, random = column(data / "pool_truth.csv"), identify_folder(data / "pool"), np.random.default_rng(0)
    paths, backbone = sorted(pool.hashes), Backbone(Pretrained(DEFAULT_BACKBONE, silent), Device.named("auto"))
    (real := Features(cache, backbone)).extract_missing(
        [Source(pool.root / path, pool.hashes[path]) for path in paths], silent, Stage.READING
    )
    features, blended = real.load([pool.hashes[path] for path in paths]), Features(folder / "cache", backbone).cache
    small = [Image.open(pool.root / path).resize(SIZE) for path in paths]
    kin = {name: np.flatnonzero([truth[path] == name for path in paths]) for name in CLASSES}
    names, rows = [], []
    for index, one in enumerate(random.integers(len(paths), size=images)):
        other, share = random.choice(kin[truth[paths[one]]]), random.uniform(0.3, 0.7)
        Image.blend(small[one], small[other].rotate(180), share).save(content := io.BytesIO(), "JPEG")
        names.append(f"{index // 5000:02}/{index:06}-{truth[paths[one]]}.jpg")
        (folder / "images" / names[-1]).parent.mkdir(parents=True, exist_ok=True)
        (folder / "images" / names[-1]).write_bytes(content.getvalue())
        rows.append(
            (
                hashlib.sha256(content.getvalue()).hexdigest(),
                features[one].lerp(features[other], share).numpy().tobytes(),
            )
        )
        if len(rows) == CHUNK or index == images - 1:
            blended.add_features(rows)
            rows.clear()
    references = [
        (name, label) for label in CLASSES for name in [name for name in names if class_in(name) == label][:10]
    ]
    write_csv(folder / "reference.csv", ["image", "label"], references)
    write_csv(folder / "ids.csv", ["image", "patient_id"], [(name, index // 2) for index, name in enumerate(names)])


def _answer(folder: Path, answers: int) -> None:
    """As a program would, with break advice. It leaves what each answer took, and the memory after each sitting."""
    seconds, megabytes = [], []

    def answer(study: Study) -> bool:
        question = study.next_question()
        study.answer(question, class_in(question.path.name), seconds=3)
        return study.break_advised

    with Study.create(folder / "study", folder / "images", CLASSES, **options_for(folder)) as study:
        for count in range(answers):
            if count in (0, 200, 1000, 5000):
                study.retrain()
            if count % SITTING == 0:
                study.begin_sitting()
                megabytes.append(peak_megabytes("VmRSS"))
            seconds.append(timed(answer, study))
    (folder / "answering.json").write_text(json.dumps({"seconds": seconds, "megabytes": megabytes}))
