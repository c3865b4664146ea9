"""Write the fixture of the present format: a small study with every kind of event, and what it exports.

Run it once for each new format. The fixture of a released format never changes.
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from bal_desktop import Study
from bal_desktop.store.schema import FILE_NAME, FORMAT_VERSION
from bal_desktop.tables import write_csv

NAMES = [f"{index:02}.png" for index in range(40)]
ANSWERS = [*"abcab", "other", "unsure"]


def write_inputs(root):
    shutil.copytree(Path(__file__).parent / "1" / "images", root / "images")  # Every format's study has these.
    references = [(name, "abc"[index % 3]) for index, name in enumerate(NAMES[:15])]
    write_csv(root / "known.csv", ["image", "label"], references)
    ids = [(name, index // 2, 40) for index, name in enumerate(NAMES[30:])]
    write_csv(root / "ids.csv", ["image", "lesion_id", "age"], ids)
    write_csv(root / "imported.csv", ["image", "label"], [(NAMES[15], "c")])


def work(study, root):
    study.edit.import_labels(root / "imported.csv")
    study.edit.add_columns(root / "ids.csv")
    study.change(fields=["confidence", "second-choice"])
    for count in range(22):
        if count == 12:
            study.retrain()
            study.review.correct(study.my_answers.cases()[-2], "c", {"confidence": "high", "second-choice": "a"})
            study.begin_sitting("Second reader")
        question = study.next_question()
        study.answer(question, ANSWERS[count % len(ANSWERS)], seconds=3, fields={"confidence": "low"})
    study.flag(question)
    study.note(question, "ruler in view")
    study.undo()
    study.undo()
    study.redo()
    study.review.discard(sitting=2)
    study.review.restore(sitting=2)
    study.review.discard(batch=1)
    study.review.decide(study.review.references()[0], "a")
    study.review.retire(study.review.references()[1])
    study.review.reveal(range(10))
    with Study.open(study.colleagues.send(root / "sent", "Colleague", 5).folder) as sent:
        while question := sent.next_question():
            sent.answer(question, "c", seconds=4, fields={"second-choice": "b"})
    study.colleagues.merge(root / "sent")
    study.colleagues.discard(1)
    study.colleagues.restore(1)
    study.sitting.set_target(answers=50)
    study.sitting.begin_break()
    study.sitting.end_break()
    study.sitting.study_misses()
    study.sitting.end()
    study.edit.rename_class("c", "d")
    study.change(mix="pool", shown_columns=["age"])


def copy_without_paths(source, target):
    target.parent.mkdir(exist_ok=True)
    shutil.copyfile(source, target)
    with closing(sqlite3.connect(target)) as database:
        database.executescript(
            """UPDATE settings SET value = '"/images"' WHERE name = 'images'; UPDATE files SET signature = ''; VACUUM"""
        )


if __name__ == "__main__":
    fixture = Path(__file__).parent / str(FORMAT_VERSION)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_inputs(root)
        tables = {"reference": root / "known.csv", "groups": root / "ids.csv"}
        with Study.create(root / "study", root / "images", list("abc"), batch_size=8, learner="cnn", **tables) as study:
            work(study, root)
            study.export_labels(fixture / "labels.csv", overwrite=True)
            study.export_answers(fixture / "answers.csv", overwrite=True)
        copy_without_paths(root / "study" / FILE_NAME, fixture / "study" / FILE_NAME)
