"""Kill a study's writer at random moments, and check that every accepted answer is still on its image.

python tests/soak.py [KILLS]
"""

import hashlib
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from helpers import answers_of, read_rows, write_table

from bal_desktop import Study
from bal_desktop.demo.practice import CLASSES, draw_practice_images

WORK = ("answers", "rounds", "imports", "exports")


def class_of(sha256):
    return CLASSES[int(sha256[:8], 16) % len(CLASSES)]


def work_forever(folder, kind, seed, pipe):
    import torch

    torch.set_num_threads(1)
    study, chance = Study.open(folder / "study"), random.Random(seed)
    pipe.send(None)
    while True:
        if question := study.next_question() or study.undo():
            study.answer(question, class_of(question.sha256))
            pipe.send(question.sha256)
        if kind == "rounds":
            study.retrain()
        elif kind == "imports":
            shutil.copyfile(chance.choice(sorted((folder / "spare").iterdir())), folder / "images" / ".arriving")
            (folder / "images" / ".arriving").rename(folder / "images" / f"{chance.random()}.jpg")
            study.edit.add_images()
            study.edit.import_labels(folder / "imported.csv")
        elif kind == "exports":
            study.export_answers(folder / "answers.csv")
            study.export("folders", folder / "folders")


def set_up(folder, count):
    names = list(draw_practice_images(folder / "images", count))
    (folder / "spare").mkdir()
    write_table(folder / "imported.csv", [(name, "nv") for name in names[:3]])
    with Study.create(folder / "study", folder / "images", CLASSES, policy="trust", checks=False) as study:
        study.retrain()
        study.edit.import_labels(folder / "imported.csv")
    draw_practice_images(folder / "spare", 20, seed=1)


def soak(folder, kills, images=60):
    """Returns the count of answers that were accepted."""
    set_up(folder, images)
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["bal_desktop.training.trainer", "timm"])
    accepted, chance = [], random.Random(0)
    for kill in range(kills):
        ours, theirs = processes.Pipe(duplex=False)
        writer = processes.Process(target=work_forever, args=(folder, WORK[kill % len(WORK)], kill, theirs))
        writer.start()
        # One in five dies while it opens the study.
        if chance.random() < 0.8:
            assert ours.poll(120)
        time.sleep(chance.uniform(0, 0.4) * chance.random())
        assert writer.is_alive()
        writer.kill()
        writer.join()
        while ours.poll():
            accepted += filter(None, [ours.recv()])
        with Study.open(folder / "study") as study:
            rows = answers_of(study)
        saved = [row["sha256"] for row in rows]
        assert saved[: len(accepted)] == accepted
        assert len(saved) <= len(accepted) + 1
        for image, sha256, answer in Counter((row["image"], row["sha256"], row["answer"]) for row in rows):
            assert hashlib.sha256((folder / "images" / image).read_bytes()).hexdigest() == sha256
            assert answer == class_of(sha256)
        if (folder / "answers.csv").exists():
            assert all(row["as_given"] in CLASSES for row in read_rows(folder / "answers.csv"))
        if (folder / "folders").exists():
            assert (folder / "folders" / ".bal-desktop-export").exists()
        accepted = saved
    return len(accepted)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["BAL_DESKTOP_HOME"] = scratch
        kills = int(sys.argv[1]) if sys.argv[1:] else 200
        print(f"{kills} kills; all {soak(Path(scratch), kills, 300):,} accepted answers are on the right image.")
