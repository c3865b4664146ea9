import csv
import sys
from pathlib import Path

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
