"""A small clinic of noise pictures, in which a reader can tell each lesion's class from its pixels alone."""

import shutil
from collections import defaultdict
from functools import cache

import numpy as np
from helpers import answers_of, labels_of, write_table
from PIL import Image

from bal_desktop import Study

CLASSES = ["a", "b", "c"]
LESIONS = 50
REFERENCES = 15
VIEWS = ("clinical", "dermoscopic")


def draw_view(file, lesion, view):
    """Write a picture whose first pixel holds the numbers of its lesion and its view."""
    pixels = np.random.default_rng([lesion, view]).integers(0, 256, (12, 12, 3), dtype=np.uint8)
    pixels[0, 0, :2] = lesion, view
    Image.fromarray(pixels).save(file)


def name_of(case):
    """Return the number of the lesion that a question or a case shows."""
    return _lesion_in(case.path, case.sha256)


@cache
def _lesion_in(path, sha256):
    with Image.open(path) as picture:
        return picture.getpixel((0, 0))[0]


def true_class(lesion):
    return CLASSES[lesion % len(CLASSES)]


def make_clinic(root, **options):
    """Create a study of lesions with two views each. The first ones are references."""
    images = root / "photos"
    images.mkdir(parents=True)
    rows = []
    for lesion in range(LESIONS):
        for view, kind in enumerate(VIEWS):
            draw_view(images / f"{lesion}_{view}.png", lesion, view)
            rows.append((f"{lesion}_{view}.png", f"L{lesion}", kind, 30 + 5 * (lesion % 2), "lower extremity"))
    ids = write_table(root / "ids.csv", rows, ["image", "lesion_id", "image_type", "age", "site"])
    known = write_table(root / "known.csv", [(f"{lesion}_1.png", true_class(lesion)) for lesion in range(REFERENCES)])
    study = Study.create(root / "home", images, CLASSES, groups=ids, reference=known, **options)
    study.edit.add_columns(ids)
    study.change(shown_columns=["age", "site"])
    return study


def answer(study, count, value=None, **options):
    """Answer up to `count` questions: with `value`, with what that function makes of the lesion, or truly."""
    asked = []
    while len(asked) < count and (question := study.next_question()):
        given = value if isinstance(value, str) else (value or true_class)(name_of(question))
        study.answer(question, given, seconds=2, **options)
        asked.append(question)
    return asked


def copy_of(study, name):
    """Open a copy of a study, made while it is at rest."""
    target = study.path.with_name(name)
    study._state.database.back_up_now()
    shutil.copytree(study.path, target, ignore=shutil.ignore_patterns("study.lock", "study.holder"))
    return Study.open(target)


def statuses(study):
    """Return the statuses of each lesion's labelled views."""
    found = defaultdict(set)
    for image, row in labels_of(study).items():
        found[int(image.split("_")[0])].add(row["status"])
    return found


def outcome(study):
    """Return the labels, the answers and the figures. Batches are numbered as they arrive, and so are left out."""
    answers = [row | {"batch": None} for row in answers_of(study)]
    reports = [study.expert_report(reader) for reader in study.experts]
    figures = [(report.expert, report.on_controls, report.self_agreement) for report in reports]
    return labels_of(study), answers, repr(study.agreement().pairs), figures, study.summary().class_shares
