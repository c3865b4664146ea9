import csv
import os
import random
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from bal_desktop.demo.practice import CLASSES

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared" / "data"
PROGRAM = [sys.executable, "-m", "bal_desktop"]


def write_table(file, rows, header=("image", "label")):
    with file.open("w", newline="", encoding="utf-8") as out:
        csv.writer(out).writerows([header, *rows])
    return file


def read_rows(file):
    with file.open(newline="", encoding="utf-8-sig") as rows:
        return list(csv.DictReader(rows))


def answer_truly(study, truth, count, retrain=False):
    asked = []
    for index in range(count):
        if retrain and index % 20 == 0:
            study.retrain()
        question = study.next_question()
        if question is None:
            break
        study.answer(question, truth[question.path.name], seconds=2)
        asked.append(question)
    return asked


def labels_of(study):
    file = study.path.with_suffix(".labels.csv")
    study.export_labels(file)
    return {row["image"]: row for row in read_rows(file)}


def answers_of(study):
    file = study.path.with_suffix(".answers.csv")
    study.export_answers(file)
    return read_rows(file)


def wrong_class(name, step):
    return CLASSES[(CLASSES.index(name) + step) % len(CLASSES)]


# The practice melanomas and nevi can look alike. A slip that repeats the model's own mistake cannot be noticed, and
# which images the model mistakes depends on rounding, so these slips never confuse the two.
SLIPS = {"mel": ("bcc", "bkl"), "nv": ("bcc", "bkl"), "bcc": ("nv", "bkl"), "bkl": ("bcc", "mel")}


def tire(study, truth):
    """Get every other answer plainly wrong until a break is advised."""
    asked = []
    while not study.break_advised and len(asked) < 40:
        question = study.next_question()
        asked.append(question)
        right = truth[question.path.name]
        slip = SLIPS[right][len(asked) // 2 % 2]
        study.answer(question, right if len(asked) % 2 else slip, seconds=2)
    return asked


def make_dispute(study, truth):
    """Give three different answers on the first image that comes back."""
    image, given = None, []
    while len(given) < 3:
        question = study.next_question()
        name = question.path.name
        if image is None and question.role == "control":
            image, given = name, [truth[name]]
        if name == image:
            given.append(wrong_class(truth[name], len(given)))
        study.answer(question, given[-1] if name == image else truth[name])
    return image, given


def write_dicom(file, pixels, kind="RGB", **tags):
    import pydicom

    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.DermoscopicPhotographyImageStorage
    dataset.set_pixel_data(pixels, kind, 8 * pixels.itemsize)
    dataset.update(tags)
    dataset.save_as(file, enforce_file_format=True)
    return file


def draw_noise(file, seed, side=64):
    """Write a small picture that is unlike that of any other seed."""
    file.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), dtype=np.uint8)
    Image.fromarray(pixels).resize((side, side)).save(file)
    return file


def tag_jpeg(file, text):
    """Add an XMP packet, as a photo manager does, and leave the coded picture as it is."""
    packet = b"http://ns.adobe.com/xap/1.0/\0" + text.encode()
    segment = b"\xff\xe1" + (len(packet) + 2).to_bytes(2, "big") + packet
    content = file.read_bytes()
    file.write_bytes(content[:2] + segment + content[2:])


def facts_of(study):
    """Return what the answers export says that was recorded, and not worked out."""
    columns = ("image", "answer", "expert", "sitting", "time", "seconds", "withdrawn", "note", "blind", "reason")
    return [{name: row[name] for name in columns} for row in answers_of(study)]


def run_sql(file, script):
    with closing(sqlite3.connect(file)) as database:
        database.executescript(script)


def scribble(file):
    content = bytearray(file.read_bytes())
    content[4096 : len(content) // 2] = random.Random(0).randbytes(len(content) // 2 - 4096)
    file.write_bytes(content)


DAMAGES = {
    "scribbled": scribble,
    "cut": lambda file: os.truncate(file, 20_000),
    "emptied": lambda file: os.truncate(file, 0),
    "gone": os.unlink,
}
