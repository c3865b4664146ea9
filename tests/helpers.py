import csv
import sys
from pathlib import Path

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


def tire(study, truth):
    """Get every other answer wrong until a break is advised."""
    asked = []
    while not study.break_advised and len(asked) < 40:
        asked.append(study.next_question())
        right = truth[asked[-1].path.name]
        study.answer(asked[-1], right if len(asked) % 2 else wrong_class(right, 1 + len(asked) % 3), seconds=2)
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
